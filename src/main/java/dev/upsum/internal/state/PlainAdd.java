package dev.upsum.internal.state;

import dev.upsum.internal.table.Control;
import dev.upsum.internal.table.QuickUpdate;

/** Adds a value to a row of count, sum and extremes alone, as long as the sum keeps its form. */
public final class PlainAdd implements QuickUpdate {
    public static final PlainAdd INSTANCE = new PlainAdd();

    /** From here on a double may be a rounded long, or may bring a sum near the end of its range. */
    private static final long LIMIT = 1L << 53;

    private static final int SPARE = Layout.FIRST_OPTIONAL;

    private PlainAdd() {}

    /** Whether the long can take this way: as a double it is still exact, and small enough for {@link #apply}. */
    public static boolean takes(long value) {
        return value > -LIMIT && value < LIMIT;
    }

    @Override
    public long apply(long[] words, int at, long control, double value) {
        if (!(Math.abs(value) < LIMIT)) {
            return control;
        }
        if (Control.form(control) == Sums.LONG) {
            long whole = (long) value;
            if (!Values.isWhole(whole, value) || Sums.overflows(words[at + Layout.SUM], whole)) {
                return control;
            }
            words[at + Layout.SUM] += whole;
        } else if (Control.form(control) == Sums.COMPENSATED) {
            addCompensated(words, at, value);
        } else {
            return control;
        }
        Layout.extend(words, at, value, value);
        return Control.plusEvents(control, 1);
    }

    private static void addCompensated(long[] words, int at, double value) {
        double sum = Double.longBitsToDouble(words[at + Layout.SUM]);
        double total = sum + value;
        double error = Double.longBitsToDouble(words[at + SPARE]) + Sums.roundingError(sum, value, total);
        words[at + Layout.SUM] = Double.doubleToRawLongBits(total);
        words[at + SPARE] = Double.doubleToRawLongBits(error);
    }
}
