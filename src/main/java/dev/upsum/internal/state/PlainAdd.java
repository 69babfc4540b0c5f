package dev.upsum.internal.state;

import dev.upsum.internal.table.Header;

/** Adds a value to a state of count, sum and extremes alone, as long as the sum keeps its form. */
public final class PlainAdd {
    /** The words of such a state. */
    public static final int WORDS = Layout.FIRST_OPTIONAL + 1;

    /** The words of an event in a log: its name, and its value. */
    public static final int NAMED_EVENT_WORDS = 1 + Event.VALUE_WORDS;

    /** From here on a double may be a rounded long, or may bring a sum near the end of its range. */
    private static final double EXACT_BELOW = 0x1p53;

    private PlainAdd() {}

    public static boolean tryAdd(long[] words, int at, long[] event, int from) {
        return tryAdd(words, at, Event.whole(event, from), Event.valueBits(event, from));
    }

    /** False means that nothing changed. No call comes between its stores, so it needs no headroom. */
    public static boolean tryAdd(long[] words, int at, long whole, long bits) {
        // The far end first, which lets the compiler drop the other bounds checks.
        long greatest = words[at + Layout.MAX];
        long header = words[at];
        double value = Double.longBitsToDouble(bits);
        double min = Double.longBitsToDouble(words[at + Layout.MIN]);
        double max = Double.longBitsToDouble(greatest);
        long sum = words[at + Layout.SUM];
        if (Header.hasFirstForm(header)) {
            if (whole == Values.SEE_DOUBLE) {
                return false;
            }
            try {
                words[at + Layout.SUM] = Math.addExact(sum, whole);
            } catch (ArithmeticException wide) {
                return false;
            }
        } else if (Header.form(header) == Sums.COMPENSATED && Math.abs(value) < EXACT_BELOW) {
            double before = Double.longBitsToDouble(sum);
            double after = before + value;
            double error = Double.longBitsToDouble(words[at + WORDS - 1]) + Sums.roundingError(before, value, after);
            long errorBits = Double.doubleToRawLongBits(error);
            words[at + Layout.SUM] = Double.doubleToRawLongBits(after);
            words[at + WORDS - 1] = errorBits;
        } else {
            return false;
        }
        if (value < min) {
            words[at + Layout.MIN] = bits;
        }
        if (value > max) {
            words[at + Layout.MAX] = bits;
        }
        words[at] = header + Header.ONE_EVENT;
        return true;
    }

    /**
     * As {@link #tryAdd} for as long as a log's events are whole and of one name, which is the word before each, and before the state.
     * Returns where it stopped. The state stays in registers meanwhile.
     */
    public static int addRun(long[] words, int at, long[] log, int from, int to) {
        long name = words[at - 1];
        long sum = words[at + Layout.SUM];
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        // Small values and a small sum cannot overflow in one log.
        if (!Header.hasFirstForm(words[at]) || sum >> 62 != sum >> 63) {
            return from;
        }
        int next = from;
        for (; next < to && log[next] == name; next += NAMED_EVENT_WORDS) {
            long whole = Event.whole(log, next + 1);
            if (whole < least || whole > greatest) {
                // The long of a fraction is not small either.
                if (whole >> 44 != whole >> 63) {
                    break;
                }
                least = Math.min(least, whole);
                greatest = Math.max(greatest, whole);
            }
            sum += whole;
        }
        if (next > from) {
            long min = Double.doubleToRawLongBits(
                    Math.min((double) least, Double.longBitsToDouble(words[at + Layout.MIN])));
            long max = Double.doubleToRawLongBits(
                    Math.max((double) greatest, Double.longBitsToDouble(words[at + Layout.MAX])));
            words[at + Layout.MIN] = min;
            words[at + Layout.MAX] = max;
            words[at + Layout.SUM] = sum;
            words[at] += (next - from) / NAMED_EVENT_WORDS * Header.ONE_EVENT;
        }
        return next;
    }
}
