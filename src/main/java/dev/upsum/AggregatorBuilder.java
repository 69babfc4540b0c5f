package dev.upsum;

import dev.upsum.internal.engine.Options;
import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.state.bins.BinsKind;
import java.time.InstantSource;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Chooses what an aggregator keeps. Count, sum, min, max and mean are always kept. A builder is not thread-safe; it can
 * build any number of aggregators, which later changes to it do not affect.
 */
public final class AggregatorBuilder {
    static final Options DEFAULT_OPTIONS = new AggregatorBuilder().options(null);

    private static final double DEFAULT_QUANTILE_ERROR = 0.01;

    static {
        Rehearsal.run();
    }

    private boolean variance;
    private boolean last;
    private @Nullable Distinct distinct;
    private @Nullable BinsKind bins;
    private boolean exact;
    private long maxValues = Options.UNLIMITED;
    private long maxKeys = Options.UNLIMITED;
    private WhenFull whenFull = WhenFull.FOLD;
    private boolean skipNonFinite;
    private boolean retainDrained;
    private InstantSource clock = InstantSource.system();
    private Tuning tuning = Tuning.USUAL;

    AggregatorBuilder() {}

    /** Keeps variance and standard deviation. They are infinite once squared deviations pass the range of double. */
    public AggregatorBuilder variance() {
        variance = true;
        return this;
    }

    /** Keeps the latest value and its time. The later call wins within a state, and the later time between two that merge. */
    public AggregatorBuilder last() {
        last = true;
        return this;
    }

    /** Keeps an estimate of the number of distinct ids or values. */
    public AggregatorBuilder distinct(Distinct what) {
        distinct = Objects.requireNonNull(what, "what");
        return this;
    }

    /**
     * Keeps a sketch whose quantiles are within 1% of the true value.
     *
     * @throws IllegalStateException if {@link #exactQuantiles} was chosen
     */
    public AggregatorBuilder quantiles() {
        return quantiles(DEFAULT_QUANTILE_ERROR);
    }

    /**
     * Keeps a sketch whose quantiles are within {@code relativeError} of the true value: 0.001 is 0.1%.
     *
     * @throws IllegalArgumentException unless the error is from 0.000001 to 0.5
     * @throws IllegalStateException if {@link #exactQuantiles} was chosen
     */
    public AggregatorBuilder quantiles(double relativeError) {
        requireOneKindOfQuantiles(!exact);
        bins = new BinsKind(relativeError);
        return this;
    }

    /**
     * Keeps every value, for exact quantiles and exact edges of time ranges. An offer or merge that would take the
     * aggregator past {@code maxValues}, over all keys, throws {@link IllegalStateException}.
     *
     * @throws IllegalArgumentException unless {@code maxValues} is positive
     * @throws IllegalStateException if {@link #quantiles} was chosen
     */
    public AggregatorBuilder exactQuantiles(long maxValues) {
        requireOneKindOfQuantiles(bins == null);
        this.maxValues = positive("maxValues", maxValues);
        exact = true;
        return this;
    }

    /**
     * Bounds the keys held; in a time series, the pairs of key and bucket. Draining makes room again, unless {@link
     * #retainDrained} keeps the keys.
     *
     * @throws IllegalArgumentException unless {@code maxKeys} is positive
     */
    public AggregatorBuilder maxKeys(long maxKeys, WhenFull whenFull) {
        Objects.requireNonNull(whenFull, "whenFull");
        this.maxKeys = positive("maxKeys", maxKeys);
        this.whenFull = whenFull;
        return this;
    }

    /** Leaves out NaN and infinities, and counts them in {@link AggregatorStats#skipped}, where they would throw. */
    public AggregatorBuilder skipNonFinite() {
        skipNonFinite = true;
        return this;
    }

    /** Makes a drain give only what is new since the last one, while reads go on showing everything. */
    public AggregatorBuilder retainDrained() {
        retainDrained = true;
        return this;
    }

    /** Sets the clock for last values, time buckets and retention. It is read to the millisecond, from any thread. */
    public AggregatorBuilder clock(InstantSource clock) {
        this.clock = Objects.requireNonNull(clock, "clock");
        return this;
    }

    AggregatorBuilder tuning(Tuning tuning) {
        this.tuning = tuning;
        return this;
    }

    /** Builds an aggregator for keys of any type. */
    public <K> Aggregator<K> build() {
        return new Aggregator<>(statistics(), options(null));
    }

    /** Builds an aggregator for keys that are longs. */
    public LongAggregator buildForLongKeys() {
        return new LongAggregator(statistics(), options(null));
    }

    /** Builds an aggregator that keeps each key's statistics by time bucket. */
    public <K> TimeSeriesAggregator<K> buildTimeSeries(TimeBuckets buckets) {
        Options options = options(Objects.requireNonNull(buckets, "buckets"));
        return new TimeSeriesAggregator<>(statistics(), options, buckets);
    }

    /**
     * Builds an aggregator that keeps the state of {@code aggregate} for each key, in place of a summary.
     *
     * @throws IllegalStateException if a statistic of summaries, or {@link #skipNonFinite}, was chosen
     */
    public <K, T, R> CustomAggregator<K, T, R> buildCustom(Aggregate<T, ?, R> aggregate) {
        requireNoStatistics();
        return new CustomAggregator<>(aggregate, options(null));
    }

    /**
     * Builds an aggregator that keeps the state of {@code aggregate} for each key and time bucket.
     *
     * @throws IllegalStateException as {@link #buildCustom} does
     */
    public <K, T, R> CustomTimeSeries<K, T, R> buildTimeSeries(TimeBuckets buckets, Aggregate<T, ?, R> aggregate) {
        requireNoStatistics();
        return new CustomTimeSeries<>(aggregate, options(Objects.requireNonNull(buckets, "buckets")), buckets);
    }

    private void requireNoStatistics() {
        if (!statistics().layout.isPlain() || skipNonFinite) {
            throw new IllegalStateException("a custom aggregator keeps only its aggregate, and cannot keep ["
                    + statistics() + "] or skip values; of the builder's options it takes maxKeys, retainDrained and"
                    + " clock, and Measure.summary takes the rest");
        }
    }

    /** Builds an accumulator of one summary for one thread. It has no keys or drains, so their options do not apply. */
    public SummaryAccumulator buildAccumulator() {
        return new SummaryAccumulator(statistics(), options(null));
    }

    Statistics statistics() {
        return new Statistics(variance, last, distinct, bins, exact);
    }

    Options options(@Nullable TimeBuckets buckets) {
        return new Options(
                maxKeys,
                maxKeys != Options.UNLIMITED && whenFull == WhenFull.REJECT,
                maxValues,
                skipNonFinite,
                retainDrained,
                clock,
                buckets == null ? null : buckets.boundaries,
                buckets == null ? Options.UNLIMITED : buckets.retainMillis,
                tuning);
    }

    private static long positive(String name, long limit) {
        if (limit < 1) {
            throw new IllegalArgumentException(name + " must be at least 1, but was " + limit);
        }
        return limit;
    }

    private static void requireOneKindOfQuantiles(boolean onlyOne) {
        if (!onlyOne) {
            throw new IllegalStateException("quantiles() and exactQuantiles(maxValues) are alternatives; choose one");
        }
    }
}
