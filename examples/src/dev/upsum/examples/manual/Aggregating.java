package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.LongAggregator;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.WhenFull;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;

/** The code of the README, and of the pages on aggregating and on time. */
public final class Aggregating {
    private Aggregating() {}

    public static List<Object> firstUse() {
        Aggregator<String> latency = Aggregator.builder().quantiles().build();
        latency.offer("/checkout", 42); // from any thread
        double p99 = latency.get("/checkout").quantile(0.99);
        Snapshot<String, Summary> delta = latency.drain(); // each event is in exactly one drain
        return List.of(p99, delta);
    }

    public static List<Object> options(long visitorId) {
        Aggregator<String> orders = Aggregator.builder()
                .variance()
                .distinct(Distinct.longIds())
                .maxKeys(100_000, WhenFull.FOLD)
                .build();
        orders.offerWithId("Lisbon", 19.90, visitorId);

        Summary lisbon = orders.get("Lisbon");
        List<Map.Entry<String, Summary>> best = orders.top(10, Summary::sum);
        return List.of(lisbon, best);
    }

    public static Summary batches(long[] accounts, double[] amounts) {
        LongAggregator byAccount = Aggregator.builder().buildForLongKeys();
        byAccount.offerAll(accounts, amounts, 0, accounts.length);
        return byAccount.snapshot().total();
    }

    public static List<Object> ranges(Instant startedAt, Instant from, Instant to) {
        TimeSeriesAggregator<String> latency = Aggregator.builder()
                .quantiles()
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofDays(2)));
        latency.offer("search", 12); // now, by the clock
        latency.at(startedAt).offer("search", 30); // at its own time, in any order

        Summary range = latency.get("search", from, to);
        Summary lastHour = latency.trailing("search", Duration.ofHours(1));
        NavigableMap<Instant, Summary> chart = latency.series("search", from, to, Duration.ofMinutes(15));
        List<Map.Entry<String, Summary>> slowest = latency.snapshot(from, to).top(10, s -> s.quantile(0.99));
        return List.of(range, lastHour, chart, slowest);
    }

    public static NavigableMap<Instant, Summary> visitors(String visitor, Instant from, Instant to) {
        ZoneId zone = ZoneId.of("Europe/Lisbon");
        TimeSeriesAggregator<String> visits =
                Aggregator.builder().distinct(Distinct.textIds()).buildTimeSeries(TimeBuckets.days(zone));
        visits.offerWithId("/pricing", 1, visitor);
        NavigableMap<Instant, Summary> weekly = visits.series("/pricing", from, to, TimeBuckets.weeks(zone));
        return weekly;
    }
}
