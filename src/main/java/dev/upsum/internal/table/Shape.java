package dev.upsum.internal.table;

/**
 * What all tables of one aggregator have in common.
 *
 * @param objectKeys whether a key is an object and its hash code, rather than the word alone
 * @param retains whether rows keep what was drained from them
 * @param maxKeys the most rows in one {@link Generation}
 */
public record Shape(RowFormat format, boolean objectKeys, boolean retains, long maxKeys, Tuning tuning) {
    public static final long UNLIMITED = Long.MAX_VALUE;

    int refWidth() {
        return format.refCount + (retains ? 1 : 0) + (objectKeys ? 1 : 0);
    }
}
