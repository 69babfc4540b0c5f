package dev.upsum.benchmarks.harness;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/**
 * A measured figure.
 *
 * @param name who scored it, as a table should name them
 * @param error half the width of the 95% confidence interval; 0 for a figure that is counted, not timed
 */
public record Score(String name, double value, double error, String unit) {
    /** A figure without noise, such as a size. */
    public static Score exact(String name, double value, String unit) {
        return new Score(name, value, 0, unit);
    }

    public Score named(String newName) {
        return new Score(newName, value, error, unit);
    }

    /** Converts to another unit. */
    public Score times(double factor, String newUnit) {
        return new Score(name, value * factor, error * factor, newUnit);
    }

    /** The ratio to {@code other}, with the relative errors added in quadrature. */
    public Score over(Score other) {
        if (!unit.equals(other.unit)) {
            throw new IllegalArgumentException("cannot compare " + this + " with " + other + "; use one unit for both");
        }
        double ratio = value / other.value;
        return new Score(name, ratio, Math.hypot(error, ratio * other.error) / other.value, "×");
    }

    /** Whether this is a rate, such as {@code ops/s}. Of times and sizes, less is better. */
    public boolean higherIsBetter() {
        return unit.matches(".*/(ns|us|ms|s|min)");
    }

    /** The value to three significant digits and its error, without the unit. */
    public String figure() {
        int decimals = value == 0 ? 0 : (int) Math.max(0, 2 - Math.floor(Math.log10(Math.abs(value))));
        String format = "%,." + decimals + "f";
        return String.format(Locale.ROOT, error > 0 ? format + " ± " + format : format, value, error);
    }

    @Override
    public String toString() {
        return figure() + suffix(unit);
    }

    static String suffix(String unit) {
        return unit.equals("×") ? unit : " " + unit;
    }

    static String plain(double number) {
        return BigDecimal.valueOf(number)
                .round(new MathContext(6))
                .stripTrailingZeros()
                .toPlainString();
    }
}
