package dev.upsum.internal.state;

import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Objects;

/** The final functions: statistics from a detached row. The caller has checked that its layout keeps them. */
public final class Readings {
    private Readings() {}

    private static double sum(Row row) {
        return Sums.dividedBy(row.words[0], row.words[Layout.SUM], row.words[row.words.length - 1], 1);
    }

    /** A long, a big integer, or if any value was not whole, a double. */
    public static Object exactOrNearestSum(Row row) {
        if (Header.form(row.words[0]) == Sums.LONG) {
            return row.words[Layout.SUM];
        }
        return isWhole(row) ? Sums.exact(row.words).toBigInteger() : sum(row);
    }

    public static double min(Row row) {
        return doubleAt(row, Layout.MIN);
    }

    public static double max(Row row) {
        return doubleAt(row, Layout.MAX);
    }

    public static double mean(Row row) {
        return mean(row.words[0], row.words[Layout.SUM], row.words[row.words.length - 1], min(row), max(row));
    }

    public static double mean(long header, long sum, long spare, double min, double max) {
        long count = Header.count(header);
        return count == 0 ? Double.NaN : Math.max(min, Math.min(max, Sums.dividedBy(header, sum, spare, count)));
    }

    /** NaN with no events. */
    public static double doubleAt(Row row, int index) {
        return row.count() == 0 ? Double.NaN : Double.longBitsToDouble(row.words[index]);
    }

    public static double variance(Layout layout, Row row, long degreesOfFreedom) {
        double deviations = doubleAt(row, layout.placeOf(Moments.class) + Moments.SQUARED_DEVIATIONS);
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

    /** The bound is not NaN. */
    public static long countAtMost(Layout layout, Row row, double bound) {
        Object sketch = row.refs[layout.placeOf(QuantileSketch.class)];
        if (sketch == null || bound < min(row)) {
            return 0;
        }
        if (bound > max(row)) {
            return row.count();
        }
        QuantileSketch kind = Objects.requireNonNull(layout.find(QuantileSketch.class));
        long counted = kind.countAtMost(sketch, Values.normalized(bound));
        // The extremes are known, whatever their bins say.
        return kind.isExact()
                ? counted
                : bound == max(row) ? row.count() : Math.max(1, Math.min(row.count() - 1, counted));
    }

    private static double[] valuesAt(Layout layout, Row row, long[] ranks) {
        Object sketch = row.refs[layout.placeOf(QuantileSketch.class)];
        if (sketch == null || ranks.length == 0) {
            double[] none = new double[ranks.length];
            Arrays.fill(none, Double.NaN);
            return none;
        }
        double[] values =
                Objects.requireNonNull(layout.find(QuantileSketch.class)).valuesAt(sketch, ranks);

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
        boolean same = left.count() == right.count()
                && sameSum(left, right)
                && left.words[Layout.MIN] == right.words[Layout.MIN]
                && left.words[Layout.MAX] == right.words[Layout.MAX];
        for (int i = 0; same && i < layout.statistics.length; i++) {
            same = layout.statistics[i].same(left, right, layout.places[i]);
        }
        return same;
    }

    private static boolean sameSum(Row left, Row right) {
        if (isWhole(left) != isWhole(right)) {
            return false;
        }
        return isWhole(left) ? Sums.exact(left.words).compareTo(Sums.exact(right.words)) == 0 : sum(left) == sum(right);
    }

    /** Whether every value was a whole number in the range of long, so that the sum is exact. */
    public static boolean isWhole(Row row) {
        return Header.form(row.words[0]) <= Sums.WIDE;
    }
}
