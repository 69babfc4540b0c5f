package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.examples.UsageMetering;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What docs/postgres.md tells people to run. */
class ManualTest {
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

        List<String> answers = Pattern.compile("(?s)```sql\n(.*?)```")
                .matcher(Files.readString(Path.of("docs", "postgres.md")))
                .results()
                .map(block -> database.value(block.group(1).replace("hll_", "ext.hll_")))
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
    void theMeteringExampleFindsItsBillExact() {
        TestDatabase.cluster(); // skips where PostgreSQL is missing

        assertThatNoException().isThrownBy(() -> UsageMetering.main(new String[0]));
    }
}
