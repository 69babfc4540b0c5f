package dev.upsum.internal.state;

import dev.upsum.internal.table.Control;
import dev.upsum.internal.table.QuickUpdate;

/** Adds a value to a row of count, sum and extremes alone, as long as the sum keeps its form. */
public final class PlainAdd implements QuickUpdate {
    public static final PlainAdd INSTANCE = new PlainAdd();

    private static final int SPARE = Layout.FIRST_OPTIONAL;

    private PlainAdd() {}

    @Override
    public long apply(long[] words, int at, long control, long whole, double value) {
        long sum = words[at + Layout.SUM];
        if (Control.form(control) == Sums.LONG) {
            if (!Values.isWhole(whole, value) || Sums.overflows(sum, whole)) {
                return control;
            }
            words[at + Layout.SUM] = sum + whole;
        } else if (Control.form(control) != Sums.COMPENSATED || !addCompensated(words, at, sum, value)) {
            return control;
        }
        Layout.extend(words, at, value, value);
        return Control.plusEvents(control, 1);
    }

    private static boolean addCompensated(long[] words, int at, long sumBits, double value) {
        // A larger value may be a rounded long, or may bring the sum near the end of its range.
        if (Math.abs(value) >= 0x1p53) {
            return false;
        }
        double sum = Double.longBitsToDouble(sumBits);
        double total = sum + value;
        double error = Double.longBitsToDouble(words[at + SPARE]) + Sums.roundingError(sum, value, total);
        words[at + Layout.SUM] = Double.doubleToRawLongBits(total);
        words[at + SPARE] = Double.doubleToRawLongBits(error);
        return true;
    }
}
