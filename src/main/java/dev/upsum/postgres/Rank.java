package dev.upsum.postgres;

/** What a top-N in the database orders by, highest first. For any other score, read a snapshot and use its {@code top}. */
public enum Rank {
    /** The number of events. */
    COUNT,
    /** Their sum. */
    SUM,
    /** Their mean. */
    MEAN,
    /** The smallest of them. */
    MIN,
    /** The largest of them. */
    MAX;

    static void requireCount(int n) {
        if (n < 0) {
            throw new IllegalArgumentException("n must be at least 0, but was " + n);
        }
    }

    String ofRow() {
        return switch (this) {
            case COUNT -> "count";
            case SUM -> "stored.sum";
            case MEAN -> "sum / count";
            case MIN -> "min";
            case MAX -> "max";
        };
    }

    String ofGroup() {
        return switch (this) {
            case COUNT -> "sum(count)";
            case SUM -> "sum(sum)";
            case MEAN -> "sum(sum) / sum(count)";
            case MIN -> "min(min)";
            case MAX -> "max(max)";
        };
    }
}
