package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Tuning;

/**
 * Judges whether a lane is worth having: not if it is filled slowly, or if its own writer keeps reading. Guarded by its lane, but
 * the two verdicts need no lock.
 */
final class LaneUse {
    private static final int EVENTS_PER_READ = 32;
    private static final long COLD_NANOS = 1_000_000_000;

    private final Tuning tuning;

    private volatile boolean overRead;
    private volatile long lapStart = System.nanoTime();
    private int laps;
    private int reads;

    /** The id of the thread that opened or last filled the lane. */
    private long lastFiller = Thread.currentThread().getId();

    LaneUse(Tuning tuning) {
        this.tuning = tuning;
    }

    /** Returns whether another lap is worth it. */
    boolean endLap(int lapEvents) {
        long now = System.nanoTime();
        overRead = hasTooManyReads(lapEvents);
        boolean worthHaving = !overRead && now - lapStart < COLD_NANOS;
        lapStart = now;
        laps = Math.min(laps + 1, 2);
        reads = 0;
        return tuning.isEager() ? tuning.route() != Tuning.Route.RESTLESS : worthHaving;
    }

    /** Returns whether the calling thread has now filled it twice running. */
    boolean noteFiller() {
        long id = Thread.currentThread().getId();
        boolean again = laps > 1 && lastFiller == id;
        lastFiller = id;
        return again;
    }

    void noteRead(int lapEvents) {
        if (tuning.isEager() || Thread.currentThread().getId() == lastFiller) {
            reads = Math.min(Short.MAX_VALUE, reads + 1);
        }
        overRead = hasTooManyReads(lapEvents);
    }

    private boolean hasTooManyReads(int lapEvents) {
        return tuning.isEager()
                ? tuning.route() == Tuning.Route.RESTLESS && reads > 0
                : reads * EVENTS_PER_READ > lapEvents;
    }

    boolean isOverRead() {
        return overRead;
    }

    /** Whether it has not been filled lately. */
    boolean isCold() {
        return tuning.isEager() ? tuning.route() == Tuning.Route.RESTLESS : System.nanoTime() - lapStart >= COLD_NANOS;
    }
}
