package dev.upsum;

import static dev.upsum.RefusalsTest.assertRefused;
import static dev.upsum.SettableClock.START;
import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TimeSeriesTest {
    private static final TimeBuckets MINUTES = TimeBuckets.of(Duration.ofMinutes(1));

    private final SettableClock clock = new SettableClock();

    private static Instant minute(int number) {
        return START.plusSeconds(60L * number);
    }

    @ParameterizedTest
    @EnumSource
    void aMaximumDoesNotOutliveItsBucket(StatisticSet statistics) {
        TimeSeriesAggregator<String> series = statistics.builder().clock(clock).buildTimeSeries(MINUTES);
        series.offer("a", 900);
        clock.set(minute(1));
        series.offer("a", 5);
        assertThat(series.series("a", minute(0), minute(3)))
                .containsOnlyKeys(minute(0), minute(1), minute(2))
                .extractingFromEntries(point -> point.getValue().max())
                .containsExactly(900.0, 5.0, Double.NaN);
        assertThat(series.trailing("a", Duration.ofMinutes(1)).max()).isEqualTo(5);
        clock.set(minute(2));
        assertThat(series.trailing("a", Duration.ofMinutes(1)).count()).isZero();
    }

    @Test
    void aRangeHoldsABucketWhenItHoldsItsStart() {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(MINUTES);
        series.at(START.plusSeconds(30)).increment("a");
        assertThat(series.get("a", START, START.plusNanos(1)).count()).isEqualTo(1);
        assertThat(series.get("a", START.plusNanos(1), minute(9)).count()).isZero();
        assertThat(series.get("a", minute(-9), START).count()).isZero();
        assertThat(series.get("a", START, START).count()).isZero();
    }

    @Test
    void withExactValuesARangeHoldsAnEventWhenItHoldsItsMillisecond() {
        TimeSeriesAggregator<String> series = StatisticSet.EXACT.builder().buildTimeSeries(MINUTES);
        Instant time = START.plusMillis(30_001);
        series.at(time).increment("a");
        assertThat(series.get("a", time, time.plusMillis(1)).count()).isEqualTo(1);
        assertThat(series.get("a", START, time).count()).isZero();
        assertThat(series.get("a", time.plusMillis(1), minute(1)).count()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "EXACT"})
    void anUnboundedRangeIsAnsweredButNotCharted(StatisticSet statistics) {
        for (TimeBuckets buckets : List.of(
                TimeBuckets.of(Duration.ofMillis(1)),
                TimeBuckets.hours(ZoneId.of("Europe/Paris")),
                TimeBuckets.months(ZoneId.of("America/Chicago")))) {
            TimeSeriesAggregator<String> series = statistics.builder().buildTimeSeries(buckets);
            series.at(Instant.parse("-50000-01-01T00:00:00Z")).offer("a", 1);
            series.at(START).offer("a", 2);
            series.at(Instant.parse("+50000-01-01T00:00:00Z")).offer("a", 4);
            assertThat(series.get("a", Instant.MIN, Instant.MAX).sumAsLong()).isEqualTo(7);
            assertThat(series.snapshot(Instant.MIN, Instant.MAX).total().sumAsLong())
                    .isEqualTo(7);
            assertThat(series.get("a", Instant.MAX, Instant.MAX).count()).isZero();
            assertThat(series.trailing("a", Duration.ofSeconds(Long.MAX_VALUE)).sumAsLong())
                    .isEqualTo(3);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> series.series("a", Instant.MIN, Instant.MAX))
                    .withMessageContainingAll("limit of 1000000", "coarser step");
        }
    }

    @Test
    void dailyVisitorsRollUpToWeeklyOnesWithoutCountingAnyTwice() {
        TimeSeriesAggregator<String> daily = StatisticSet.DISTINCT.builder().buildTimeSeries(TimeBuckets.days(UTC));
        Instant monday = Instant.parse("2024-03-04T00:00:00Z");
        for (int day = 0; day < 14; day++) {
            for (int visitor = day; visitor < day + 10; visitor++) {
                daily.at(monday.plus(Duration.ofDays(day))).offerWithId("site", 1, visitor);
            }
        }
        TimeBuckets weeks = TimeBuckets.weeks(UTC);
        Instant end = monday.plus(Duration.ofDays(14));
        Map<Instant, Summary> byStep = daily.series("site", monday, end, weeks);
        assertThat(byStep.values()).extracting(Summary::distinctCount).containsExactly(16L, 16L);

        TimeSeriesAggregator<String> weekly = StatisticSet.DISTINCT.builder().buildTimeSeries(weeks);
        weekly.merge(daily.drain().rollUp(bucket -> new Bucket<>(bucket.key(), weeks.startOf(bucket.start()))));
        assertThat(weekly.series("site", monday, end)).isEqualTo(byStep);
    }

    @Test
    void theCapCountsPairsOfKeyAndBucketAndOverflowKeepsItsTime() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().maxKeys(2, WhenFull.FOLD).buildTimeSeries(MINUTES);
        series.at(minute(0)).offer("a", 1);
        series.at(minute(1)).offer("a", 2);
        series.at(minute(1)).offer("b", 4);
        series.at(minute(2)).offer("a", 8);
        assertThat(series.stats()).returns(2L, AggregatorStats::keys).returns(2L, AggregatorStats::folded);
        assertThat(series.snapshot(minute(1), minute(2)).overflow().sumAsLong()).isEqualTo(4);

        TimeSeriesAggregator<String> copy = Aggregator.builder().buildTimeSeries(MINUTES);
        copy.merge(series.drain());
        assertThat(copy.snapshot(Instant.MIN, Instant.MAX).overflow().sumAsLong())
                .isEqualTo(12);
        assertThat(copy.drain().total().sumAsLong()).isEqualTo(15);
    }

    @Test
    void scatteredTimesCannotOutgrowTheCap() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().maxKeys(10, WhenFull.FOLD).buildTimeSeries(MINUTES);
        for (int i = 0; i < 20_000; i++) {
            series.at(minute(i)).increment("a");
        }
        long bytes = series.stats().bytes();
        for (int i = 20_000; i < 100_000; i++) {
            series.at(minute(i)).increment("a");
        }
        assertThat(series.stats().bytes()).isEqualTo(bytes);
        assertThat(series.drain().total().count()).isEqualTo(100_000);
    }

    @Test
    void aFullSeriesRejectsAKnownKeyInANewBucket() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().maxKeys(1, WhenFull.REJECT).buildTimeSeries(MINUTES);
        series.at(minute(0)).increment("a");
        assertRefused(series, () -> series.at(minute(1)).increment("a"), IllegalStateException.class, "maxKeys(1)");
    }

    @Test
    void badTimesAndRangesAreRefused() {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(MINUTES);
        series.at(START).increment("a");
        Map<String, ThrowingCallable> calls = Map.of(
                "swap",
                () -> series.get("a", minute(1), minute(0)),
                "end before",
                () -> series.snapshot(minute(1), minute(0)),
                "PT0S",
                () -> series.trailing("a", Duration.ZERO),
                "whole number of buckets",
                () -> series.series("a", minute(0), minute(9), Duration.ofSeconds(90)),
                Instant.MAX.toString(),
                () -> series.at(Instant.MAX).increment("a"),
                "NaN",
                () -> series.at(minute(5)).offer("a", Double.NaN));
        calls.forEach((named, call) -> assertRefused(series, call, IllegalArgumentException.class, named));
        assertRefused(series, () -> series.increment(null), NullPointerException.class, "key");
        assertRefused(series, () -> series.get(null, minute(7), minute(8)), NullPointerException.class, "key");
    }

    @Test
    void bucketsWithOtherBoundariesDoNotMerge() {
        TimeSeriesAggregator<String> hours = Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        TimeSeriesAggregator<String> minutes = Aggregator.builder().buildTimeSeries(MINUTES);
        hours.at(START).increment("a");
        minutes.at(minute(0)).increment("a");
        minutes.at(minute(1)).increment("a");
        assertRefused(minutes, () -> minutes.merge(hours.snapshot()), IllegalArgumentException.class, "PT1H", "PT1M");
        assertRefused(
                hours,
                () -> hours.merge(minutes.snapshot().rollUp(bucket -> bucket)),
                IllegalArgumentException.class,
                minute(1).toString());
        assertThatIllegalArgumentException().isThrownBy(() -> hours.snapshot().combine(minutes.snapshot()));
    }

    @ParameterizedTest
    @CsvSource({
        "America/New_York, 2025-03-07",
        "America/New_York, 2025-10-31",
        "America/Sao_Paulo, 2018-11-02",
        "Z, 2025-03-07",
        "America/Goose_Bay, 2005-10-28",
        "Australia/Lord_Howe, 2025-04-04",
        "Australia/Lord_Howe, 2025-10-03"
    })
    void aTrailingWindowOfWholeBucketsHoldsThatManyAcrossAClockChange(ZoneId zone, LocalDate beforeTheChange) {
        Instant start = beforeTheChange.atStartOfDay(zone).toInstant();
        Map.of(
                        TimeBuckets.hours(zone),
                        Duration.ofHours(1),
                        TimeBuckets.days(zone),
                        Duration.ofDays(1),
                        TimeBuckets.weeks(zone),
                        Duration.ofDays(7))
                .forEach((buckets, width) -> {
                    SettableClock clock = new SettableClock();
                    TimeSeriesAggregator<String> series =
                            Aggregator.builder().clock(clock).buildTimeSeries(buckets);
                    Set<Instant> begun = new HashSet<>();
                    for (int quarter = -96 * 60; quarter < 96 * 20; quarter++) {
                        clock.set(start.plus(Duration.ofMinutes(15L * quarter)));
                        if (begun.add(buckets.startOf(clock.instant()))) {
                            series.increment("a");
                        }
                        for (int n : quarter < 0 ? List.<Integer>of() : List.of(1, 2, 7)) {
                            assertThat(series.trailing("a", width.multipliedBy(n))
                                            .count())
                                    .as("%d of %s at %s", n, buckets, clock.instant())
                                    .isEqualTo(n);
                        }
                    }
                });
    }

    @Test
    void withExactQuantilesATrailingDayIsTwentyFourHours() {
        SettableClock clock = new SettableClock();
        clock.set(Instant.parse("2025-11-03T04:30:00Z"));
        TimeSeriesAggregator<String> series = Aggregator.builder()
                .clock(clock)
                .exactQuantiles(10)
                .buildTimeSeries(TimeBuckets.days(ZoneId.of("America/New_York")));
        series.at(clock.instant().minus(Duration.ofHours(24))).offer("a", 1);
        series.at(clock.instant().minus(Duration.ofHours(24)).plusMillis(1)).offer("a", 2);

        assertThat(series.trailing("a", Duration.ofDays(1)).sumAsLong()).isEqualTo(2);
    }
}
