package dev.upsum.examples.manual;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.UpsertSink;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import javax.sql.DataSource;

/** Whole set-ups from the README, docs/getting-started.md and docs/postgres.md. */
final class Recipes {
    record Message(long offset, String customer, long bytes) {}

    /** One partition of a queue that can be read again from any offset, as Kafka's can. */
    interface Partition {
        String name();

        /** The next messages at or after the offset; none once the consumer should stop. */
        List<Message> readFrom(long offset);
    }

    private Recipes() {}

    record Call(long tokens, BigDecimal cost) {}

    static BigDecimal durable(DataSource dataSource, Path directory, Call call) throws IOException {
        Measure<Call, Long> tokens = Measure.sumLong("tokens", Call::tokens);
        Measure<Call, BigDecimal> cost = Measure.sumDecimal("cost", 9, Call::cost); // exact
        Aggregate<Call, ?, Totals> measures = Aggregates.allOf(tokens, cost);
        CustomTimeSeries<String, Call, Totals> hourly =
                Aggregator.builder().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC), measures);

        KeyCodec<Bucket<String>> keys = KeyCodec.bucketed(KeyCodec.strings());
        var table =
                PostgresStore.builder(dataSource, "usage", keys).createTable().openFor(hourly);
        try (var journal = Journal.open(hourly, directory, SnapshotCodec.of(keys, measures));
                var flusher = Flusher.builder(hourly, table).start()) {
            hourly.offer("acme", call); // now kill -9 cannot lose it
            journal.sync(); // nor can a power cut
            flusher.flush(); // or wait: it flushes every 10 seconds
            return table.select().where("key", "acme").total().get(cost);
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
