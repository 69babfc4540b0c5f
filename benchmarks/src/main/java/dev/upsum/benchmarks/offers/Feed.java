package dev.upsum.benchmarks.offers;

import java.util.Arrays;

/** Turns a range of events into calls. Each kind of key and call has its own loop, so no event pays for the choice. */
interface Feed {
    /** Returns the sum of what it read, so that the compiler cannot drop the reads. */
    double send(Totals to, int from, int end);

    static Feed of(Workload workload, Call call, Events events) {
        if (call != Call.OFFER && !workload.hasLongKeys()) {
            throw new IllegalArgumentException(call + " is measured on long keys only");
        }
        return switch (call) {
            case OFFER_ALL ->
                batches(
                        longKeys(workload, events),
                        Arrays.stream(events.values).asDoubleStream().toArray());
            case OFFER_THEN_GET -> quotaChecks(longKeys(workload, events), events.values);
            case OFFER ->
                switch (workload.keyType) {
                    case DENSE_LONG -> ints(events.keys, events.values);
                    case RANDOM_LONG -> longs(longKeys(workload, events), events.values);
                    case STRING -> strings(events.keys, events.values);
                    case RECORD -> routes(events.keys, events.values);
                    case TIMED_RECORD -> timedRoutes(events.keys, events.values);
                };
        };
    }

    private static long[] longKeys(Workload workload, Events events) {
        return Arrays.stream(events.keys)
                .mapToLong(key -> workload.keyType == Workload.KeyType.RANDOM_LONG ? Keys.randomLong(key) : key)
                .toArray();
    }

    private static Feed ints(int[] keys, int[] values) {
        return (to, from, end) -> {
            for (int i = from; i < end; i++) {
                to.offer(keys[i], values[i]);
            }
            return 0;
        };
    }

    private static Feed longs(long[] keys, int[] values) {
        return (to, from, end) -> {
            for (int i = from; i < end; i++) {
                to.offer(keys[i], values[i]);
            }
            return 0;
        };
    }

    private static Feed strings(int[] keys, int[] values) {
        return (to, from, end) -> {
            for (int i = from; i < end; i++) {
                to.offer(Keys.path(keys[i]), values[i]);
            }
            return 0;
        };
    }

    private static Feed routes(int[] keys, int[] values) {
        return (to, from, end) -> {
            for (int i = from; i < end; i++) {
                to.offer(Keys.service(keys[i]), Keys.endpoint(keys[i]), values[i]);
            }
            return 0;
        };
    }

    private static Feed timedRoutes(int[] keys, int[] values) {
        return (to, from, end) -> {
            for (int i = from; i < end; i++) {
                to.offerNow(Keys.service(keys[i]), Keys.endpoint(keys[i]), values[i]);
            }
            return 0;
        };
    }

    private static Feed batches(long[] keys, double[] values) {
        return (to, from, end) -> {
            to.offerAll(keys, values, from, end);
            return 0;
        };
    }

    private static Feed quotaChecks(long[] keys, int[] values) {
        return (to, from, end) -> {
            double read = 0;
            for (int i = from; i < end; i++) {
                to.offer(keys[i], values[i]);
                read += to.sumOf(keys[i]);
            }
            return read;
        };
    }
}
