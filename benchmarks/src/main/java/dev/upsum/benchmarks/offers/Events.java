package dev.upsum.benchmarks.offers;

import java.util.Arrays;
import java.util.SplittableRandom;

/** Events generated beforehand, as the number of a key and a value. */
final class Events {
    static final int BATCH = 1024;
    static final int MAX_VALUE = 100_000_000;
    private static final int MIN_EVENTS = 1 << 22;
    private static final int EVENTS_PER_KEY = 4;

    // Ints, so that streaming the input takes little of the cache from the contenders.
    final int[] keys;
    final int[] values;

    private Events(int[] keys, int[] values) {
        this.keys = keys;
        this.values = values;
    }

    static Events drawnFrom(Workload workload) {
        int count = Math.max(MIN_EVENTS, workload.keys * EVENTS_PER_KEY);
        return new Events(
                workload.drawKeys(count),
                new SplittableRandom(4).ints(count, 1, MAX_VALUE + 1).toArray());
    }

    /** Every key once, with the value 1. */
    static Events onePerKey(Workload workload) {
        int[] ones = new int[workload.keys];
        Arrays.fill(ones, 1);
        return new Events(workload.everyKey(), ones);
    }

    Tally tally(int from, int to) {
        return new Tally(to - from, (double)
                Arrays.stream(values, from, to).asLongStream().sum());
    }
}
