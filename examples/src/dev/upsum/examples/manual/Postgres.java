package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.AnyAggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import dev.upsum.postgres.Rank;
import dev.upsum.postgres.StoredSeries;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import javax.sql.DataSource;

/** The code in docs/postgres.md. */
final class Postgres {
    private Postgres() {}

    static <K, V> Flusher<K, V> start(DataSource dataSource, AnyAggregator<K, V> usage, KeyCodec<K> keys) {
        PostgresTable<K, V> store =
                PostgresStore.builder(dataSource, "usage", keys).createTable().openFor(usage);
        Flusher<K, V> flusher = Flusher.builder(usage, store).start();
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
}
