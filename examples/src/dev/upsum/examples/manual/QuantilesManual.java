package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;

/** The code of docs/quantiles.md. */
public final class QuantilesManual {
    private QuantilesManual() {}

    public static void main(String[] args) {
        sketch();
        exact();
    }

    private static void sketch() {
        Aggregator<String> latency = Aggregator.builder().quantiles().build();
        for (int millis = 1; millis <= 1000; millis++) {
            latency.offer("/checkout", millis);
        }
        double p99 = latency.get("/checkout").quantile(0.99); // within 1% of 990

        System.out.println(p99);
    }

    private static void exact() {
        TimeSeriesAggregator<String> latency = Aggregator.builder()
                .exactQuantiles(25_000_000)
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofDays(2)));
        latency.offer("checkout", 12.5);

        Instant to = Instant.now().plusSeconds(1);
        Summary day = latency.get("checkout", to.minus(Duration.ofDays(1)), to);
        double[] tail = day.quantiles(0.9, 0.95, 0.99, 0.9999);
        double median = day.interpolatedQuantile(0.5);

        System.out.println(Arrays.toString(tail) + " " + median);
    }
}
