package dev.upsum.benchmarks.offers;

/** Count, sum and extremes per key. A forked JVM loads one implementation, so these calls are inlined. */
interface Totals {
    void offer(long key, long value);

    void offer(String key, long value);

    /** Everything held. Called while no thread offers. */
    Tally tally();

    /** Takes everything held while other threads offer. */
    default Tally drain() {
        throw new UnsupportedOperationException(getClass().getSimpleName() + " cannot be drained without loss");
    }

    /** What one thread offers to. */
    default Totals forThread() {
        return this;
    }
}
