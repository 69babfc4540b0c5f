package dev.upsum.internal.table;

import org.jspecify.annotations.Nullable;

/**
 * An event whose words were worked out before any lock was taken, as the user's functions give them. One thread uses it at a
 * time, and nothing keeps it once the offer has returned.
 */
public class SpelledEvent {
    /** May be longer than the event. */
    public final long[] words;

    /** What goes to the user's aggregates, each at the place of its first word. */
    public final @Nullable Object[] values;

    /** How many of its values were not finite, and were left out. */
    public int skipped;

    /** How many of its values exact quantiles will hold. */
    public int exactValues;

    protected SpelledEvent(long[] words, @Nullable Object[] values) {
        this.words = words;
        this.values = values;
    }
}
