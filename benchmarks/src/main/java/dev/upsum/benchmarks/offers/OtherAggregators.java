package dev.upsum.benchmarks.offers;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Distinct;
import dev.upsum.LongAggregator;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;
import java.util.UUID;

/** Runs aggregators of other kinds until the JIT compiler has seen them all, as it would in a real service. */
final class OtherAggregators {
    private static final int EVENTS = 300_000;

    private record Pair(int a, int b) {}

    private OtherAggregators() {}

    static void exercise() {
        Aggregator<Pair> moments = Aggregator.builder().variance().last().build();
        Aggregator<UUID> visitors =
                Aggregator.builder().distinct(Distinct.longIds()).build();
        LongAggregator sketches = Aggregator.builder().quantiles().buildForLongKeys();
        LongAggregator fractions = Aggregator.builder().buildForLongKeys();
        TimeSeriesAggregator<String> series =
                Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofSeconds(1)));
        CustomAggregator<Integer, Integer, ?> custom =
                Aggregator.builder().buildCustom(Aggregates.<Integer>distinct(10));
        for (int i = 0; i < EVENTS; i++) {
            int key = i % 1_000;
            moments.offer(new Pair(key, 1), i);
            visitors.offerWithId(new UUID(key, 1), i, i);
            sketches.offer(key, i);
            fractions.offer(key, i / 3.0);
            series.offer(Integer.toString(key), i);
            custom.offer(key, i % 7);
        }
    }
}
