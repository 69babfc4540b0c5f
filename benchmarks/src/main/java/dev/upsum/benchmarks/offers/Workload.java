package dev.upsum.benchmarks.offers;

import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.MersenneTwister;

/** Which keys there are, and how events are spread over them. Keys are numbered 0, 1, 2 and so on. */
public enum Workload {
    UNIFORM(1_000_000, KeyType.DENSE_LONG),
    RANDOM(1_000_000, KeyType.RANDOM_LONG),
    ZIPF(1_000_000, KeyType.DENSE_LONG),
    THOUSAND(1_000, KeyType.DENSE_LONG),
    HOT(1, KeyType.DENSE_LONG),
    STRINGS(10_000, KeyType.STRING),
    MANY_STRINGS(100_000, KeyType.STRING),
    RECORDS(10_000, KeyType.RECORD),
    SERIES(10_000, KeyType.TIMED_RECORD),
    TEN_MILLION(10_000_000, KeyType.DENSE_LONG);

    /** What a key's number is turned into. */
    enum KeyType {
        /** The number itself. Such keys never collide in ConcurrentHashMap. */
        DENSE_LONG,
        RANDOM_LONG,
        STRING,
        RECORD,
        TIMED_RECORD
    }

    private static final int DRAWS_PER_TASK = 1 << 16;

    final int keys;
    final KeyType keyType;

    Workload(int keys, KeyType keyType) {
        this.keys = keys;
        this.keyType = keyType;
    }

    public int keys() {
        return keys;
    }

    boolean hasLongKeys() {
        return keyType == KeyType.DENSE_LONG || keyType == KeyType.RANDOM_LONG;
    }

    /** Every key once, shuffled. */
    int[] everyKey() {
        return IntArrays.shuffle(IntStream.range(0, keys).toArray(), new Random(1));
    }

    int[] drawKeys(int count) {
        if (this != ZIPF) {
            return new SplittableRandom(3).ints(count, 0, keys).toArray();
        }
        // Shuffled apart from the order of insertion, so that popular keys are no neighbours in anyone's memory.
        int[] byRank = IntArrays.shuffle(everyKey(), new Random(2));
        int[] drawn = new int[count];
        IntStream.rangeClosed(0, count / DRAWS_PER_TASK).parallel().forEach(task -> {
            ZipfDistribution ranks = new ZipfDistribution(new MersenneTwister(task), keys, 1.1);
            for (int i = task * DRAWS_PER_TASK; i < Math.min(count, (task + 1) * DRAWS_PER_TASK); i++) {
                drawn[i] = byRank[ranks.sample() - 1];
            }
        });
        return drawn;
    }
}
