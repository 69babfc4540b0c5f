package dev.upsum.examples.metering;

import dev.upsum.Bucket;
import dev.upsum.Totals;
import dev.upsum.flush.Flusher;
import dev.upsum.micrometer.HealthMetrics;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import dev.upsum.postgres.TotalsCache;
import dev.upsum.store.Selection;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;

/** A meter that flushes to PostgreSQL, and answers from there. */
final class StoredMeter extends Meter {
    private final PostgresTable<Bucket<Key>, Totals> table;
    private final Flusher<Bucket<Key>, Totals> flusher;
    private final TotalsCache<Bucket<Key>, Totals> cache;

    /** @param mark made once the journal is ours, and before anything leaves it */
    StoredMeter(Path directory, MeterRegistry registry, DataSource pool, Path mark) throws IOException {
        super(directory, registry);
        Files.writeString(mark, "");
        table = PostgresStore.builder(pool, "usage", KEYS)
                .createTable()
                .openLazily()
                .openFor(usage);
        flusher = Flusher.builder(usage, table).every(Duration.ofSeconds(1)).start();
        cache = TotalsCache.builder(table, flusher).start();
        HealthMetrics.ofFlusher("usage", flusher).bindTo(registry);
    }

    /** Never waits for the database. Until the cache has loaded the row, only what this instance has yet to store counts. */
    @Override
    long tokensIn(Bucket<Key> row) {
        Optional<Totals> cached = cache.get(row);
        var parts = cached.isPresent()
                ? List.of(cached.get())
                : flusher.undelivered(row).values();
        return parts.stream().mapToLong(part -> part.get(TOKENS)).sum();
    }

    /** While the database is down it throws, as an answer would be too low. */
    @Override
    Selection<Bucket<Key>, Totals> select() {
        flusher.flush();
        return table.select();
    }

    @Override
    public void close() {
        cache.close();
        flusher.close();
        super.close();
    }
}
