package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Tuning;

/** Divides the memory for sub-rows among an aggregator's lanes. Thread-safe. */
final class SubRowBudget {
    private static final long ALL_BYTES = 16 << 20;

    private final long leastShare;
    private volatile long share = ALL_BYTES;

    SubRowBudget(Tuning tuning) {
        this.leastShare = ALL_BYTES / Math.max(12, 2 * tuning.lanes());
    }

    /** What a lane may use however many others open. Arrays keep within it, since they never shrink. */
    long leastShare() {
        return leastShare;
    }

    /** What a lane may use for now. Sketches may fill it, since they can be flushed. */
    long share() {
        return share;
    }

    void divideAmong(int lanes) {
        share = ALL_BYTES / Math.max(1, lanes);
    }
}
