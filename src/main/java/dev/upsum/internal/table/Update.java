package dev.upsum.internal.table;

import org.jspecify.annotations.Nullable;

/**
 * A change to one locked row. The table passes the event through without reading it; it travels as loose arguments so
 * that an offer allocates nothing.
 */
public interface Update {
    /** Changes the state at {@code words[at]} and {@code refs[ref]}, keeping the flags of its control word. */
    void apply(
            long[] words,
            int at,
            @Nullable Object[] refs,
            int ref,
            long whole,
            double value,
            long id,
            long millis,
            int nanos,
            @Nullable Object argument);

    /** Whether the row would still be of form zero afterwards, and so can do without its last word. */
    default boolean fitsNarrow(long[] words, int at, long whole, double value, @Nullable Object argument) {
        return false;
    }
}
