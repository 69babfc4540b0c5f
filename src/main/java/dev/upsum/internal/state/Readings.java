package dev.upsum.internal.state;

import dev.upsum.internal.table.Control;
import dev.upsum.internal.table.Row;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Objects;

/** The final functions: statistics from a detached row. The caller has checked that its layout keeps them. */
public final class Readings {
    private Readings() {}

    public static double sum(Row row) {
        return Sums.dividedBy(row.words, 1);
    }

    public static double min(Row row) {
        return doubleAt(row, Layout.MIN);
    }

    public static double max(Row row) {
        return doubleAt(row, Layout.MAX);
    }

    public static double mean(Row row) {
        return row.count() == 0 ? Double.NaN : clamped(row, Sums.dividedBy(row.words, row.count()));
    }

    /** NaN with no events. */
    public static double doubleAt(Row row, int index) {
        return row.count() == 0 ? Double.NaN : Double.longBitsToDouble(row.words[index]);
    }

    public static double variance(Layout layout, Row row, long degreesOfFreedom) {
        double deviations = doubleAt(row, layout.momentsAt + Moments.SQUARED_DEVIATIONS);
        return degreesOfFreedom <= 0 ? Double.NaN : deviations / (double) degreesOfFreedom;
    }

    public static double[] quantiles(Layout layout, Row row, double[] qs) {
        BigDecimal count = BigDecimal.valueOf(row.count());
        long[] ranks = new long[qs.length];
        for (int i = 0; i < qs.length; i++) {
            // In decimal, as the caller wrote it: 0.07 * 100 is 7.000000000000001 in doubles.
            BigDecimal rank = BigDecimal.valueOf(qs[i]).multiply(count).setScale(0, RoundingMode.CEILING);
            ranks[i] = Math.max(1, rank.longValueExact());
        }
        return valuesAt(layout, row, ranks);
    }

    public static double interpolatedQuantile(Layout layout, Row row, double q) {
        double position = q * (double) (row.count() - 1);
        long below = (long) position;
        double[] around = valuesAt(layout, row, new long[] {below + 1, (long) Math.ceil(position) + 1});
        double share = position - (double) below;
        double gap = around[1] - around[0];
        return Double.isInfinite(gap) ? around[0] * (1 - share) + around[1] * share : around[0] + gap * share;
    }

    private static double[] valuesAt(Layout layout, Row row, long[] ranks) {
        Object sketch = row.refs[layout.quantilesRef];
        if (sketch == null || ranks.length == 0) {
            double[] none = new double[ranks.length];
            Arrays.fill(none, Double.NaN);
            return none;
        }
        double[] values = layout.bins != null
                ? layout.bins.valuesAt(sketch, ranks)
                : Objects.requireNonNull(layout.exact).valuesAt(sketch, ranks);
        for (int i = 0; i < values.length; i++) {
            values[i] = ranks[i] == 1 ? min(row) : ranks[i] == row.count() ? max(row) : clamped(row, values[i]);
        }
        return values;
    }

    private static double clamped(Row row, double value) {
        return Math.max(min(row), Math.min(max(row), value));
    }

    /** Whether every statistic reads the same from both. */
    public static boolean same(Layout layout, Row left, Row right) {
        if (left.count() != right.count()
                || !sameSum(left, right)
                || !sameWords(left, right, Layout.MIN, 2)
                || (layout.momentsAt != Layout.NONE
                        && !sameWords(left, right, layout.momentsAt + Moments.SQUARED_DEVIATIONS, 1))
                || (layout.latestAt != Layout.NONE && !sameWords(left, right, layout.latestAt, Latest.STAMP))) {
            return false;
        }
        for (int i = 0; i < left.refs.length; i++) {
            Object one = left.refs[i];
            Object other = right.refs[i];
            boolean same = (one == null || other == null)
                    ? one == null && other == null
                    : layout.sketches.get(i).same(one, other);
            if (!same) {
                return false;
            }
        }
        return true;
    }

    private static boolean sameSum(Row left, Row right) {
        if (isWhole(left) != isWhole(right)) {
            return false;
        }
        return isWhole(left) ? Sums.exact(left.words).compareTo(Sums.exact(right.words)) == 0 : sum(left) == sum(right);
    }

    /** Whether every value was a whole number in the range of long, so that the sum is exact. */
    public static boolean isWhole(Row row) {
        return Control.form(row.words[0]) <= Sums.WIDE;
    }

    private static boolean sameWords(Row left, Row right, int from, int length) {
        return Arrays.equals(left.words, from, from + length, right.words, from, from + length);
    }
}
