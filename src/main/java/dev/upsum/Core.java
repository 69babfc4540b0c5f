package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Leaderboard;
import dev.upsum.internal.engine.Slice;
import dev.upsum.internal.engine.TimeRange;
import dev.upsum.internal.ingest.CustomIntake;
import dev.upsum.internal.snapshot.SnapshotRows;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * An engine, with what only the API knows of it: its buckets, and how its rows become snapshots. Thread-safe.
 *
 * @param custom null if it keeps summaries
 */
record Core<K, V>(
        Engine<K, V> engine,
        @Nullable TimeBuckets buckets,
        @Nullable CustomIntake<K, V> custom) {
    Core(Engine<K, V> engine, @Nullable TimeBuckets buckets) {
        this(engine, buckets, null);
    }

    @SuppressWarnings("unchecked") // Each aggregator's core has the types of its snapshots.
    static <K, V> Core<K, V> of(AnyAggregator<K, V> aggregator) {
        Object any = aggregator;
        if (any instanceof Aggregator<?> objects) {
            return (Core<K, V>) objects.core;
        } else if (any instanceof LongAggregator longs) {
            return (Core<K, V>) longs.core;
        } else if (any instanceof TimeSeriesAggregator<?> series) {
            return (Core<K, V>) series.core;
        } else if (any instanceof CustomTimeSeries<?, ?, ?> series) {
            return (Core<K, V>) series.core;
        }
        return (Core<K, V>) ((CustomAggregator<?, ?, ?>) any).core;
    }

    /** Runs a call that takes the engine's locks, unless it comes from a user's function that runs under them. */
    <R> R guarded(Supplier<R> call) {
        return custom == null ? call.get() : custom.guarded(call);
    }

    private void runGuarded(Runnable call) {
        guarded(() -> {
            call.run();
            return this;
        });
    }

    Snapshot<K, V> wrap(SnapshotRows<K> rows) {
        return new Snapshot<>(engine.type, rows, label());
    }

    Snapshot<K, V> snapshot() {
        return guarded(() -> wrap(engine.snapshot()));
    }

    /** The test runs unguarded, as it runs under no lock. */
    Snapshot<K, V> slice(Predicate<? super K> keeps) {
        Objects.requireNonNull(keeps, "keeps");
        Slice<K> slice = guarded(() -> new Slice<>(engine));
        slice.choose(keeps);
        return wrap(guarded(slice::copy));
    }

    Snapshot<K, V> drain() {
        return guarded(() -> engine.drain(Drainer.ALL, this::wrap));
    }

    Snapshot<K, V> drainBefore(Instant time) {
        long millis = Boundaries.clampedMillis(time);
        return guarded(() -> engine.drain(millis == Boundaries.MAX_MILLIS ? Drainer.ALL : millis, this::wrap));
    }

    List<Map.Entry<K, V>> top(int n, ToDoubleFunction<? super V> score) {
        return engine.readsSeeRetained()
                ? Leaderboard.top(engine, n, score, this::runGuarded)
                : snapshot().top(n, score);
    }

    void merge(Snapshot<K, V> partial) {
        engine.type.requireMatch(partial.type);
        BucketLabels.requireFit(partial.buckets, label());
        if (buckets != null) {
            buckets.requireStarts(partial);
        }
        runGuarded(() -> engine.merge(partial.rows));
    }

    ResultState<V> undrained(K key) {
        return new ResultState<>(
                engine.type, custom == null ? engine.undrained(key) : custom.guarded(() -> engine.undrained(key)));
    }

    void discard(Predicate<? super K> test) {
        Objects.requireNonNull(test, "test");
        runGuarded(() -> engine.discard(test));
    }

    AggregatorStats stats() {
        Engine.Health now = guarded(engine::health);
        return new AggregatorStats(
                now.keys(), now.hotKeys(), now.skipped(), now.folded(), now.expired(), now.corrections(), now.bytes());
    }

    TimeRange<V> range(Instant from, Instant to) {
        return new TimeRange<>(engine, from, to);
    }

    TimeRange<V> trailing(Duration window) {
        return TimeRange.trailing(engine, TimeBuckets.positiveMillis("a trailing window", window));
    }

    /** Of a time series, whose own keys are buckets of these. */
    <P> Snapshot<P, V> byKey(Instant from, Instant to) {
        return new Snapshot<>(engine.type, range(from, to).<P>byKey(), null);
    }

    /** As the other. The test runs unguarded, as it runs under no lock. */
    <P> Snapshot<P, V> byKey(Instant from, Instant to, Predicate<? super P> keeps) {
        Objects.requireNonNull(keeps, "keeps");
        TimeRange<V> range = guarded(() -> range(from, to));
        List<TimeRange.Match<P>> matches = range.matching(keeps);
        return new Snapshot<>(engine.type, guarded(() -> range.byKey(matches)), null);
    }

    double ratePerSecond(Object key, Duration window) {
        long millis = TimeBuckets.positiveMillis("the window of a rate", window);
        return guarded(() -> TimeRange.ratePerSecond(engine, key, millis));
    }

    private @Nullable String label() {
        return buckets == null ? null : buckets.label();
    }
}
