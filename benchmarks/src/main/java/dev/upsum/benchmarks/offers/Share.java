package dev.upsum.benchmarks.offers;

import java.util.concurrent.atomic.AtomicLong;

/** One thread's part of the events, which it goes through in batches, again and again. */
final class Share {
    private final Events events;
    private final int start;
    private final int end;
    private final AtomicLong batches = new AtomicLong();
    private int position;

    Share(Events events, int thread, int threads) {
        int length = events.keys.length / threads / Events.BATCH * Events.BATCH;
        if (length == 0) {
            throw new IllegalArgumentException("there are too few events for " + threads + " threads");
        }
        this.events = events;
        start = thread * length;
        end = start + length;
        position = start;
    }

    /** The index at which the next batch starts. */
    int nextBatch() {
        int from = position;
        position = from + Events.BATCH == end ? start : from + Events.BATCH;
        batches.setRelease(batches.getPlain() + 1);
        return from;
    }

    /** The number of events handed out so far. Any thread may ask. */
    long count() {
        return batches.get() * Events.BATCH;
    }

    /** The events of all batches, once the thread has stopped. */
    Tally offered() {
        long passes = count() / (end - start);
        return new Tally(
                count(),
                (double) passes * events.tally(start, end).sum()
                        + events.tally(start, position).sum());
    }
}
