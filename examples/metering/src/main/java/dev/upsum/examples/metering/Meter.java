package dev.upsum.examples.metering;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.SnapshotCodec;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import dev.upsum.flush.Flusher;
import dev.upsum.micrometer.HealthMetrics;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import dev.upsum.postgres.TotalsCache;
import dev.upsum.store.Selection;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import javax.sql.DataSource;

/** The usage of each tenant and model, by quarter hour: a month in any time zone is a whole number of those. Thread-safe. */
final class Meter implements AutoCloseable {
    record Key(String tenant, String model) {}

    private record Database(
            PostgresTable<Bucket<Key>, Totals> table,
            Flusher<Bucket<Key>, Totals> flusher,
            TotalsCache<Bucket<Key>, Totals> cache) {}

    static final Measure<Call, Long> TOKENS = Measure.sumLong("tokens", Call::tokens);
    static final Measure<Call, BigDecimal> COST = Measure.sumDecimal("cost", Plans.PRICE_PLACES, Call::cost);
    static final Aggregate<Call, ?, Totals> MEASURES = Aggregates.allOf(
            TOKENS,
            COST,
            Measure.countIf("errors", Call::failed),
            Measure.distinctText("users", Call::user),
            Measure.summary("millis", Aggregator.builder().quantiles(), Call::millis));
    static final TimeBuckets QUARTERS = TimeBuckets.of(Duration.ofMinutes(15));
    static final KeyCodec<Bucket<Key>> KEYS = KeyCodec.bucketed(KeyCodec.ofRecord(Key.class));

    private final CustomTimeSeries<Key, Call, Totals> usage =
            Aggregator.builder().buildTimeSeries(QUARTERS, MEASURES);
    private final Journal journal;
    private final Optional<Database> database;

    Meter(Path directory, Optional<DataSource> pool, MeterRegistry registry) throws IOException {
        journal = Journal.open(usage, directory, SnapshotCodec.of(KEYS, MEASURES));
        HealthMetrics.ofJournal("usage", journal).bindTo(registry);
        HealthMetrics.ofAggregator("usage", usage::stats).bindTo(registry);
        database = pool.map(source -> {
            var table = PostgresStore.builder(source, "usage", KEYS)
                    .createTable()
                    .openLazily()
                    .openFor(usage);
            var flusher =
                    Flusher.builder(usage, table).every(Duration.ofSeconds(1)).start();
            HealthMetrics.ofFlusher("usage", flusher).bindTo(registry);
            return new Database(
                    table, flusher, TotalsCache.builder(table, flusher).start());
        });
    }

    /** Once this returns, neither a kill nor a power cut can lose the call. */
    void record(Key key, Call call, Instant time) {
        usage.offer(key, call, time);
        journal.sync();
    }

    /** Never waits for the database. Until the cache has loaded the key, only what is still in memory counts. */
    long tokensIn(Instant quarter, Key key) {
        return database.flatMap(db -> db.cache.get(new Bucket<>(key, quarter)))
                .orElseGet(() -> usage.get(key, quarter, QUARTERS.endOf(quarter)))
                .get(TOKENS);
    }

    /** Has every call that this instance has recorded. While the database is down it throws, as an answer would be too low. */
    Selection<Bucket<Key>, Totals> select() {
        database.ifPresent(db -> db.flusher.flush());
        return database.map(db -> db.table.select()).orElseGet(() -> Selection.of(usage, KEYS));
    }

    @Override
    public void close() {
        try (journal) {
            database.ifPresent(db -> {
                db.cache.close();
                db.flusher.close();
            });
        }
    }
}
