package dev.upsum.internal.table;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An event whose words were worked out before any lock was taken, as the user's functions give them. A thread {@linkplain #tryTake
 * takes} it for one offer. All that the usual offer writes is in the middle of one array, and so shares a cache line with nothing.
 */
public final class SpelledEvent {
    /** Where the event starts in the arrays. */
    public static final int FROM = 9;

    private static final int TAKEN = FROM - 1;
    private static final VarHandle WORD = MethodHandles.arrayElementVarHandle(long[].class);

    public final long[] words;

    /** What goes to the user's aggregates, each at the place of its measure's first word. */
    public final @Nullable Object[] values;

    /** How many of its values were not finite, and were left out. */
    public int skipped;

    /** How many of its values exact quantiles will hold. */
    public int exactValues;

    public SpelledEvent(int eventWords, boolean hasValues) {
        this.words = new long[eventWords + 2 * FROM];
        this.values = hasValues ? new Object[words.length] : Row.NO_REFS;
    }

    /** Follow it with {@link #giveBack}. */
    public boolean tryTake() {
        return WORD.compareAndSet(words, TAKEN, 0L, 1L);
    }

    public void giveBack() {
        if ((skipped | exactValues | values.length) != 0) {
            skipped = 0;
            exactValues = 0;
            Arrays.fill(values, null);
        }
        WORD.setRelease(words, TAKEN, 0L);
    }
}
