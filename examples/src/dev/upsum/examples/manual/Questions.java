package dev.upsum.examples.manual;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Frequent;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The code in docs/questions.md, and the regrouping in docs/time.md. */
final class Questions {
    record Visit(String country, String device) {}

    private Questions() {}

    static List<Frequent<String>> heavyHitters(ZoneId zone) {
        CustomTimeSeries<String, String, List<Frequent<String>>> pages =
                Aggregator.builder().buildTimeSeries(TimeBuckets.hours(zone), Aggregates.mostFrequent(10_000));
        pages.offer("PT", "/pricing");
        List<Frequent<String>> inPortugal = pages.trailing("PT", Duration.ofHours(24)); // most frequent first
        return inPortugal;
    }

    static List<Map.Entry<String, Summary>> leaderboard(Aggregator<String> points) {
        List<Map.Entry<String, Summary>> best = points.top(100, Summary::sum);
        return best;
    }

    static Snapshot<Visit, Summary> slice(TimeSeriesAggregator<Visit> visits, Instant from, Instant to) {
        Predicate<Visit> inPortugal = visit -> visit.country().equals("PT");
        Snapshot<Visit, Summary> portugal = visits.snapshot(from, to, inPortugal);
        Snapshot<Visit, Summary> phones =
                portugal.filter(visit -> visit.device().equals("phone"));
        return phones;
    }

    static List<Object> subtotals(TimeSeriesAggregator<Visit> visits, Instant from, Instant to) {
        Snapshot<Visit, Summary> cells = visits.snapshot(from, to);
        Snapshot<String, Summary> byCountry = cells.rollUp(Visit::country);
        Snapshot<String, Summary> byDevice = cells.rollUp(Visit::device);
        Summary everyone = cells.total();
        return List.of(byCountry, byDevice, everyone);
    }

    static List<Object> serviceLevel(TimeSeriesAggregator<String> latency) {
        Summary hour = latency.trailing("/checkout", Duration.ofHours(1));
        double inTime = (double) hour.countAtMost(300) / hour.count();
        long[] histogram = hour.histogram(100, 300, 1000); // up to 100, to 300, to 1,000, and above
        double perSecond = latency.ratePerSecond("/checkout", Duration.ofMinutes(1));
        return List.of(inTime, histogram, perSecond);
    }

    static Snapshot<Bucket<String>, Summary> days(TimeSeriesAggregator<String> hourly, ZoneId zone) {
        Snapshot<Bucket<String>, Summary> daily = TimeBuckets.days(zone).regroup(hourly.snapshot());
        return daily;
    }
}
