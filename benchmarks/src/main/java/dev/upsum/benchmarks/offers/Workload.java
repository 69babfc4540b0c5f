package dev.upsum.benchmarks.offers;

import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.MersenneTwister;

/** How events are spread over the keys 0, 1, 2 and so on. Such dense keys never collide in ConcurrentHashMap. */
public enum Workload {
    UNIFORM(1_000_000),
    ZIPF(1_000_000),
    THOUSAND(1_000),
    HOT(1),
    STRINGS(10_000),
    TEN_MILLION(10_000_000);

    final int keys;

    Workload(int keys) {
        this.keys = keys;
    }

    public boolean hasManyKeys() {
        return keys >= 1_000_000;
    }

    /** Every key once, shuffled. */
    int[] everyKey() {
        return IntArrays.shuffle(IntStream.range(0, keys).toArray(), new Random(1));
    }

    int[] drawKeys(int count, long seed) {
        if (this != ZIPF) {
            return new SplittableRandom(seed).ints(count, 0, keys).toArray();
        }
        // Shuffled apart from the order of insertion, so that popular keys are no neighbours in anyone's memory.
        int[] byRank = IntArrays.shuffle(everyKey(), new Random(2));
        ZipfDistribution ranks = new ZipfDistribution(new MersenneTwister(seed), keys, 1.1);
        return IntStream.generate(() -> byRank[ranks.sample() - 1]).limit(count).toArray();
    }
}
