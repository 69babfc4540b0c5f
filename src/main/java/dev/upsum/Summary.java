package dev.upsum;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.upsum.internal.state.Latest;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.QuantileSketch;
import dev.upsum.internal.state.Readings;
import dev.upsum.internal.state.Sums;
import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of a set of events, each of which is in all of them. Immutable and thread-safe.
 *
 * <p>Reading a statistic that the aggregator was not built to keep throws {@link IllegalStateException}. With no events,
 * counts and sums are zero and every other number is NaN.
 */
public final class Summary {
    final Statistics statistics;

    // The words that every summary has. A plain one needs no other object, so the compiler can spare a ranking its
    // allocation.
    private final long header;
    private final long sum;
    private final long spare;
    private final double min;
    private final double max;

    /** Null if those words are all. */
    private final @Nullable Row row;

    Summary(Statistics statistics, Row state) {
        this(statistics, state.words, 0, statistics.layout.isPlain() ? null : state);
    }

    Summary(Statistics statistics, long[] words, int at, @Nullable Row row) {
        this.statistics = statistics;
        this.header = words[at];
        this.sum = words[at + Layout.SUM];
        this.spare = words[at + statistics.layout.spareAt];
        this.min = Double.longBitsToDouble(words[at + Layout.MIN]);
        this.max = Double.longBitsToDouble(words[at + Layout.MAX]);
        this.row = row;
    }

    /** Nobody may change it. */
    Row state() {
        if (row != null) {
            return row;
        }
        Row plain = statistics.layout.newRow();
        plain.words[0] = header;
        plain.words[Layout.SUM] = sum;
        plain.words[statistics.layout.spareAt] = spare;
        plain.words[Layout.MIN] = Double.doubleToRawLongBits(min);
        plain.words[Layout.MAX] = Double.doubleToRawLongBits(max);
        return plain;
    }

    /** Which statistics this summary keeps. */
    public Statistics statistics() {
        return statistics;
    }

    /** The number of events. */
    public long count() {
        return Header.count(header);
    }

    /** The sum: rounded once if all values were whole, else compensated. Infinite past the range of double. */
    public double sum() {
        return Sums.dividedBy(header, sum, spare, 1);
    }

    /**
     * The exact sum of whole numbers.
     *
     * @throws ArithmeticException if it does not fit in a long, or any value was not a whole number that does
     */
    public long sumAsLong() {
        if (Header.form(header) == Sums.LONG) {
            return sum;
        }
        throw new ArithmeticException(
                Readings.isWhole(state())
                        ? "the sum " + Sums.exact(state().words) + " does not fit in a long; use sum()"
                        : "the sum " + sum() + " includes values that are not longs, so it is not exact; use sum()");
    }

    /** The least value, rounded if it was a whole number past 2^53. */
    public double min() {
        return count() == 0 ? Double.NaN : min;
    }

    /** The greatest value, rounded if it was a whole number past 2^53. */
    public double max() {
        return count() == 0 ? Double.NaN : max;
    }

    /** The mean, which is finite even where the sum is not. */
    public double mean() {
        return Readings.mean(header, sum, spare, min, max);
    }

    /** SQL's {@code var_samp}; NaN below two events. Needs {@link AggregatorBuilder#variance}. */
    public double sampleVariance() {
        require(statistics.hasVariance(), "variance", "variance()");
        return Readings.variance(statistics.layout, state(), count() - 1);
    }

    /** SQL's {@code var_pop}. Needs {@link AggregatorBuilder#variance}. */
    public double populationVariance() {
        require(statistics.hasVariance(), "variance", "variance()");
        return Readings.variance(statistics.layout, state(), count());
    }

    /** The square root of {@link #sampleVariance}. */
    public double sampleStdDev() {
        return Math.sqrt(sampleVariance());
    }

    /** The square root of {@link #populationVariance}. */
    public double populationStdDev() {
        return Math.sqrt(populationVariance());
    }

    /** The value with the latest time; of several, the one offered last. Needs {@link AggregatorBuilder#last}. */
    public double lastValue() {
        require(statistics.hasLast(), "the last value", "last()");
        return Readings.doubleAt(state(), statistics.layout.placeOf(Latest.class) + Latest.VALUE);
    }

