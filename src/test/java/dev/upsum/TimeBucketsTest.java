package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where buckets begin and end. */
class TimeBucketsTest {
    private static final ZoneId CHICAGO = ZoneId.of("America/Chicago");

    @Test
    void theDayThatClocksGoBackHasTwentyFiveFullHours() {
        Instant from = LocalDate.of(2022, 11, 6).atStartOfDay(CHICAGO).toInstant();
        Instant to = LocalDate.of(2022, 11, 7).atStartOfDay(CHICAGO).toInstant();
        assertThat(countsOfAnEventAMinute(TimeBuckets.hours(CHICAGO), from, to).values())
                .hasSize(25)
                .containsOnly(60L);
        assertThat(countsOfAnEventAMinute(TimeBuckets.days(CHICAGO), from, to)).isEqualTo(Map.of(from, 1_500L));
    }

    private static NavigableMap<Instant, Long> countsOfAnEventAMinute(TimeBuckets buckets, Instant from, Instant to) {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(buckets);
        for (Instant time = from; time.isBefore(to); time = time.plusSeconds(60)) {
            series.at(time).increment("a");
        }
        NavigableMap<Instant, Long> counts = new TreeMap<>();
        series.series("a", from, to).forEach((start, summary) -> counts.put(start, summary.count()));
        return counts;
    }

    @ParameterizedTest
    @CsvSource({
        "HOURS, Asia/Kolkata, 2024-01-01T10:15:00Z, 2024-01-01T09:30:00Z",
        "HOURS, Asia/Kathmandu, 2024-01-01T10:15:00Z, 2024-01-01T10:15:00Z",
        "DAYS, America/Sao_Paulo, 2018-11-04T12:00:00Z, 2018-11-04T03:00:00Z",
        "DAYS, America/Sao_Paulo, 2018-11-04T02:59:59.999Z, 2018-11-03T03:00:00Z",
        "WEEKS, UTC, 2024-03-03T23:59:59Z, 2024-02-26T00:00:00Z",
        "MONTHS, Asia/Tokyo, 2024-02-29T15:00:00Z, 2024-02-29T15:00:00Z",
        "MONTHS, UTC, 1969-12-31T23:59:59.999999999Z, 1969-12-01T00:00:00Z"
    })
    void calendarBucketsStartAtTheirFirstLocalInstant(ChronoUnit unit, ZoneId zone, Instant time, Instant start) {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(calendar(unit, zone));
        series.at(time).increment("a");
        assertThat(series.drain().asMap()).containsOnlyKeys(new Bucket<>("a", start));
    }

    @ParameterizedTest
    @CsvSource({
        "America/Chicago, 2022",
        "America/Sao_Paulo, 2018",
        "America/Havana, 2020", // midnight happens twice
        "Australia/Lord_Howe, 2021", // clocks move by half an hour
        "Pacific/Apia, 2011", // a day is left out
        "Europe/London, 1968"
    })
    void aYearOfEventsFallsIntoBucketsAsTheirLocalTimesDo(ZoneId zone, int year) {
        assertGroups(ChronoUnit.HOURS, zone, year, t -> t.toLocalDate() + " " + t.getHour() + t.getOffset());
        assertGroups(ChronoUnit.DAYS, zone, year, ZonedDateTime::toLocalDate);
        assertGroups(ChronoUnit.WEEKS, zone, year, t -> t.toLocalDate().with(DayOfWeek.MONDAY));
        assertGroups(ChronoUnit.MONTHS, zone, year, t -> t.toLocalDate().withDayOfMonth(1));
    }

    private static void assertGroups(ChronoUnit unit, ZoneId zone, int year, Function<ZonedDateTime, Object> period) {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(calendar(unit, zone));
        Instant from = LocalDate.of(year, 1, 1).atStartOfDay(zone).toInstant();
        Instant to = from.plus(Duration.ofDays(370));
        Map<Object, Long> expected = new HashMap<>();
        for (Instant time = from; time.isBefore(to); time = time.plusSeconds(1_800)) {
            series.at(time).increment("a");
            expected.merge(period.apply(time.atZone(zone)), 1L, Long::sum);
        }
        Map<Object, Long> actual = new HashMap<>();
        series.drain().asMap().forEach((bucket, summary) -> {
            Object own = period.apply(bucket.start().atZone(zone));
            assertThat(period.apply(bucket.start().minusMillis(1).atZone(zone))).isNotEqualTo(own);
            actual.put(own, summary.count());
        });
        assertThat(actual).isEqualTo(expected);
    }

    private static TimeBuckets calendar(ChronoUnit unit, ZoneId zone) {
        return switch (unit) {
            case HOURS -> TimeBuckets.hours(zone);
            case DAYS -> TimeBuckets.days(zone);
            case WEEKS -> TimeBuckets.weeks(zone);
            default -> TimeBuckets.months(zone);
        };
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, -1_000_000, -60_000_000_000L})
    void anEventBeforeTheEpochIsInTheBucketThatEndsThere(long nanos) {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        series.at(Instant.EPOCH.plusNanos(nanos)).increment("a");
        assertThat(series.drain().asMap()).containsOnlyKeys(new Bucket<>("a", Instant.ofEpochSecond(-60)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"PT0S", "PT-1S", "PT0.0015S", "PT9000000H"})
    void aWidthThatIsNotPositiveWholeMillisecondsIsRefused(Duration width) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TimeBuckets.of(width))
                .withMessageContaining(width.toString());
    }

    @Test
    void aRetentionMustBePositive() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TimeBuckets.days(CHICAGO).retain(Duration.ZERO));
    }
}
