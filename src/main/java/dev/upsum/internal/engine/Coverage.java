package dev.upsum.internal.engine;

import java.time.InstantSource;

/** Since when a time series holds all its events, so that a rate does not take the time before for a quiet one. Thread-safe. */
public final class Coverage {
    private final InstantSource clock;
    private final boolean isTimed;

    /** When it was built, or its earliest event if that is before. */
    private volatile long begun;

    private volatile long drainedUpTo = Long.MIN_VALUE;

    Coverage(Options options) {
        this.clock = options.clock();
        this.isTimed = options.buckets() != null;
        this.begun = nowOr(Long.MAX_VALUE);
    }

    /** Building and draining must work with a clock that has no time yet, such as one that a replayed log sets. */
    long nowOr(long unknown) {
        try {
            return isTimed ? clock.millis() : Long.MIN_VALUE;
        } catch (RuntimeException notSetYet) {
            return unknown;
        }
    }

    /** Returns its argument. */
    public long noteEvent(long millis) {
        if (millis < begun) {
            beginAt(millis);
        }
        return millis;
    }

    private synchronized void beginAt(long millis) {
        begun = Math.min(begun, millis);
    }

    /** A merge may also put back what was drained. */
    void noteMerge(long bucketStart) {
        if (noteEvent(bucketStart) < drainedUpTo) {
            drainedUpTo = bucketStart;
        }
    }

    void noteDrain(long upTo) {
        drainedUpTo = Math.max(drainedUpTo, upTo);
    }

    long since() {
        return Math.max(begun, drainedUpTo);
    }
}
