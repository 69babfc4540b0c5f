package dev.upsum.postgres;

import dev.upsum.AnyAggregator;
import dev.upsum.Bucket;
import dev.upsum.Drainable;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Adds what a flusher has yet to deliver to what a store holds, and refuses wherever the two do not belong together. */
final class LiveTotals<K> {
    private final PostgresStore<K> store;
    private final Optional<TimeBuckets> buckets;

    LiveTotals(PostgresStore<K> store) {
        this.store = store;
        this.buckets = store.table.buckets();
    }

    Summary get(K key, Flusher<K, Summary> flusher) {
        // Local first: whatever is delivered between the two reads is then found in the ledger.
        return flusher.withUndelivered(key, local -> addStored(key, local, flusher));
    }

    private Summary addStored(K key, Map<String, Summary> local, Flusher<K, Summary> flusher) {
        Optional<String> lastStored = lastStoredHere(flusher);
        requireSameBucket(key, flusher.source());
        List<String> ids =
                Stream.concat(local.keySet().stream(), lastStored.stream()).toList();
        TotalsReader.Recorded recorded =
                store.database.read(connection -> store.reader.withRecorded(connection, key, ids));
        if (lastStored.isPresent() && !recorded.batchIds().contains(lastStored.get())) {
            throw new IllegalStateException(store + " is behind its flusher, as it lacks the delivered batch "
                    + lastStored.get() + "; read from the primary, and outside any transaction with an older snapshot");
        }
        Summary total = recorded.stored();
        for (Map.Entry<String, Summary> part : local.entrySet()) {
            total = recorded.batchIds().contains(part.getKey()) ? total : total.combine(part.getValue());
        }
        return total;
    }

    /** A sink that passes on only parts of batches may just not have had one for this table yet. */
    private Optional<String> lastStoredHere(Flusher<K, Summary> flusher) {
        // In this order, as both only grow.
        Set<Sink<?, ?>> sinks = flusher.sinks();
        Map<Sink<?, ?>, String> lastStored = flusher.lastStored();
        Optional<String> here = Optional.ofNullable(lastStored.get(store))
                .or(() -> lastStored.keySet().stream()
                        .filter(this::isThisTable)
                        .findAny()
                        .map(lastStored::get));
        if (here.isEmpty()
                && sinks.stream().noneMatch(this::isThisTable)
                && sinks.stream().anyMatch(sink -> sink instanceof PostgresStore || sink instanceof UpsertSink)) {
            throw new IllegalArgumentException(
                    "this flusher writes to another table than " + store + "; pass the one that writes here");
        }
        return here;
    }

    private boolean isThisTable(Sink<?, ?> sink) {
        return sink instanceof PostgresStore<?> other && other.table.qualified().equals(store.table.qualified());
    }

    private void requireSameBucket(K key, Drainable<K, Summary> source) {
        if (!(key instanceof Bucket<?> bucket) || buckets.isEmpty()) {
            return;
        }
        Optional<TimeBuckets> flushed = source instanceof AnyAggregator<K, Summary> aggregator
                ? aggregator.buckets()
                : SummaryParts.timeBuckets(source.snapshot()).flatMap(SummaryParts::parseTimeBuckets);
        Function<TimeBuckets, List<Instant>> span =
                all -> List.of(all.startOf(bucket.start()), all.endOf(bucket.start()));
        if (flushed.isPresent() && !flushed.map(span).equals(buckets.map(span))) {
            throw new IllegalArgumentException(
                    "this flusher holds buckets of [" + flushed.get() + "], but " + store + " has [" + buckets.get()
                            + "], so its events would be missed; flush a series with the table's buckets, or use get");
        }
    }
}
