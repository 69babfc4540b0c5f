package dev.upsum.internal.table;

/**
 * The first word of every state: its event count, above two bits of form that belong to the {@link RowFormat}. It is zero
 * exactly when the state has no events.
 */
public final class Header {
    /** Far less than the word holds, which leaves room for the offers that follow a merge. */
    public static final long MAX_COUNT = 1L << 56;

    /** What one more event adds to a header. */
    public static final long ONE_EVENT = 4;

    private static final long FORM_MASK = 3;

    private Header() {}

    public static long count(long header) {
        return header >>> 2;
    }

    public static long plusEvents(long header, long events) {
        return header + events * ONE_EVENT;
    }

    /** From 0 to 3. */
    public static int form(long header) {
        return (int) (header & FORM_MASK);
    }

    public static boolean hasFirstForm(long header) {
        return (header & FORM_MASK) == 0;
    }

    public static long withForm(long header, int form) {
        return (header & ~FORM_MASK) | form;
    }
}
