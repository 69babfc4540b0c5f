package dev.upsum.postgres;

import dev.upsum.AnyAggregator;
import dev.upsum.Bucket;
import dev.upsum.Drainable;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import dev.upsum.flush.FlushPoint;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.LiveTotal;
import dev.upsum.flush.Sink;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Adds what a flusher has yet to deliver to what a store holds, and refuses wherever the two do not belong together. Thread-safe. */
record LiveTotals<K, V>(PostgresTable<K, V> store, Flusher<K, V> flusher, Drainable<K, V> source) {
    private static final int PATIENCE_MILLIS = 30_000;

    LiveTotals(PostgresTable<K, V> store, Flusher<K, V> flusher) {
        this(store, flusher, flusher.point().source());
    }

    /** Refuses what can be told without the database. */
    void requireFit() {
        Optional<String> unusedBatch = lastStoredHere(flusher.point());
        Snapshot<K, V> none = TableSpec.emptySnapshotOf(source);
        ResultState<V> unusedState = store.spec().parts().empty().combine(none.overflowState());
        requireSameBucketAt(Instant.now(), bucketsOf(none));
    }

    /** Refuses a key whose load would fail. */
    void requireKey(K key) {
        RowKey unused = store.spec().keys().toRow(key);
        requireSameBucket(
                key, source instanceof AnyAggregator<K, V> aggregator ? aggregator.buckets() : Optional.empty());
    }

    /** The function is given what is stored, and then the rest. */
    V get(K key, BiFunction<ResultState<V>, ResultState<V>, V> plus) {
        TotalsTable<K, V> table = store.table();
        RowKey row = table.keys().toRow(key);
        Snapshot<K, V> none = TableSpec.emptySnapshotOf(source);
        requireSameBucket(key, bucketsOf(none));
        while (true) {
            Reading<K, V> reading = store.database.read(connection -> read(connection, List.of(row)));
            Optional<ResultState<V>> local =
                    reading.follow(key, none.overflowState()).flatMap(total -> total.read(ResultState::combine));
            if (local.isPresent()) {
                return plus.apply(reading.stored(row, table), local.get());
            }
        }
    }

    /** It gives up on a connection that has gone silent, which would end all refreshes. A key that is discarded meanwhile is left out. */
    Map<K, LiveTotal<K, V>> load(List<K> keys) {
        TotalsTable<K, V> table = store.table();
        Optional<TimeBuckets> flushed = bucketsOf(TableSpec.emptySnapshotOf(source));
        Map<List<Boolean>, Map<K, RowKey>> byNulls = new HashMap<>();
        for (K key : keys) {
            requireSameBucket(key, flushed);
            RowKey row = table.keys().toRow(key);
            byNulls.computeIfAbsent(row.nulls(), any -> new HashMap<>()).put(key, row);
        }
        return store.database.readWithin(PATIENCE_MILLIS, connection -> {
            Map<K, LiveTotal<K, V>> totals = new HashMap<>();
            for (Map<K, RowKey> alike : byNulls.values()) {
                Reading<K, V> reading = read(connection, List.copyOf(alike.values()));
                alike.forEach((key, row) -> {
                    try {
                        reading.follow(key, reading.stored(row, table)).ifPresent(total -> totals.put(key, total));
                    } catch (RuntimeException e) {
                        throw new TotalsTable.UnreadableRow(
                                "cannot add this process's events to the row of " + key + ": " + e, e);
                    }
                });
            }
            return totals;
        });
    }

    private record Reading<K, V>(FlushPoint<K, V> point, TotalsReader.Recorded<V> recorded) {
        ResultState<V> stored(RowKey row, TotalsTable<K, V> table) {
            return recorded.rows().getOrDefault(row, table.values().parts().empty());
        }

        Optional<LiveTotal<K, V>> follow(K key, ResultState<V> from) {
            return point.plus(key, from, batch -> recorded.hasBatch().test(batch.id()));
        }
    }

    private Reading<K, V> read(Connection connection, List<RowKey> alike) throws SQLException {
        // The flusher first: whatever is delivered between the two reads is then found in the ledger.
        FlushPoint<K, V> point = flusher.point();
        Optional<String> lastStored = lastStoredHere(point);
        List<UUID> writers = new ArrayList<>(point.writers());
        lastStored.ifPresent(id -> writers.add(UUID.fromString(id.substring(0, id.indexOf('_')))));
        Filter filter = Filter.ofKeys(connection, store.table().keys(), alike);
        TotalsReader.Recorded<V> recorded = store.reader().withRecorded(connection, filter, writers);
        if (lastStored.filter(recorded.hasBatch().negate()).isPresent()) {
            throw new IllegalStateException(store + " is behind its flusher, as it lacks the delivered batch "
                    + lastStored.get() + "; read from the primary, and outside any transaction with an older snapshot");
        }
        return new Reading<>(point, recorded);
    }

    /** A sink that passes on only parts of batches may just not have had one for this table yet. */
    private Optional<String> lastStoredHere(FlushPoint<K, V> point) {
        // In this order, as both only grow.
        Set<Sink<?, ?>> sinks = point.sinks();
        Map<Sink<?, ?>, String> lastStored = point.lastStored();
        Optional<String> here = lastStored.keySet().stream()
                .filter(this::isThisTable)
                .max(Comparator.comparing(sink -> tableOf(sink).equals(Optional.of(store))))
                .map(lastStored::get);
        if (here.isEmpty()
                && sinks.stream().noneMatch(this::isThisTable)
                && sinks.stream().anyMatch(sink -> tableOf(sink).isPresent() || sink instanceof UpsertSink)) {
            throw new IllegalArgumentException(
                    "this flusher writes to another table than " + store + "; pass the one that writes here");
        }
        return here;
    }

    private static Optional<PostgresTable<?, ?>> tableOf(Sink<?, ?> sink) {
        return Optional.ofNullable(
                sink instanceof PostgresStore<?> summaries
                        ? summaries.table
                        : sink instanceof PostgresTable<?, ?> table ? table : null);
    }

    private boolean isThisTable(Sink<?, ?> sink) {
        return tableOf(sink).filter(store::mayBeSameTableAs).isPresent();
    }

    private Optional<TimeBuckets> bucketsOf(Snapshot<K, V> ofTheSource) {
        return source instanceof AnyAggregator<K, V> aggregator
                ? aggregator.buckets()
                : SummaryParts.timeBuckets(ofTheSource).flatMap(SummaryParts::parseTimeBuckets);
    }

    private void requireSameBucket(K key, Optional<TimeBuckets> flushed) {
        if (key instanceof Bucket<?> bucket) {
            requireSameBucketAt(bucket.start(), flushed);
            Instant start =
                    flushed.map(buckets -> buckets.startOf(bucket.start())).orElse(bucket.start());
            if (!start.equals(bucket.start())) {
                throw new IllegalArgumentException("no bucket of " + store + " starts at " + bucket.start()
                        + ", so no row would ever have its events; pass " + start + ", from TimeBuckets.startOf");
            }
        }
    }

    private void requireSameBucketAt(Instant time, Optional<TimeBuckets> flushed) {
        Optional<TimeBuckets> buckets = store.spec().buckets();
        Function<TimeBuckets, List<Instant>> span = all -> List.of(all.startOf(time), all.endOf(time));
        if (flushed.isPresent() && buckets.isPresent() && !flushed.map(span).equals(buckets.map(span))) {
            throw new IllegalArgumentException(
                    "this flusher holds buckets of [" + flushed.get() + "], but " + store + " has [" + buckets.get()
                            + "], so its events would be missed; flush a series with the table's buckets, or use get");
        }
    }
}
