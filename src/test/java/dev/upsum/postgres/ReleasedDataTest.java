package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.manual;
import static dev.upsum.postgres.Batches.store;
import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.WhenFull;
import dev.upsum.flush.Flusher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A spool and a database as release 0.1.0 left them, after {@link #offer} for each of three batches: the first stored,
 * the second stored with its answer lost and so still spooled, and the third only spooled. If one of these fails, mend
 * the code and not the files.
 */
class ReleasedDataTest {
    private static final Path FILES = Path.of("src/test/resources/dev/upsum/release-0.1.0");
    private static final KeyCodec<Bucket<Route>> KEYS = KeyCodec.bucketed(KeyCodec.ofRecord(Route.class));
    private static final Instant NOON = Instant.parse("2025-06-02T12:00:00Z");

    record Route(String origin, int gate) {}

    static String text(String name) throws IOException {
        return Files.readString(FILES.resolve(name));
    }

    private static TimeSeriesAggregator<Route> newSeries() {
        return Aggregator.builder()
                .variance()
                .last()
                .quantiles()
                .distinct(Distinct.longIds())
                .maxKeys(3, WhenFull.FOLD)
                .buildTimeSeries(TimeBuckets.days(ZoneId.of("Europe/Kiev")));
    }

    /** The fourth key is folded. */
    private static void offer(TimeSeriesAggregator<Route> series, int batch) {
        List<Route> routes =
                Arrays.asList(new Route("LIS", 1), new Route("a\0", 2), new Route(null, 3), new Route("OPO", 4));
        routes.forEach(
                route -> series.at(NOON.plusSeconds(batch)).offerWithId(route, (double) batch * route.gate(), batch));
    }

    private static Snapshot<Bucket<Route>, Summary> firstBatches(int batches) {
        TimeSeriesAggregator<Route> series = newSeries();
        IntStream.rangeClosed(1, batches).forEach(batch -> offer(series, batch));
        return series.drain();
    }

    private static List<String> layout(TestDatabase database) {
        return database.rows("""
                SELECT relname, relreplident, obj_description(c.oid, 'pg_class'), attname, atttypid
                FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
                WHERE relnamespace = 'released'::regnamespace ORDER BY relname, attnum""");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theTableOpensWholeTakesTheSpoolOnceAndKeepsItsLayout(boolean withHll, @TempDir Path spool) throws IOException {
        TestDatabase database =
                (withHll ? TestDatabase.withHll() : TestDatabase.plain()).with("currentSchema=released");
        Path files = FILES.resolve(withHll ? "hll" : "bytea");
        database.execute(Files.readString(files.resolve("database.sql")));
        try (Stream<Path> batches = Files.list(files.resolve("spool"))) {
            for (Path batch : batches.toList()) {
                Files.copy(batch, spool.resolve(batch.getFileName()));
            }
        }
        List<String> released = layout(database);
        TimeSeriesAggregator<Route> series = newSeries();

        PostgresStore<Bucket<Route>> store = PostgresStore.builder(database.dataSource, "delays", KEYS)
                .createTable()
                .open(series);
        assertThat(store.snapshot()).isEqualTo(firstBatches(2));
        assertThat(store.positions()).isEqualTo(Map.of("queue", 42L));

        offer(series, 4);
        Flusher<Bucket<Route>, Summary> flusher =
                manual(series, store).spoolTo(spool, SnapshotCodec.of(KEYS)).start();
        flusher.close();

        assertThat(flusher.health().deliveredBatches()).isEqualTo(3);
        assertThat(store.snapshot()).isEqualTo(firstBatches(4));
        assertThat(store.snapshot().total().sumAsLong()).isEqualTo(100);
        assertThat(layout(database)).isEqualTo(released);
    }
}
