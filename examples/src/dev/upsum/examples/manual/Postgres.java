package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.Recorder;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.Rank;
import dev.upsum.postgres.StoredSeries;
import dev.upsum.postgres.UpsertSink;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import javax.sql.DataSource;

/** The code in docs/postgres.md. */
final class Postgres {
    interface Queue {
        /** Offers the records from these positions on, and returns the positions after them. */
        Map<String, Long> readFrom(Map<String, Long> positions, Recorder<String> into);
    }

    private Postgres() {}

    static Flusher<String, Summary> start(DataSource dataSource) {
        Aggregator<String> latency = Aggregator.builder().variance().quantiles().build();
        PostgresStore<String> store = PostgresStore.builder(dataSource, "latency", KeyCodec.strings())
                .createTable()
                .open(latency);
        Flusher<String, Summary> flusher = Flusher.builder(latency, store).start();
        return flusher;
    }

    static List<Object> ranges(PostgresStore<Bucket<String>> store, Instant from, Instant to) {
        StoredSeries<String> stored = StoredSeries.of(store);
        Summary checkout = stored.get("/checkout", from, to);
        NavigableMap<Instant, Summary> chart = stored.series("/checkout", from, to);
        List<Map.Entry<String, Summary>> busiest = stored.top(10, Rank.COUNT, from, to);
        Snapshot<String, Summary> routes = stored.snapshot(from, to);
        stored.deleteBefore(from.minus(Duration.ofDays(90)));
        return List.of(checkout, chart, busiest, routes);
    }

    static Aggregator<String> warmStart(PostgresStore<String> store) {
        Aggregator<String> usage = Aggregator.builder().retainDrained().build();
        usage.merge(store.snapshot());
        usage.drain();
        return usage;
    }

    static void consume(PostgresStore<String> store, Queue queue, Aggregator<String> counts) {
        Map<String, Long> at = store.positions();
        Map<String, Long> next = queue.readFrom(at, counts);
        store.commit(counts.drain(), at, next);
    }

    static UpsertSink<String, Summary> ownTable(DataSource dataSource, String sql) {
        UpsertSink<String, Summary> sink = UpsertSink.builder(dataSource, "credits")
                .createLedger()
                .open(sql, Comparator.naturalOrder(), (upsert, customer, used) -> {
                    upsert.setString(1, customer);
                    upsert.setLong(2, used.sumAsLong());
                });
        return sink;
    }
}
