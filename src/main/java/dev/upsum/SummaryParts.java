package dev.upsum;

import dev.upsum.internal.state.Latest;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.Moments;
import dev.upsum.internal.state.Readings;
import dev.upsum.internal.state.Sums;
import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * For authors of stores that merge summaries in a database: the static methods give what {@link Summary}'s readings round
 * or hide, and an instance puts a summary together again. {@link ResultParts} does this for results of every kind.
 *
 * <p>An instance is for one thread. A part that the statistics do not keep throws {@link IllegalStateException}, and one
 * that no events could produce {@link IllegalArgumentException}.
 */
public final class SummaryParts {
    private static final int DIGITS_OF_A_LONG = 18;
    private static final BigDecimal SCALE = BigDecimal.valueOf(2).pow(64);
    private static final BigDecimal SCALE_FROM = BigDecimal.valueOf(2).pow(1000);

    private final Statistics statistics;
    private final Layout layout;
    private final Row state;
    private boolean hasDeviations;
    private boolean hasLast;
    private long binned;

    private SummaryParts(Statistics statistics) {
        this.statistics = statistics;
        this.layout = statistics.layout;
        this.state = layout.newRow();
    }

    /** Every digit of the sum. Its scale is 0 if all values were longs, and positive otherwise, as SQL's sums keep it. */
    public static BigDecimal exactSum(Summary summary) {
        BigDecimal sum = Sums.exact(summary.state().words);
        if (Readings.isWhole(summary.state())) {
            return sum;
        }
        BigDecimal digits = sum.stripTrailingZeros();
        return digits.setScale(Math.max(1, digits.scale()));
    }

    /** The sum of the squared deviations from the mean: infinite past the range of double, and NaN with no events. */
    public static double squaredDeviations(Summary summary) {
        require(summary.statistics.hasVariance(), summary.statistics, "variance");
        return Readings.variance(summary.statistics.layout, summary.state(), 1);
    }

    /**
     * The number of events in each filled bin of the quantile sketch, in a new map. Bins sort as their values do, and are the
     * same in every JVM and release.
     */
    public static NavigableMap<Integer, Long> bins(Summary summary) {
        NavigableMap<Integer, Long> bins = new TreeMap<>();
        forEachBin(summary, bins::put);
        return bins;
    }

    static void forEachBin(Summary summary, BinsKind.BinVisitor visitor) {
        BinsKind kind = kept(summary.statistics.bins(), summary.statistics, "quantile sketch");
        Object sketch = summary.state().refs[summary.statistics.layout.placeOf(BinsKind.class)];
        if (sketch != null) {
            kind.forEachBin(sketch, visitor);
        }
    }

    /** A value within the sketch's relative error of every event in one of its {@link #bins}. */
    public static double binValue(Statistics statistics, int bin) {
        return kept(statistics.bins(), statistics, "quantile sketch").valueOf(bin);
    }

    /** The union of a summary's ids and those of stored {@link Summary#hllBytes()}, in the same format. */
    public static byte[] hllUnion(Summary summary, byte[] hllBytes) {
        HllKind hll = kept(summary.statistics.layout.find(HllKind.class), summary.statistics, "distinct count");
        return hll.toHllBytes(union(hll, hll.fromHllBytes(hllBytes), summary.ids()));
    }

    /** The name of the method that made these settings, such as {@code longIds}. Ids of different kinds do not merge. */
    public static String idKind(Distinct distinct) {
        return distinct.source.factory;
    }

    /** The time buckets that a snapshot is known to have, in words that stay the same in every release. */
    public static Optional<String> timeBuckets(Snapshot<?, ?> snapshot) {
        return Optional.ofNullable(snapshot.buckets).filter(BucketLabels::isExact);
    }

    /** The buckets that these words of {@link #timeBuckets} name; empty if this JVM does not know their zone. */
    public static Optional<TimeBuckets> parseTimeBuckets(String words) {
        return BucketLabels.parse(words);
    }

    /**
     * Throws {@link IllegalArgumentException} unless a snapshot may be stored among these buckets: it has the same ones,
     * was rolled up to their starts from none that are longer, or does not know its own.
     */
    public static void requireTimeBuckets(Snapshot<?, ?> snapshot, TimeBuckets buckets) {
        BucketLabels.requireFit(snapshot.buckets, buckets.label());
        if (snapshot.buckets != null && !BucketLabels.isExact(snapshot.buckets)) {
            buckets.requireStarts(snapshot);
        }
    }

    /**
     * Starts a summary of at least one event. Exact quantiles have no parts, and are refused.
     *
     * @param sum as from {@link #exactSum}, or a sum of such
     */
    public static SummaryParts of(Statistics statistics, long count, BigDecimal sum, double min, double max) {
        if (statistics.hasExactQuantiles()) {
            throw new IllegalArgumentException("exactQuantiles have no parts; use quantiles(), or the summary's bytes");
        } else if (count < 1 || count > Header.MAX_COUNT) {
            throw new IllegalArgumentException("the count must be between 1 and 2^56, but was " + count);
        } else if (!(min <= max && Double.isFinite(min) && Double.isFinite(max))) {
            throw new IllegalArgumentException(
                    "min and max must be finite and in order, but were " + min + " and " + max);
        }
        SummaryParts parts = new SummaryParts(statistics);
        parts.state.words[0] = Header.withForm(Header.plusEvents(0, count), parts.setSum(sum));
        parts.set(Layout.MIN, min + 0.0); // summaries hold no negative zero
        parts.set(Layout.MAX, max + 0.0);
        return parts;
    }

