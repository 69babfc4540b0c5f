package dev.upsum.benchmarks.offers;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.openjdk.jmh.infra.ThreadParams;

/** One thread's input, which it goes through in batches, again and again. */
final class Events {
    static final int BATCH = 1024;
    private static final int MAX_VALUE = 100_000_000;
    private static final int MIN_EVENTS_OF_ALL_THREADS = 1 << 22;
    private static final int EVENTS_PER_KEY = 4;

    // Ints, so that streaming the input takes little of the cache from the contenders.
    final int[] keys;
    final int[] values;
    private int position;
    private long passes;

    Events(Workload workload, ThreadParams thread) {
        int ofAllThreads = Math.max(MIN_EVENTS_OF_ALL_THREADS, workload.keys * EVENTS_PER_KEY);
        int length = ofAllThreads / thread.getThreadCount() / BATCH * BATCH;
        SplittableRandom random = new SplittableRandom(thread.getThreadIndex());
        keys = workload.drawKeys(length, random.nextLong());
        values = random.ints(length, 1, MAX_VALUE + 1).toArray();
    }

    /** The index at which the next batch starts. */
    int nextBatch() {
        if (position == keys.length) {
            position = 0;
            passes++;
        }
        position += BATCH;
        return position - BATCH;
    }

    /** The events of all batches so far. */
    Tally offered() {
        return new Tally(
                passes * keys.length + position, (double) passes * sumOfFirst(keys.length) + sumOfFirst(position));
    }

    private double sumOfFirst(int count) {
        return (double) Arrays.stream(values, 0, count).asLongStream().sum();
    }
}
