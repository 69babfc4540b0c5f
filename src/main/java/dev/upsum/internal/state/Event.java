package dev.upsum.internal.state;

/**
 * The one form of an event: a run of words, in a lane or in a scratch array. It has only as many of them as its statistics
 * read.
 */
public final class Event {
    /** Every event starts with its {@link Values} pair. */
    public static final int VALUE_WORDS = 2;

    private static final int WHOLE = 0;

    /** Left over from another event, unless the long is {@link Values#SEE_DOUBLE}. That spares whole numbers a store. */
    private static final int DOUBLE = 1;

    /** The hash to count among the distinct ids. */
    public static final int ID = 2;

    /** The flags below, and above them the nanoseconds of the millisecond. */
    public static final int DETAIL = 3;

    public static final int MILLIS = 4;

    /** See {@link Latest}. */
    public static final int STAMP = 5;

    public static final int HAS_ID = 1;

    /** It is not of a time series, so its time is merely the clock's at the call. */
    public static final int UNTIMED = 2;

    /** It may be overtaken by the events of other threads on its way to the row, and the clock can tell their order. */
    public static final int STRIPED = 4;

    private static final int NANOS_SHIFT = 3;

    private Event() {}

    public static int detail(boolean hasId, int nanosOfMilli) {
        return nanosOfMilli << NANOS_SHIFT | (hasId ? HAS_ID : 0);
    }

    /** For an event that was written as one with no time of its own. */
    public static void setTimed(long[] event, int nanosOfMilli) {
        event[DETAIL] = detail(has(event, 0, HAS_ID), nanosOfMilli);
    }

    public static void setValue(long[] event, int from, long whole, double value) {
        event[from + WHOLE] = whole;
        if (whole == Values.SEE_DOUBLE) {
            event[from + DOUBLE] = Double.doubleToRawLongBits(value);
        }
    }

    static long whole(long[] event, int from) {
        return event[from + WHOLE];
    }

    public static double value(long[] event, int from) {
        long whole = whole(event, from);
        return whole == Values.SEE_DOUBLE ? Double.longBitsToDouble(event[from + DOUBLE]) : (double) whole;
    }

    static long valueBits(long[] event, int from) {
        return Double.doubleToRawLongBits(value(event, from));
    }

    /** What the value's double lacks of a whole number past 2^53. */
    public static int residual(long[] event, int from) {
        return Values.residual(whole(event, from), value(event, from));
    }

    static boolean isValid(long[] event, int from, int words) {
        double value = value(event, from);
        boolean hasValue = whole(event, from) != Values.SEE_DOUBLE
                || (Double.isFinite(value) && Values.wholeOf(value) == Values.SEE_DOUBLE);
        return hasValue && (words <= DETAIL || event[from + DETAIL] >>> NANOS_SHIFT < 1_000_000);
    }

    public static boolean has(long[] event, int from, int flag) {
        return (event[from + DETAIL] & flag) != 0;
    }

    public static int nanos(long[] event, int from) {
        return (int) event[from + DETAIL] >>> NANOS_SHIFT;
    }
}
