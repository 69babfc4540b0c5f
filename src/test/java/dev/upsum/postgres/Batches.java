package dev.upsum.postgres;

import dev.upsum.Aggregator;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.FlusherBuilder;
import dev.upsum.flush.Sink;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;

/** Small inputs for stores. */
final class Batches {
    static final Aggregator<String> PLAIN = Aggregator.builder().build();

    static final UpsertSink.Binder<String, Summary> KEY_AND_SUM = (upsert, key, summary) -> {
        upsert.setString(1, key);
        upsert.setLong(2, summary.sumAsLong());
    };

    private Batches() {}

    /** One event of this value for each key. */
    static Snapshot<String, Summary> snapshot(long value, String... keys) {
        Aggregator<String> aggregator = Aggregator.builder().build();
        List.of(keys).forEach(key -> aggregator.offer(key, value));
        return aggregator.drain();
    }

    static Batch<String, Summary> batch(long value, String... keys) {
        return Batch.of(snapshot(value, keys));
    }

    static PostgresStoreBuilder<String> table(DataSource dataSource, String name) {
        return PostgresStore.builder(dataSource, name, KeyCodec.strings());
    }

    /** A store of plain summaries, whose table is created if it is absent. */
    static PostgresStore<String> store(DataSource dataSource, String name) {
        return table(dataSource, name).createTable().open(PLAIN);
    }

    /** Creates a table {@code own (name, total)}, and returns its upsert. */
    static String ownTable(TestDatabase database) {
        database.execute("CREATE TABLE own (name text PRIMARY KEY, total bigint)");
        return "INSERT INTO " + database.schema()
                + ".own VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET total = own.total + excluded.total";
    }

    /** Flushes only when asked to. */
    static <K> FlusherBuilder<K, Summary> manual(Drainable<K, Summary> source, Sink<K, Summary> sink) {
        Duration never = Duration.ofDays(1);
        return Flusher.builder(source, sink).every(never).backoff(never, never).closeWithin(Duration.ofSeconds(5));
    }
}
