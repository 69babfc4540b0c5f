package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What docs/postgres.md tells people to run. */
class ManualTest {
    /** The one statement in the page's running text that holds these words. */
    static String statementWith(String page, String words) throws IOException {
        List<String> found = Pattern.compile("`([^`\n]+)`")
                .matcher(Files.readString(Path.of("docs", page)))
                .results()
                .map(code -> code.group(1))
                .filter(code -> code.contains(words))
                .toList();
        assertThat(found).hasSize(1);
        return found.get(0);
    }

    private static double lastNumber(String row) {
        return Double.parseDouble(row.substring(row.lastIndexOf('|') + 1));
    }

    @Test
    void theQueriesGiveTheKnownAnswers() throws Exception {
        TestDatabase database = TestDatabase.withHll();
        TimeSeriesAggregator<String> latency = Aggregator.builder()
                .variance()
                .quantiles()
                .distinct(Distinct.longIds())
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        Instant start = Instant.parse("2999-01-01T00:00:00Z");
        for (int i = 1; i <= 1_001; i++) {
            latency.at(start.plusSeconds(i % 600)).offerWithId("/checkout", i, i % 50);
        }
        PostgresStore.builder(database.dataSource, "latency", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(latency)
                .write(Batch.of(latency.drain()));

        List<String> answers = queries().stream()
                .map(query -> database.value(query.replace("hll_", "ext.hll_")))
                .toList();

        assertThat(answers).hasSize(3);
        assertThat(lastNumber(answers.get(0))).isCloseTo(1_001 * 1_002 / 12.0, withinPercentage(1e-10));
        assertThat(lastNumber(answers.get(1))).isCloseTo(991, withinPercentage(1));
        assertThat(lastNumber(answers.get(2))).isEqualTo(50);
    }

    @Test
    void aWarmStartShowsTheOldTotalsAndDoesNotStoreThemAgain() {
        TestDatabase database = TestDatabase.plain();
        for (int run = 1; run <= 3; run++) {
            Aggregator<String> usage = Aggregator.builder().retainDrained().build();
            PostgresStore<String> store = PostgresStore.builder(database.dataSource, "t", KeyCodec.strings())
                    .createTable()
                    .open(usage);
            usage.merge(store.snapshot());
            usage.drain();
            try (Flusher<String, Summary> flusher =
                    Flusher.builder(usage, store).start()) {
                usage.increment("a");
                flusher.flush();
            }
            assertThat(List.of(usage.get("a").count(), store.get("a").count())).containsOnly((long) run);
        }
    }

    @Test
    void thePercentileStaysWithinTheValuesOfItsOwnHour() throws Exception {
        TestDatabase database = TestDatabase.plain();
        TimeSeriesAggregator<String> latency =
                Aggregator.builder().quantiles().buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        List<Double> constants = List.of(1.0, 1.015, -1.0, 0.0);
        for (int i = 0; i < 4_000; i++) {
            latency.at(Instant.EPOCH.plusSeconds(3_600L * (i / 1_000) + i % 1_000))
                    .offer("/checkout", constants.get(i / 1_000));
        }
        PostgresStore.builder(database.dataSource, "latency", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(latency)
                .write(Batch.of(latency.drain()));

        assertThat(database.rows(queries().get(1))).map(ManualTest::lastNumber).isEqualTo(constants);
    }

    @Test
    void aSumRoundedAsAdvisedIsThatOfTheDecimalsAsWritten() throws Exception {
        TestDatabase database = TestDatabase.plain();
        Aggregator<String> costs = Aggregator.builder().build();
        List.of(0.015, 0.015, 0.015).forEach(cost -> costs.offer("a", cost));
        Batches.store(database.dataSource, "t").write(Batch.of(costs.drain()));

        assertThat(database.value(
                        "SELECT " + statementWith("postgres.md", "round(round(") + ", round(0.015 * 3, 2) FROM t"))
                .isEqualTo("0.05|0.05");
    }

    private static List<String> queries() throws IOException {
        return Pattern.compile("(?s)```sql\n(.*?)```")
                .matcher(Files.readString(Path.of("docs", "postgres.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
    }
}
