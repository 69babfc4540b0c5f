package dev.upsum.examples.manual;

import static dev.upsum.store.Usage.HOURS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.hour;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.Totals;
import dev.upsum.WhenFull;
import dev.upsum.examples.manual.Changes.Regional;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import dev.upsum.postgres.TestDatabase;
import dev.upsum.store.StalePositionException;
import dev.upsum.store.StorageException;
import dev.upsum.store.Usage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The recipes of docs/postgres-changes.md, with its own SQL. */
class ChangesTest {
    private static final KeyCodec<Bucket<String>> KEYS = KeyCodec.bucketed(KeyCodec.strings());

    private final TestDatabase database = TestDatabase.plain();

    private <K, V> PostgresTable<K, V> open(String name, KeyCodec<K> keys, Drainable<K, V> aggregator) {
        return PostgresStore.builder(database.dataSource, name, keys)
                .createTable()
                .openFor(aggregator);
    }

    @Test
    void aKeyGainsAFieldAndItsHistoryComesOnce() {
        // The first fits a column of the old table, and not one of the new.
        List<String> tenants = List.of("x".repeat(1_500), "a\0", "acme");
        CustomTimeSeries<String, Long, Totals> first =
                Aggregator.builder().maxKeys(3, WhenFull.FOLD).buildTimeSeries(HOURS, Aggregates.allOf(TOKENS));
        CustomTimeSeries<Regional, Long, Totals> second =
                Aggregator.builder().buildTimeSeries(HOURS, Aggregates.allOf(TOKENS));
        PostgresTable<Bucket<String>, Totals> old = open("usage", KEYS, first);
        PostgresTable<Bucket<Regional>, Totals> wider =
                open("usage_2", KeyCodec.bucketed(KeyCodec.ofRecord(Regional.class)), second);
        for (String tenant : tenants) {
            first.offer(tenant, 1L, hour(0));
            second.offer(new Regional(tenant, "unknown"), 10L, hour(0));
        }
        first.offer("folded", 100L, hour(0));
        old.commit(first.drain(), Map.of(), Map.of("queue", 4L));
        wider.write(Batch.of(second.drain()));

        Changes.addKeyField(old, wider);
        assertThatExceptionOfType(StalePositionException.class).isThrownBy(() -> Changes.addKeyField(old, wider));

        assertThat(tenants)
                .allMatch(tenant -> wider.get(new Bucket<>(new Regional(tenant, "unknown"), hour(0)))
                                .get(TOKENS)
                        == 11);
        assertThat(wider.select().total().get(TOKENS)).isEqualTo(133);
        assertThat(wider.positions()).containsEntry("queue", 4L);
    }

    @Test
    void summariesBecomeAMeasureWithTheirLedgerAndPositions(@TempDir Path spool) throws IOException {
        Measure<Double, Summary> millis =
                Measure.summary("millis", Aggregator.builder().quantiles(), value -> value);
        Measure<Double, Long> slow = Measure.countIf("slow", value -> value > 100);
        TimeSeriesAggregator<String> latency = Aggregator.builder().quantiles().buildTimeSeries(HOURS);
        CustomTimeSeries<String, Double, Totals> measures =
                Aggregator.builder().buildTimeSeries(HOURS, Aggregates.allOf(slow, millis));
        PostgresTable<Bucket<String>, Summary> old = open("latency", KEYS, latency);
        latency.at(hour(0)).offer("a\0", 1);
        old.commit(latency.drain(), Map.of(), Map.of("queue", 1L));
        Sink<Bucket<String>, Summary> losesAnswers = batch -> {
            old.write(batch);
            throw new IOException("the answer was lost");
        };
        try (Flusher<Bucket<String>, Summary> flusher = Usage.manual(latency, losesAnswers)
                .closeWithin(Duration.ofMillis(1))
                .spoolTo(spool, SnapshotCodec.of(KEYS))
                .start()) {
            latency.at(hour(0)).offer("a\0", 20);
            assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
            latency.at(hour(0)).offer("a\0", 300);
        }
        PostgresTable<Bucket<String>, Totals> calls = open("calls", KEYS, measures);

        String page = Files.readString(Path.of("docs", "postgres-changes.md"));
        database.execute(Pattern.compile("(?s)```sql\n(.*?)```")
                .matcher(page)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
        Usage.manual(latency, Changes.forOldBatches(calls, measures))
                .spoolTo(spool, SnapshotCodec.of(KEYS))
                .start()
                .close();
        measures.offer("a\0", 4_000.0, hour(0));
        calls.commit(measures.drain(), Map.of("queue", 1L), Map.of("queue", 2L));

        Totals totals = calls.get(new Bucket<>("a\0", hour(0)));
        assertThat(List.of(totals.count(), totals.get(slow), totals.get(millis).sumAsLong()))
                .containsExactly(4L, 1L, 4_321L);
        assertThat(totals.get(millis).quantile(0.5)).isCloseTo(20, withinPercentage(1));
        latency.at(hour(0)).offer("late", 1);
        assertThatExceptionOfType(StorageException.class).isThrownBy(() -> old.write(Batch.of(latency.drain())));
    }
}