    /** Returns the form of the sum. */
    private int setSum(BigDecimal sum) {
        if (sum.scale() == 0 && sum.precision() <= DIGITS_OF_A_LONG) {
            state.words[Layout.SUM] = sum.longValue();
            return Sums.LONG;
        } else if (sum.scale() <= 0 && sum.toBigInteger().bitLength() < 127) {
            BigInteger whole = sum.toBigInteger();
            long low = whole.longValue();
            long carry = whole.subtract(BigInteger.valueOf(low)).shiftRight(64).longValueExact();
            state.words[Layout.SUM] = low;
            state.words[layout.spareAt] = carry;
            return carry == 0 ? Sums.LONG : Sums.WIDE;
        }
        boolean scaled = sum.abs().compareTo(SCALE_FROM) >= 0;
        BigDecimal held = scaled ? sum.divide(SCALE) : sum;
        double rounded = held.doubleValue();
        if (Double.isInfinite(rounded)) {
            throw new IllegalArgumentException("no 2^56 doubles add up to " + sum);
        }
        set(Layout.SUM, rounded);
        set(layout.spareAt, held.subtract(new BigDecimal(rounded)).doubleValue());
        return scaled ? Sums.SCALED : Sums.COMPENSATED;
    }

    /** Sets what {@link #squaredDeviations(Summary)} gives. */
    public SummaryParts setSquaredDeviations(double squaredDeviations) {
        require(statistics.hasVariance(), statistics, "variance");
        if (!(squaredDeviations >= 0)) {
            throw new IllegalArgumentException("squared deviations must be at least 0, but were " + squaredDeviations);
        }
        double pivot = Readings.mean(state);
        BigDecimal count = BigDecimal.valueOf(state.count());
        BigDecimal rest = Sums.exact(state.words).subtract(new BigDecimal(pivot).multiply(count));
        set(layout.placeOf(Moments.class) + Moments.PIVOT, pivot);
        set(
                layout.placeOf(Moments.class) + Moments.MEAN_OFFSET,
                rest.divide(count, MathContext.DECIMAL128).doubleValue());
        set(layout.placeOf(Moments.class) + Moments.SQUARED_DEVIATIONS, squaredDeviations + 0.0);
        hasDeviations = true;
        return this;
    }

    /** Sets the last value. Against one offered for the same instant, it counts as the earlier. */
    public SummaryParts setLast(double value, Instant time) {
        require(statistics.hasLast(), statistics, "last value");
        if (!(value >= Readings.min(state) && value <= Readings.max(state))) {
            throw new IllegalArgumentException("the last value must be between min and max, but was " + value);
        }
        state.words[layout.placeOf(Latest.class) + Latest.MILLIS] = time.toEpochMilli();
        state.words[layout.placeOf(Latest.class) + Latest.NANOS_OF_MILLI] =
                time.get(ChronoField.NANO_OF_SECOND) % 1_000_000;
        set(layout.placeOf(Latest.class) + Latest.VALUE, value + 0.0);
        hasLast = true;
        return this;
    }

    /** Adds the ids of stored {@link Summary#hllBytes()}. */
    public SummaryParts addHll(byte[] hllBytes) {
        HllKind hll = kept(layout.find(HllKind.class), statistics, "distinct count");
        int ids = layout.placeOf(HllKind.class);
        state.refs[ids] = union(hll, state.refs[ids], hll.fromHllBytes(hllBytes));
        return this;
    }

    /** Adds events to a bin of the quantile sketch. Bins may come in any order, and more than once. */
    public SummaryParts addBin(int bin, long count) {
        BinsKind bins = kept(statistics.bins(), statistics, "quantile sketch");
        if (count > state.count() - binned) {
            throw new IllegalArgumentException("the bins would hold more than the " + state.count() + " events");
        }
        state.refs[layout.placeOf(BinsKind.class)] =
                bins.addBin(state.refs[layout.placeOf(BinsKind.class)], bin, count);
        binned += count;
        return this;
    }

    /**
     * The summary of these parts.
     *
     * @throws IllegalArgumentException if a statistic has not been set, or the bins lack some of the events
     */
    public Summary toSummary() {
        if (hasDeviations != statistics.hasVariance() || hasLast != statistics.hasLast()) {
            throw new IllegalArgumentException("a summary of [" + statistics + "] lacks a part; set each of them");
        } else if (statistics.bins() != null && binned != state.count()) {
            throw new IllegalArgumentException("the bins hold " + binned + " of the " + state.count() + " events");
        }
        return new Summary(statistics, layout.copy(state));
    }

    private static @Nullable Object union(HllKind hll, @Nullable Object into, @Nullable Object from) {
        return from == null ? into : into == null ? from : hll.merge(into, from);
    }

    private void set(int word, double value) {
        state.words[word] = Double.doubleToRawLongBits(value);
    }

    private static <T> T kept(@Nullable T kind, Statistics statistics, String part) {
        require(kind != null, statistics, part);
        return Objects.requireNonNull(kind);
    }

    private static void require(boolean kept, Statistics statistics, String part) {
        if (!kept) {
            throw new IllegalStateException("a summary of [" + statistics + "] has no " + part);
        }
    }
}
