package dev.upsum;

import dev.upsum.internal.snapshot.SnapshotRows;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What every aggregator has, whatever its keys and results. Every method is safe to call from any thread.
 *
 * @param <K> the key of its snapshots
 * @param <V> the result for one key
 */
public sealed interface AnyAggregator<K, V> extends Drainable<K, V>
        permits Aggregator, CustomAggregator, CustomTimeSeries, LongAggregator, TimeSeriesAggregator {
    @Override
    default Snapshot<K, V> snapshot() {
        return Core.of(this).snapshot();
    }

    @Override
    default Snapshot<K, V> drain() {
        return Core.of(this).drain();
    }

    @Override
    default void merge(Snapshot<K, V> partial) {
        Core.of(this).merge(partial);
    }

    @Override
    default void discard(Predicate<? super K> test) {
        Core.of(this).discard(test);
    }

    @Override
    default List<AnyAggregator<?, ?>> leaseTargets() {
        return List.of(this);
    }

    /** As {@link Snapshot#filter} of a snapshot, but it copies only the rows that pass. The test may use this aggregator. */
    default Snapshot<K, V> slice(Predicate<? super K> keeps) {
        return Core.of(this).slice(keeps);
    }

    /** The number of keys held; in a time series, of pairs of key and bucket. */
    default long size() {
        return Core.of(this).engine().size();
    }

    /** This aggregator's health. It visits each time bucket, and no key. */
    default AggregatorStats stats() {
        return Core.of(this).stats();
    }

    /** What its summaries keep; empty if it keeps a custom aggregate. */
    default Optional<Statistics> statistics() {
        return Core.of(this).engine().type.settings instanceof Statistics kept ? Optional.of(kept) : Optional.empty();
    }

    /** Its buckets, with their retention; empty unless it is a time series. */
    default Optional<TimeBuckets> buckets() {
        return Optional.ofNullable(Core.of(this).buckets());
    }

    /** A snapshot with its settings and no events, which whatever takes its snapshots must accept. Reads no key. */
    default Snapshot<K, V> emptySnapshot() {
        return Core.of(this).wrap(SnapshotRows.empty(Core.of(this).engine().type.format));
    }
}
