package dev.upsum.internal.table;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The first word of every row's state: its lock, its life cycle and its event count.
 *
 * <pre>
 *   63 ............ 6 | 5   4 |    3    |    2    |  1   |   0
 *         count       |  form | RETIRED | STRIPED | USED | LOCKED
 * </pre>
 *
 * Zero is a slot that was never used. A striped row holds the number of its stripe in place of the count. The form
 * belongs to the {@link RowFormat}, with one rule: a row of form zero does not use its last word.
 */
public final class Control {
    /** A quarter of what the word holds, which leaves room for the offers that follow a merge. */
    public static final long MAX_COUNT = 1L << 56;

    static final long LOCKED = 1;
    static final long USED = 2;
    static final long STRIPED = 4;
    static final long RETIRED = 8;
    static final long FLAGS = 15;

    private static final int FORM_SHIFT = 4;
    private static final long FORM_MASK = 3L << FORM_SHIFT;
    private static final int COUNT_SHIFT = 6;
    private static final VarHandle WORD = MethodHandles.arrayElementVarHandle(long[].class);

    private Control() {}

    public static long count(long control) {
        return control >>> COUNT_SHIFT;
    }

    public static long plusEvents(long control, long events) {
        return control + (events << COUNT_SHIFT);
    }

    /** From 0 to 3. */
    public static int form(long control) {
        return (int) ((control & FORM_MASK) >>> FORM_SHIFT);
    }

    public static long withForm(long control, int form) {
        return (control & ~FORM_MASK) | ((long) form << FORM_SHIFT);
    }

    static boolean has(long control, long flag) {
        return (control & flag) != 0;
    }

    static long read(long[] words, int at) {
        return (long) WORD.getVolatile(words, at);
    }

    static boolean tryLock(long[] words, int at, long unlocked) {
        return WORD.compareAndSet(words, at, unlocked, unlocked | LOCKED);
    }

    /** Makes the row's other words visible to whoever next reads this one. */
    static void publish(long[] words, int at, long control) {
        WORD.setRelease(words, at, control);
    }
}
