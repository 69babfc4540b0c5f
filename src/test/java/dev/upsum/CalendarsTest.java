package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CalendarsTest {
    private static final ZoneId KOLKATA = ZoneId.of("Asia/Kolkata");
    private static final ZoneId UTC = ZoneOffset.UTC;

    private static Snapshot<Bucket<String>, Summary> snapshotOf(TimeBuckets buckets, String... times) {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(buckets);
        IntStream.range(0, times.length)
                .forEach(i -> series.at(Instant.parse(times[i])).offer("a", (long) Math.pow(10, i)));
        return series.drain();
    }

    private static String sums(Snapshot<Bucket<String>, Summary> snapshot) {
        Map<Instant, Long> sums = new TreeMap<>();
        snapshot.asMap().forEach((bucket, summary) -> sums.put(bucket.start(), summary.sumAsLong()));
        return sums.toString();
    }

    @Test
    void sundayWeeksSplitAWeekend() {
        assertThat(sums(snapshotOf(
                        TimeBuckets.weeks(UTC, DayOfWeek.SUNDAY),
                        "2025-03-01T12:00:00Z",
                        "2025-03-02T00:00:00Z",
                        "2025-03-03T12:00:00Z")))
                .isEqualTo("{2025-02-23T00:00:00Z=1, 2025-03-02T00:00:00Z=110}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTC", "America/Sao_Paulo", "Australia/Lord_Howe"})
    void eachDayIsInTheWeekAndTheMonthThatAWalkThroughTheCalendarFinds(String name) {
        ZoneId zone = ZoneId.of(name);
        for (DayOfWeek first : DayOfWeek.values()) {
            assertStartsWhere(TimeBuckets.weeks(zone, first), zone, date -> date.getDayOfWeek() == first);
        }
        for (int first : new int[] {1, 4, 15, 28, 29, 30, 31}) {
            assertStartsWhere(
                    TimeBuckets.months(zone, first),
                    zone,
                    date -> date.getDayOfMonth() == first
                            || (date.getDayOfMonth() < first && date.plusDays(1).getDayOfMonth() == 1));
        }
    }

    private static void assertStartsWhere(TimeBuckets buckets, ZoneId zone, Predicate<LocalDate> isFirst) {
        List<Instant> starts = LocalDate.of(2015, 12, 1)
                .datesUntil(LocalDate.of(2019, 4, 1))
                .filter(isFirst)
                .map(date -> date.atStartOfDay(zone).toInstant())
                .toList();
        for (int i = 1; i < starts.size(); i++) {
            for (Instant time = starts.get(i).minusMillis(1);
                    !time.isBefore(starts.get(i - 1));
                    time = time.minus(Duration.ofHours(23))) {
                assertThat(List.of(buckets.startOf(time), buckets.endOf(time))).isEqualTo(starts.subList(i - 1, i + 1));
            }
            assertThat(buckets.startOf(starts.get(i))).isEqualTo(starts.get(i));
        }
    }

    @Test
    void theFirstDayIsPartOfTheStoredSettings() {
        assertThat(TimeBuckets.weeks(UTC, DayOfWeek.MONDAY))
                .isEqualTo(TimeBuckets.weeks(UTC))
                .hasToString("Weeks in Z");
        assertThat(TimeBuckets.months(UTC, 1))
                .isEqualTo(TimeBuckets.months(UTC))
                .hasToString("Months in Z");
        assertThat(SummaryParts.parseTimeBuckets("Weeks from SUNDAY in Z"))
                .contains(TimeBuckets.weeks(UTC, DayOfWeek.SUNDAY));
        assertThat(SummaryParts.parseTimeBuckets("Months from day 31 in Asia/Calcutta"))
                .contains(TimeBuckets.months(KOLKATA, 31));
        // In February both start on the 28th.
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregator.builder()
                        .<String>buildTimeSeries(TimeBuckets.months(UTC, 30))
                        .merge(snapshotOf(TimeBuckets.months(UTC, 31), "2025-03-01T00:00:00Z")))
                .withMessageContainingAll("day 30", "day 31");
        IntStream.of(0, 32)
                .forEach(day -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> TimeBuckets.months(UTC, day))
                        .withMessageContaining("was " + day));
    }

    @Test
    void regroupRefusesAnHourThatStraddlesMidnightAndTakesOneThatDoesNot() {
        String tenPastMidnight = "2025-01-01T18:40:00Z";
        TimeBuckets days = TimeBuckets.days(KOLKATA);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> days.regroup(snapshotOf(TimeBuckets.hours(UTC), tenPastMidnight)))
                .withMessageContainingAll(
                        "Hours in Z",
                        "Days in Asia/Kolkata",
                        "2025-01-01T18:00:00Z",
                        "straddles",
                        "2025-01-01T18:30:00Z");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TimeBuckets.hours(KOLKATA).regroup(snapshotOf(days, tenPastMidnight)))
                .withMessageContaining("straddles");
        assertThat(sums(days.regroup(snapshotOf(
                        TimeBuckets.hours(KOLKATA), tenPastMidnight, "2025-01-02T18:29:59Z", "2025-01-01T18:29:59Z"))))
                .isEqualTo("{2024-12-31T18:30:00Z=100, 2025-01-01T18:30:00Z=11}");
    }

    @Test
    void aRegroupedSnapshotKnowsItsBucketsAndARolledUpOneDoesNot() {
        Snapshot<Bucket<String>, Summary> hourly =
                snapshotOf(TimeBuckets.hours(UTC), "2025-01-01T01:00:00Z", "2025-01-01T02:00:00Z");
        SnapshotCodec<Bucket<String>, Summary> codec = SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));
        Snapshot<Bucket<String>, Summary> daily =
                codec.fromBytes(codec.toBytes(TimeBuckets.days(UTC).regroup(hourly)));
        Snapshot<Bucket<String>, Summary> stored =
                Snapshot.ofStates(hourly.states().entrySet(), hourly.overflowState(), TimeBuckets.hours(UTC));
        TimeBuckets months = TimeBuckets.months(UTC);

        assertThat(sums(months.regroup(daily))).isEqualTo("{2025-01-01T00:00:00Z=11}");
        assertThat(sums(months.regroup(stored.combine(stored)))).isEqualTo("{2025-01-01T00:00:00Z=22}");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregator.builder()
                        .<String>buildTimeSeries(TimeBuckets.hours(UTC))
                        .merge(daily))
                .withMessageContaining("finer");
        Snapshot<Bucket<String>, Summary> unknown = Snapshot.of(hourly.asMap(), hourly.overflow());
        for (Snapshot<Bucket<String>, Summary> refused : List.of(
                hourly.<Bucket<String>>rollUp(key -> key),
                stored.<Bucket<String>>rollUp(key -> key),
                unknown,
                daily.combine(unknown))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> months.regroup(refused))
                    .withMessageContaining("does not know its buckets");
        }
    }

    @Test
    void aStoredBucketDoesNotJoinOneThatStartsWithItAndEndsSooner() {
        TimeBuckets fromThe30th = TimeBuckets.months(UTC, 30);
        TimeBuckets fromThe31st = TimeBuckets.months(UTC, 31);
        // Both start on April 30th.
        Snapshot<Bucket<String>, Summary> live = snapshotOf(fromThe31st, "2025-05-30T12:00:00Z");
        Snapshot<Bucket<String>, Summary> stored =
                Snapshot.ofStates(live.states().entrySet(), live.overflowState(), fromThe31st);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregator.builder()
                        .<String>buildTimeSeries(fromThe30th)
                        .merge(stored))
                .withMessageContaining("straddles");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SummaryParts.requireTimeBuckets(stored, fromThe30th))
                .withMessageContaining("straddles");
        assertThat(SummaryParts.timeBuckets(stored.combine(snapshotOf(fromThe30th, "2025-05-01T00:00:00Z"))))
                .isEmpty();
        assertThat(sums(fromThe31st.regroup(stored.combine(live)))).isEqualTo("{2025-04-30T00:00:00Z=2}");
    }

    @Test
    void regroupCombinesOldestFirstAndKeepsTheOverflow() {
        CustomTimeSeries<String, String, List<String>> lists = Aggregator.builder()
                .maxKeys(1, WhenFull.FOLD)
                .buildTimeSeries(TimeBuckets.hours(UTC), Aggregates.list(9));
        lists.offer("a", "later", Instant.ofEpochSecond(3600));
        lists.offer("b", "folded", Instant.EPOCH);
        Snapshot<Bucket<String>, List<String>> later = lists.drain();
        lists.offer("a", "earlier", Instant.EPOCH);

        Snapshot<Bucket<String>, List<String>> daily = TimeBuckets.days(UTC).regroup(later.combine(lists.drain()));

        assertThat(daily.asMap()).isEqualTo(Map.of(new Bucket<>("a", Instant.EPOCH), List.of("earlier", "later")));
        assertThat(daily.overflow()).containsExactly("folded");
    }
}
