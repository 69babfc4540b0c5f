package dev.upsum.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.WhenFull;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HealthMetricsTest {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    @Test
    void anAggregatorsKeysAndLossesAreScrapedEvenAfterTheBinderIsCollected() {
        Aggregator<String> orders =
                Aggregator.builder().maxKeys(2, WhenFull.FOLD).skipNonFinite().build();
        HealthMetrics.ofAggregator("orders \"EU\"\n", orders::stats).bindTo(registry);
        for (String key : new String[] {"a", "b", "c", "d", "e"}) {
            orders.increment(key);
        }
        orders.offer("a", Double.NaN);
        System.gc();

        Map<String, Double> health = new Scrape(registry).named("orders \"EU\"\n");

        assertThat(health)
                .hasSize(7)
                .containsEntry("upsum_aggregator_corrections_total", 0.0)
                .containsEntry("upsum_aggregator_keys", 2.0)
                .containsEntry("upsum_aggregator_hot_keys", 0.0)
                .containsEntry("upsum_aggregator_folded_total", 3.0)
                .containsEntry("upsum_aggregator_skipped_total", 1.0)
                .containsEntry("upsum_aggregator_expired_total", 0.0);
        assertThat(health.get("upsum_aggregator_memory_bytes")).isPositive();
    }

    @Test
    void aggregatorsOfDifferentKindsShareARegistryAndLeaveItWhenClosed() {
        TimeSeriesAggregator<String> series = Aggregator.builder()
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofHours(1)));
        series.at(Instant.EPOCH).increment("too late");
        HealthMetrics seriesHealth = HealthMetrics.ofAggregator("series", series::stats);
        seriesHealth.bindTo(registry);
        HealthMetrics.ofAggregator("longs", Aggregator.builder().buildForLongKeys()::stats)
                .bindTo(registry);

        assertThat(new Scrape(registry).by("name", "upsum_aggregator_expired_total"))
                .isEqualTo(Map.of("series", 1.0, "longs", 0.0));

        seriesHealth.close();
        assertThat(new Scrape(registry).named("series")).isEmpty();
        assertThat(new Scrape(registry).named("longs")).hasSize(7);
    }

    @Test
    void aJournalShowsItsSizeItsLastSyncAndWhatItRecovered(@TempDir Path directory) throws IOException {
        SnapshotCodec<String, Summary> codec = SnapshotCodec.of(KeyCodec.strings());
        Aggregator<String> before = Aggregator.builder().build();
        Journal first = Journal.open(before, directory, codec);
        List.of("a", "b", "a").forEach(before::increment);
        first.close();

        try (Journal journal = Journal.open(Aggregator.builder().<String>build(), directory, codec)) {
            HealthMetrics.ofJournal("orders", journal).bindTo(registry);
            Instant beforeSync = Instant.now();
            journal.sync();
            Map<String, Double> meters = new Scrape(registry).named("orders");

            assertThat(meters)
                    .hasSize(8)
                    .containsEntry("upsum_journal_disk_bytes", (double)
                            journal.health().bytesOnDisk())
                    .containsEntry("upsum_journal_failing", 0.0)
                    .containsEntry("upsum_journal_recovered_from_crash", 0.0)
                    .containsEntry("upsum_journal_recovered_keys", 2.0)
                    .containsEntry("upsum_journal_recovered_events", 3.0)
                    .containsEntry("upsum_journal_recovered_batches", 0.0)
                    .containsKey("upsum_journal_recovery_time_seconds");
            assertThat(meters.get("upsum_journal_last_sync_age_seconds"))
                    .isBetween(0.0, Duration.between(beforeSync, Instant.now()).toNanos() / 1e9);
        }
    }

    @Test
    void anOutageShowsAsAPendingBatchAndAGrowingAgeUntilTheSinkRecovers() {
        Aggregator<String> orders = Aggregator.builder().build();
        AtomicBoolean down = new AtomicBoolean(true);
        Sink<String, Summary> sink = batch -> {
            if (down.get()) {
                throw new IOException("the sink is down");
            }
        };
        try (Flusher<String, Summary> flusher = Flusher.builder(orders, sink)
                .every(Duration.ofHours(1))
                .backoff(Duration.ofMillis(10), Duration.ofMillis(10))
                .start()) {
            HealthMetrics.ofFlusher("orders", flusher).bindTo(registry);
            orders.increment("a");
            orders.increment("b");

            assertThatThrownBy(() -> flusher.flush(Duration.ofMillis(200))).isInstanceOf(FlushException.class);
            Map<String, Double> outage = new Scrape(registry).named("orders");
            down.set(false);
            Instant beforeRecovery = Instant.now();
            flusher.flush();
            Map<String, Double> recovered = new Scrape(registry).named("orders");
            double secondsSinceRecovery =
                    Duration.between(beforeRecovery, Instant.now()).toNanos() / 1e9;

            assertThat(outage)
                    .containsEntry("upsum_flusher_pending_batches", 1.0)
                    .containsEntry("upsum_flusher_pending_keys", 2.0)
                    .containsEntry("upsum_flusher_delivered_batches_total", 0.0);
            assertThat(outage.get("upsum_flusher_consecutive_failures")).isPositive();
            assertThat(outage.get("upsum_flusher_last_success_age_seconds")).isPositive();
            assertThat(recovered)
                    .containsEntry("upsum_flusher_pending_batches", 0.0)
                    .containsEntry("upsum_flusher_pending_keys", 0.0)
                    .containsEntry("upsum_flusher_consecutive_failures", 0.0)
                    .containsEntry("upsum_flusher_delivered_batches_total", 1.0);
            assertThat(recovered.get("upsum_flusher_failures_total")).isPositive();
            assertThat(recovered.get("upsum_flusher_last_success_age_seconds")).isBetween(0.0, secondsSinceRecovery);
        }
    }

    @Test
    void theRowsThatAStoreSetsAsideAreCounted() {
        Aggregator<String> counts = Aggregator.builder().build();
        Sink<String, Summary> store = new Sink<>() {
            @Override
            public void write(Batch<String, Summary> batch) {
                batch.noteSetAside(this, batch.snapshot().size());
            }
        };
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        try (Flusher<String, Summary> flusher = Flusher.builder(counts, store).start()) {
            HealthMetrics.ofFlusher("counts", flusher).bindTo(meters);
            List.of("a", "b").forEach(counts::increment);
            flusher.flush();

            assertThat(meters.get("upsum.flusher.set.aside.rows")
                            .functionCounter()
                            .count())
                    .isEqualTo(2);
        }
    }
}
