package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.Journal;
import dev.upsum.Summary;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Flusher;
import dev.upsum.micrometer.HealthMetrics;
import dev.upsum.micrometer.TopKeyMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;

/** The code of docs/micrometer.md. */
final class MicrometerPage {
    private MicrometerPage() {}

    static void health(
            MeterRegistry registry, Aggregator<String> latency, Flusher<String, Summary> flusher, Journal journal) {
        HealthMetrics.ofAggregator("latency", latency::stats).bindTo(registry);
        HealthMetrics.ofFlusher("latency", flusher).bindTo(registry);
        HealthMetrics.ofJournal("latency", journal).bindTo(registry);
    }

    static void topKeys(MeterRegistry registry, Aggregator<String> latency) {
        TopKeyMetrics slowest = TopKeyMetrics.builder("latency", latency::snapshot)
                .top(20, summary -> summary.quantile(0.99))
                .quantiles(0.5, 0.99)
                .refreshEvery(Duration.ofSeconds(15))
                .build();
        slowest.bindTo(registry);
    }

    static void forPromtool(MeterRegistry registry, Aggregator<String> latency) {
        TopKeyMetrics.builder("latency", latency::snapshot)
                .prometheusNames()
                .refreshEvery(Duration.ofSeconds(15))
                .build()
                .bindTo(registry);
    }

    static void recentTopKeys(MeterRegistry registry, TimeSeriesAggregator<String> byMinute) {
        TopKeyMetrics busiest = TopKeyMetrics.builder(
                        "recent", () -> byMinute.snapshot(Instant.now().minus(Duration.ofMinutes(5)), Instant.MAX))
                .refreshEvery(Duration.ofSeconds(15))
                .build();
        busiest.bindTo(registry);
    }
}
