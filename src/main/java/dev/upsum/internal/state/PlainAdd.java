package dev.upsum.internal.state;

import dev.upsum.internal.table.Control;
import dev.upsum.internal.table.QuickUpdate;

/** Adds a value to a row of count, sum and extremes alone, as long as the sum keeps its form. It declines NaN and the infinities. */
public final class PlainAdd implements QuickUpdate {
    public static final PlainAdd INSTANCE = new PlainAdd();

    /** From here on a double may be a rounded long, or may bring a sum near the end of its range. */
    private static final double LIMIT = 0x1p53;

    private static final int SPARE = Layout.FIRST_OPTIONAL;

    private PlainAdd() {}

    @Override
    public long wholeOf(double value) {
        return Values.wholeOf(value);
    }

    @Override
    public long apply(long[] words, int at, long control, long whole, double value) {
        if (Control.form(control) == Sums.LONG) {
            if (!Values.isWhole(whole, value) || Sums.overflows(words[at + Layout.SUM], whole)) {
                return control;
            }
            words[at + Layout.SUM] += whole;
        } else if (Control.form(control) == Sums.COMPENSATED && Math.abs(value) < LIMIT) {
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