    /**
     * The time of {@link #lastValue}: its event time, or the clock's time to the millisecond.
     *
     * @throws NoSuchElementException if there are no events
     */
    public Instant lastTime() {
        require(statistics.hasLast(), "the last value", "last()");
        if (count() == 0) {
            throw new NoSuchElementException("a summary of no events has no last time; check count() first");
        }
        int at = statistics.layout.placeOf(Latest.class);
        return Instant.ofEpochMilli(state().words[at + Latest.MILLIS])
                .plusNanos(state().words[at + Latest.NANOS_OF_MILLI]);
    }

    /**
     * The number of distinct ids. It is exact up to the {@linkplain Distinct#withExplicitThreshold explicit threshold}, an estimate
     * with no bias past it, and capped at {@link #count}. Needs {@link AggregatorBuilder#distinct}.
     */
    public long distinctEstimate() {
        return hll().unbiasedEstimate(ids(), count());
    }

    /**
     * PostgreSQL's {@code hll_cardinality}, rounded up. Near 2.5 ids a register that is about 2.4% too high, so unless the two
     * must agree, use {@link #distinctEstimate}. Needs {@link AggregatorBuilder#distinct}.
     */
    public long distinctCount() {
        return hll().estimate(ids());
    }

    /** A new array of what PostgreSQL's {@code hll} holds for the same ids. Needs {@link AggregatorBuilder#distinct}. */
    public byte[] hllBytes() {
        return hll().toHllBytes(ids());
    }

    /**
     * The value at rank {@code max(1, ceil(q * count))}, as SQL's {@code percentile_disc}. From a sketch, it is within
     * the sketch's relative error of that value, and between min and max. Needs {@link AggregatorBuilder#quantiles} or
     * {@link AggregatorBuilder#exactQuantiles}.
     *
     * @throws IllegalArgumentException unless {@code q} is from 0 to 1
     */
    public double quantile(double q) {
        return quantiles(q)[0];
    }

    /**
     * {@link #quantile} for each of {@code qs}, in their order.
     *
     * @throws IllegalArgumentException unless each is from 0 to 1
     */
    public double[] quantiles(double... qs) {
        require(hasQuantiles(), "quantiles", "quantiles() or exactQuantiles(maxValues)");
        for (double q : qs) {
            checkQuantile(q);
        }
        return Readings.quantiles(statistics.layout, state(), qs);
    }

    /**
     * SQL's {@code percentile_cont}. Needs {@link AggregatorBuilder#exactQuantiles}.
     *
     * @throws IllegalArgumentException unless {@code q} is from 0 to 1
     */
    public double interpolatedQuantile(double q) {
        require(statistics.hasExactQuantiles(), "every value, as interpolation needs", "exactQuantiles(maxValues)");
        checkQuantile(q);
        return Readings.interpolatedQuantile(statistics.layout, state(), q);
    }

    /**
     * How many values are no greater than {@code bound}, such as the requests that met a deadline. It is exact with {@link
     * AggregatorBuilder#exactQuantiles}. With {@link AggregatorBuilder#quantiles} it is wrong only about values within the sketch's
     * relative error of the bound, those equal to it included. Needs one of the two.
     *
     * @throws IllegalArgumentException if the bound is NaN
     */
    public long countAtMost(double bound) {
        return histogram(bound)[0];
    }

    /**
     * The differences of {@link #countAtMost}: for each bound, how many values are above the bound before and no greater than this one;
     * and then how many are above the last. They add up to {@link #count}.
     *
     * @throws IllegalArgumentException unless each bound is a number, and greater than the one before
     */
    public long[] histogram(double... bounds) {
        require(hasQuantiles(), "quantiles", "quantiles() or exactQuantiles(maxValues)");
        long[] counts = new long[bounds.length + 1];
        long before = 0;
        for (int i = 0; i < bounds.length; i++) {
            if (Double.isNaN(bounds[i]) || (i > 0 && bounds[i] <= bounds[i - 1])) {
                throw new IllegalArgumentException("a bound must be a number, and above any before it, but was "
                        + bounds[i] + (i > 0 ? " after " + bounds[i - 1] : "")
                        + "; pass distinct bounds in ascending order");
            }
            counts[i] = Readings.countAtMost(statistics.layout, state(), bounds[i]) - before;
            before += counts[i];
        }
        counts[bounds.length] = count() - before;
        return counts;
    }

