package dev.upsum.benchmarks.offers;

/** Count, sum and extremes per key. A forked JVM loads one implementation, so these calls are inlined. */
interface Totals {
    void offer(long key, long value);

    void offer(String key, long value);

    /** Offers on a record of the two strings, made for this call. */
    default void offer(String service, String endpoint, long value) {
        throw unsupported("record keys");
    }

    /** Offers on such a record, in the system clock's current minute. */
    default void offerNow(String service, String endpoint, long value) {
        throw unsupported("time series");
    }

    default void offerAll(long[] keys, double[] values, int from, int to) {
        throw unsupported("batch call");
    }

    /** The sum of a key that is held, while other threads offer. */
    default double sumOf(long key) {
        throw unsupported("live reads");
    }

    /** Everything held. Called while no thread offers. */
    Tally tally();

    /** Takes everything held while other threads offer. */
    default Tally drain() {
        throw unsupported("drain without loss");
    }

    /** What one thread offers to. */
    default Totals forThread() {
        return this;
    }

    default UnsupportedOperationException unsupported(String feature) {
        return new UnsupportedOperationException(getClass().getSimpleName() + " has no " + feature);
    }
}
