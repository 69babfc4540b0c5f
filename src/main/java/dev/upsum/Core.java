package dev.upsum;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.snapshot.SnapshotRows;
import org.jspecify.annotations.Nullable;

/** An engine, with what only the API knows of it: its buckets, and how its rows become snapshots. Thread-safe. */
record Core<K, V>(Engine<K, V> engine, @Nullable TimeBuckets buckets) {
    @SuppressWarnings("unchecked") // Each aggregator's core has the types of its snapshots.
    static <K, V> Core<K, V> of(AnyAggregator<K, V> aggregator) {
        Object any = aggregator;
        if (any instanceof Aggregator<?> objects) {
            return (Core<K, V>) objects.core;
        } else if (any instanceof LongAggregator longs) {
            return (Core<K, V>) longs.core;
        } else if (any instanceof TimeSeriesAggregator<?> series) {
            return (Core<K, V>) series.core;
        }
        return (Core<K, V>) ((CustomAggregator<?, ?, ?>) any).core;
    }

    Snapshot<K, V> wrap(SnapshotRows<K> rows) {
        return new Snapshot<>(engine.type, rows, label());
    }

    Snapshot<K, V> snapshot() {
        return wrap(engine.snapshot());
    }

    Snapshot<K, V> drain() {
        return engine.drain(this::wrap);
    }

    void merge(Snapshot<K, V> partial) {
        engine.type.requireMatch(partial.type);
        BucketLabels.requireFit(partial.buckets, label());
        if (buckets != null) {
            buckets.requireStarts(partial);
        }
        engine.merge(partial.rows);
    }

    AggregatorStats stats() {
        Engine.Health now = engine.health();
        return new AggregatorStats(now.keys(), now.hotKeys(), now.skipped(), now.folded(), now.expired(), now.bytes());
    }

    private @Nullable String label() {
        return buckets == null ? null : buckets.label();
    }
}