    /**
     * The summary of the events of both. Associative, with {@link Statistics#empty} as its identity. Only the rounding of
     * fractional sums and of variances depends on order.
     *
     * @throws IllegalArgumentException if the two keep different statistics
     */
    public Summary combine(Summary other) {
        statistics.type.requireMatch(other.statistics.type);
        Row both = statistics.layout.copy(state());
        statistics.layout.merge(both, other.state());
        return new Summary(statistics, both);
    }

    /**
     * Every statistic that it keeps, with null for one that has no value. Those are {@code count}, {@code sum}, {@code min}, {@code
     * max} and {@code mean}; {@code sampleVariance} and {@code sampleStdDev}; {@code lastValue} and {@code lastTime}, as ISO-8601
     * text; {@code distinctEstimate}; and {@code p50}, {@code p90}, {@code p95}, {@code p99} and {@code p999}. A sum of whole numbers
     * is a {@code Long}, or if need be a {@code BigInteger}. The map is unmodifiable, and is what Jackson writes.
     */
    @JsonValue
    public Map<String, @Nullable Object> toMap() {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        map.put("count", count());
        map.put("sum", Readings.exactOrNearestSum(state()));
        map.put("min", min());
        map.put("max", max());
        map.put("mean", mean());
        if (statistics.hasVariance()) {
            map.put("sampleVariance", sampleVariance());
            map.put("sampleStdDev", sampleStdDev());
        }
        if (statistics.hasLast()) {
            map.put("lastValue", lastValue());
            map.put("lastTime", count() == 0 ? null : lastTime().toString());
        }
        if (statistics.distinct != null) {
            map.put("distinctEstimate", distinctEstimate());
        }
        if (hasQuantiles()) {
            String[] names = {"p50", "p90", "p95", "p99", "p999"};
            double[] values = quantiles(0.5, 0.9, 0.95, 0.99, 0.999);
            for (int i = 0; i < names.length; i++) {
                map.put(names[i], values[i]);
            }
        }
        map.replaceAll((name, value) -> value instanceof Double number && number.isNaN() ? null : value);
        return Collections.unmodifiableMap(map);
    }

    /** The stored form: versioned, checksummed, and with its {@link #statistics}. Every later release reads it. */
    public byte[] toBytes() {
        return SummaryCodec.toBytes(this);
    }

    /**
     * The summary that {@link #toBytes} stored.
     *
     * @throws IllegalArgumentException if the bytes are damaged, or hold something else
     */
    public static Summary fromBytes(byte[] bytes) {
        return SummaryCodec.fromBytes(bytes);
    }

    private boolean hasQuantiles() {
        return statistics.layout.find(QuantileSketch.class) != null;
    }

    @Nullable
    Object ids() {
        return state().refs[statistics.layout.placeOf(HllKind.class)];
    }

    private HllKind hll() {
        require(statistics.distinct != null, "distinct counts", "distinct(...)");
        return Objects.requireNonNull(statistics.distinct).hll;
    }

    private void require(boolean kept, String statistic, String option) {
        if (!kept) {
            throw new IllegalStateException("this summary keeps [" + statistics + "] and not " + statistic
                    + "; build the aggregator with ." + option);
        }
    }

    private static void checkQuantile(double q) {
        if (!(q >= 0 && q <= 1)) {
            throw new IllegalArgumentException(
                    "quantile must be between 0 and 1, but was " + q + "; for the 99th percentile pass 0.99");
        }
    }

    /** Equal summaries keep the same statistics, and read the same in each. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Summary that
                && statistics.equals(that.statistics)
                && Readings.same(statistics.layout, state(), that.state());
    }

    @Override
    public int hashCode() {
        return Objects.hash(count(), min(), max());
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "Summary[", "]").add("count=" + count());
        if (count() == 0) {
            return text.toString();
        }
        text.add("sum=" + (Readings.isWhole(state()) ? Sums.exact(state().words).toString() : Double.toString(sum())));
        text.add("min=" + min()).add("max=" + max()).add("mean=" + mean());
        if (statistics.hasVariance()) {
            text.add("sampleStdDev=" + sampleStdDev());
        }
        if (statistics.hasLast()) {
            text.add("last=" + lastValue() + " at " + lastTime());
        }
        if (statistics.distinct != null) {
            text.add("distinct=" + distinctEstimate());
        }
        if (hasQuantiles()) {
            double[] quantiles = quantiles(0.5, 0.99);
            text.add("p50=" + quantiles[0]).add("p99=" + quantiles[1]);
        }
        return text.toString();
    }
}
