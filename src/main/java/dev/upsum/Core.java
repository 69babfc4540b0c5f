package dev.upsum;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.TimeRange;
import dev.upsum.internal.ingest.CustomIntake;
import dev.upsum.internal.snapshot.SnapshotRows;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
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

    Snapshot<K, V> wrap(SnapshotRows<K> rows) {
        return new Snapshot<>(engine.type, rows, label());
    }

    Snapshot<K, V> snapshot() {
        return guarded(() -> wrap(engine.snapshot()));
    }

    Snapshot<K, V> drain() {
        return guarded(() -> engine.drain(this::wrap));
    }

    void merge(Snapshot<K, V> partial) {
        engine.type.requireMatch(partial.type);
        BucketLabels.requireFit(partial.buckets, label());
        if (buckets != null) {
            buckets.requireStarts(partial);
        }
        guarded(() -> {
            engine.merge(partial.rows);
            return partial;
        });
    }

    V undrained(K key) {
        return guarded(() -> engine.read(key, false));
    }

    AggregatorStats stats() {
        Engine.Health now = guarded(engine::health);
        return new AggregatorStats(now.keys(), now.hotKeys(), now.skipped(), now.folded(), now.expired(), now.bytes());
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

    private @Nullable String label() {
        return buckets == null ? null : buckets.label();
    }
}
