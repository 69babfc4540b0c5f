package dev.upsum.benchmarks.offers;

import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The key that a number stands for. Strings are the same objects each time, so their hash codes are cached. */
final class Keys {
    private static final int NAMES = 100;
    private static final String[] PATHS = IntStream.range(0, Workload.MANY_STRINGS.keys)
            .mapToObj(key -> "/customers/" + key + "/orders")
            .toArray(String[]::new);
    private static final String[] SERVICES = names("service-");
    private static final String[] ENDPOINTS = names("/api/");

    private Keys() {}

    /** Different for each number. */
    static long randomLong(int key) {
        return new SplittableRandom(key).nextLong();
    }

    static String path(int key) {
        return PATHS[key];
    }

    static String service(int key) {
        return SERVICES[key / NAMES];
    }

    static String endpoint(int key) {
        return ENDPOINTS[key % NAMES];
    }

    // With consecutive numbers in the names, most pairs would share their record's hash code with others.
    private static String[] names(String prefix) {
        return new SplittableRandom(prefix.hashCode())
                .ints()
                .distinct()
                .limit(NAMES)
                .mapToObj(suffix -> prefix + Integer.toHexString(suffix))
                .toArray(String[]::new);
    }
}
