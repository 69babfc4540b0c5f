package dev.upsum.internal.aggregates;

/** The most values that one state of a growing aggregate may hold. */
public record ValueLimit(int maxValues) {
    public ValueLimit {
        if (maxValues < 1) {
            throw new IllegalArgumentException("maxValues must be at least 1, but was " + maxValues
                    + "; pass the most values that one key may hold");
        }
    }

    void requireRoomFor(long values) {
        if (values > maxValues) {
            throw new IllegalStateException(
                    "one key would hold " + values + " values, but maxValues is " + maxValues
                            + "; raise it, remove the key, or, without retainDrained(), drain more often. The overflow counts as one key, and so does a range of buckets");
        }
    }

    @Override
    public String toString() {
        return Integer.toString(maxValues);
    }
}
