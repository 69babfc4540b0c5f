package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.UpsertSink;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import javax.sql.DataSource;

/** The code of docs/recipes.md. */
final class Recipes {
    record Message(long offset, String customer, long bytes) {}

    /** One partition of a queue that can be read again from any offset, as Kafka's can. */
    interface Partition {
        String name();

        /** The next messages at or after the offset; none once the consumer should stop. */
        List<Message> readFrom(long offset);
    }

    private Recipes() {}

    /** {@code server} returns when it has stopped taking requests and has answered the last. */
    static void service(DataSource dataSource, Path spool, Consumer<Aggregator<String>> server) {
        Aggregator<String> usage = Aggregator.builder().build();
        PostgresStore<String> store = PostgresStore.builder(dataSource, "usage", KeyCodec.strings())
                .createTable()
                .open(usage);
        Flusher<String, Summary> flusher = Flusher.builder(usage, store)
                .every(Duration.ofSeconds(5))
                .spoolTo(spool, SnapshotCodec.of(KeyCodec.strings()))
                .closeWithin(Duration.ofSeconds(20))
                .start();
        try (flusher) {
            server.accept(usage); // returns once the last request has been answered
        }
    }

    static void consume(DataSource dataSource, Partition partition) {
        Aggregator<String> usage = Aggregator.builder().build();
        PostgresStore<String> store = PostgresStore.builder(dataSource, "queued_usage", KeyCodec.strings())
                .createTable()
                .open(usage);

        Map<String, Long> at = store.positions();
        List<Message> messages = partition.readFrom(at.getOrDefault(partition.name(), 0L));
        while (!messages.isEmpty()) {
            messages.forEach(message -> usage.offer(message.customer(), message.bytes()));
            long nextOffset = messages.get(messages.size() - 1).offset() + 1;
            Map<String, Long> next = Map.of(partition.name(), nextOffset);
            store.commit(usage.drain(), at, next);
            at = next;
            messages = partition.readFrom(nextOffset);
        }
    }

    @SuppressWarnings("UnnecessaryAsync") // Stands for a map that threads share.
    static long counterBefore(String page) {
        ConcurrentHashMap<String, LongAdder> hits = new ConcurrentHashMap<>();
        hits.computeIfAbsent(page, key -> new LongAdder()).increment();
        long count = hits.getOrDefault(page, new LongAdder()).sum();
        return count;
    }

    static long counterAfter(String page, Consumer<Snapshot<String, Summary>> report) {
        Aggregator<String> hits = Aggregator.builder().build();
        hits.increment(page);
        long count = hits.get(page).count();
        Snapshot<String, Summary> sinceLastReport = hits.drain();
        report.accept(sinceLastReport);
        return count;
    }

    static void upsertsAfter(DataSource dataSource, String customer, long bytes) {
        Aggregator<String> usage = Aggregator.builder().build();
        UpsertSink<String, Summary> sink = UpsertSink.builder(dataSource, "totals")
                .createLedger()
                .open("""
                        INSERT INTO totals (customer, calls, bytes) VALUES (?, ?, ?)
                        ON CONFLICT (customer) DO UPDATE
                        SET calls = totals.calls + excluded.calls, bytes = totals.bytes + excluded.bytes
                        """, Comparator.<String>naturalOrder(), Recipes::bind);
        Flusher<String, Summary> flusher =
                Flusher.builder(usage, sink).every(Duration.ofSeconds(1)).start();
        try (flusher) {
            usage.offer(customer, bytes); // in each request, where the upsert was
            flusher.flush(); // only where a reader must see it at once
        }
    }

    private static void bind(PreparedStatement upsert, String customer, Summary delta) throws SQLException {
        upsert.setString(1, customer);
        upsert.setLong(2, delta.count());
        upsert.setLong(3, delta.sumAsLong());
    }
}
