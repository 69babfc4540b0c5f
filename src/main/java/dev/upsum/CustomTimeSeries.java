package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.ingest.CustomIntake;
import dev.upsum.internal.ingest.SummaryIntake;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.table.TableSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.function.Predicate;

/**
 * Keeps the state of an {@link Aggregate} for each key and time bucket. Its buckets, ranges, retention and drains are those of a
 * {@link TimeSeriesAggregator}, and a range always holds whole buckets, which are combined oldest first. The aggregate runs as in
 * a {@link CustomAggregator}. Every method is safe to call from any thread, and throws as it does in those two.
 *
 * @param <K> any type whose {@code equals} and {@code hashCode} do not change
 * @param <T> the offered value
 * @param <R> the result for one key
 */
public final class CustomTimeSeries<K, T, R> implements AnyAggregator<Bucket<K>, R> {
    final Core<Bucket<K>, R> core;
    final CustomIntake<Bucket<K>, R> intake;
    private final TimeBuckets buckets;

    CustomTimeSeries(Aggregate<T, ?, R> aggregate, Options options, TimeBuckets buckets) {
        this.intake = new CustomIntake<>(aggregate, new KeyType.Bucketed<K>(), options);
        this.core = new Core<>(intake.engine, buckets, intake);
        this.buckets = buckets;
    }

    /** Adds a value to the key's state in the bucket of the clock's time. See {@link CustomAggregator#offer}. */
    public void offer(K key, T value) {
        intake.offer(key, value, SummaryIntake.NOW);
    }

    /**
     * Adds a value that came about at {@code time}, in any order. If its bucket is past its retention, it is counted in {@link
     * AggregatorStats#expired} and not kept, unless a flusher is attached.
     *
     * @throws IllegalArgumentException if the time is more than 73 million years from the epoch
     */
    public void offer(K key, T value, Instant time) {
        intake.offer(key, value, Boundaries.eventMillis(time));
    }

    /** The key's result over every bucket held. */
    public R get(K key) {
        return get(key, Instant.MIN, Instant.MAX);
    }

    /** See {@link TimeSeriesAggregator#get(Object, Instant, Instant)}. */
    public R get(K key, Instant from, Instant to) {
        return core.guarded(() -> core.range(from, to).get(key));
    }

    /** See {@link TimeSeriesAggregator#trailing}. */
    public R trailing(K key, Duration window) {
        return core.guarded(() -> core.trailing(window).get(key));
    }

    /** See {@link TimeSeriesAggregator#series(Object, Instant, Instant)}. */
    public NavigableMap<Instant, R> series(K key, Instant from, Instant to) {
        return series(key, from, to, buckets);
    }

    /** See {@link TimeSeriesAggregator#series(Object, Instant, Instant, Duration)}. */
    public NavigableMap<Instant, R> series(K key, Instant from, Instant to, Duration step) {
        return series(key, from, to, TimeBuckets.of(step));
    }

    /** See {@link TimeSeriesAggregator#series(Object, Instant, Instant, TimeBuckets)}. */
    public NavigableMap<Instant, R> series(K key, Instant from, Instant to, TimeBuckets step) {
        return core.guarded(() -> core.range(from, to).series(key, step.boundaries));
    }

    /** See {@link TimeSeriesAggregator#snapshot(Instant, Instant)}. */
    public Snapshot<K, R> snapshot(Instant from, Instant to) {
        return core.guarded(() -> core.byKey(from, to));
    }

    /** See {@link TimeSeriesAggregator#snapshot(Instant, Instant, Predicate)}. */
    public Snapshot<K, R> snapshot(Instant from, Instant to, Predicate<? super K> keeps) {
        return core.byKey(from, to, keeps);
    }

    /** See {@link TimeSeriesAggregator#ratePerSecond}. Every offer is an event, whichever measures took it. */
    public double ratePerSecond(K key, Duration window) {
        return core.ratePerSecond(key, window);
    }

    /** See {@link TimeSeriesAggregator#drainBefore}. */
    public Snapshot<Bucket<K>, R> drainBefore(Instant time) {
        return core.drainBefore(time);
    }

    /** Takes the key out of every bucket, and returns what {@link #get(Object)} would have. It is gone even if the aggregate throws. */
    public R remove(K key) {
        return core.guarded(() -> core.engine().remove(TableSettings.wordOf(key), key));
    }

    @Override
    public long size() {
        // Buckets may expire meanwhile, which takes the locks.
        return core.guarded(core.engine()::size);
    }
}
