package dev.upsum.internal.table;

/**
 * The common case of an {@link Update}: it touches only words, never throws, and may decline. Keep to one
 * implementation, so that the JIT inlines it whichever kinds of aggregator share the JVM.
 */
public interface QuickUpdate {
    /** The words of the only kind of row that it serves, the key's included. */
    int ROW_WORDS = 6;

    /** The long that goes with a value that was offered as a double. */
    long wholeOf(double value);

    /** Returns the row's next control word, or {@code control} itself to decline, having changed nothing. */
    long apply(long[] words, int at, long control, long whole, double value);
}
