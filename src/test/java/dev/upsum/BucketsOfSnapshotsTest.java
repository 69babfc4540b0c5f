package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which series a snapshot of time buckets may join. */
class BucketsOfSnapshotsTest {
    private static final Instant MIDNIGHT = Instant.parse("2025-06-02T00:00:00Z");
    private static final TimeBuckets MINUTES = TimeBuckets.of(Duration.ofMinutes(1));
    private static final TimeBuckets DAYS = TimeBuckets.days(ZoneOffset.UTC);
    private static final SnapshotCodec<Bucket<String>, Summary> CODEC =
            SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));

    private static TimeSeriesAggregator<String> oneEventIn(TimeBuckets buckets) {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(buckets);
        series.at(MIDNIGHT).increment("a");
        return series;
    }

    private static Snapshot<Bucket<String>, Summary> regrouped(TimeBuckets buckets) {
        return oneEventIn(buckets).drain().rollUp(bucket -> new Bucket<>("all", bucket.start()));
    }

    @Test
    void regroupedDaysDoNotMergeIntoMinutesHoweverTheyTravel() {
        Snapshot<Bucket<String>, Summary> days = regrouped(DAYS);
        TimeSeriesAggregator<String> minutes = oneEventIn(MINUTES);

        for (Snapshot<Bucket<String>, Summary> travelled : List.of(
                days,
                days.rollUp(bucket -> bucket),
                CODEC.fromBytes(CODEC.toBytes(days)),
                days.partition(1, KeyCodec.bucketed(KeyCodec.strings())).get(0),
                days.combine(regrouped(MINUTES)),
                regrouped(MINUTES).combine(days),
                days.combine(minutes.snapshot()),
                minutes.snapshot().combine(days),
                Snapshot.of(days.asMap(), days.overflow()).combine(days))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> minutes.merge(travelled))
                    .withMessageContaining("finer");
        }
        assertThat(minutes.snapshot()).isEqualTo(oneEventIn(MINUTES).snapshot());
    }

    @Test
    void aRollUpMergesIntoBucketsThatAreAsLongOrLonger() {
        for (TimeBuckets target : List.of(
                DAYS,
                TimeBuckets.of(Duration.ofDays(1)),
                TimeBuckets.days(ZoneId.of("Asia/Tokyo")),
                TimeBuckets.weeks(ZoneOffset.UTC),
                TimeBuckets.months(ZoneOffset.UTC))) {
            TimeSeriesAggregator<String> series = oneEventIn(target);
            Snapshot<Bucket<String>, Summary> rolledUp = oneEventIn(DAYS)
                    .drain()
                    .rollUp(bucket -> new Bucket<>(bucket.key(), target.startOf(bucket.start())));

            series.merge(CODEC.fromBytes(CODEC.toBytes(rolledUp)));
            series.merge(series.drain().combine(rolledUp));

            assertThat(series.snapshot()
                            .asMap()
                            .get(new Bucket<>("a", target.startOf(MIDNIGHT)))
                            .count())
                    .isEqualTo(3);
            assertThat(SummaryParts.timeBuckets(rolledUp)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {60, -60})
    void aRollUpToTimesInsideItsBucketsKnowsFinerOnes(long secondsAKey) {
        TimeSeriesAggregator<Integer> byMinuteOfDay = Aggregator.builder().buildTimeSeries(DAYS);
        List.of(0, 780).forEach(byMinuteOfDay.at(MIDNIGHT)::increment);
        TimeSeriesAggregator<String> minutes = Aggregator.builder().buildTimeSeries(MINUTES);
        Snapshot<Bucket<String>, Summary> finer = byMinuteOfDay
                .drain()
                .rollUp(day -> new Bucket<>("a", day.start().plusSeconds(secondsAKey * day.key())));

        minutes.merge(CODEC.fromBytes(CODEC.toBytes(finer)));

        assertThat(minutes.snapshot().asMap())
                .containsOnlyKeys(
                        new Bucket<>("a", MIDNIGHT), new Bucket<>("a", MIDNIGHT.plusSeconds(secondsAKey * 780)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SummaryParts.requireTimeBuckets(finer, DAYS))
                .withMessageContaining("no bucket");
    }

    @ParameterizedTest
    @ValueSource(longs = {7, -7})
    void oneToOtherWholeBucketsDoesNot(long days) {
        Snapshot<Bucket<String>, Summary> moved = oneEventIn(DAYS)
                .drain()
                .rollUp(day -> new Bucket<>("a", day.start().plus(Duration.ofDays(days))));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> oneEventIn(MINUTES).merge(moved))
                .withMessageContainingAll("finer", "Snapshot.of");
    }

    @ParameterizedTest
    @CsvSource({"-9, true", "4, true", "24, false", "-48, false"})
    void aSecondRollUpIsJudgedAsAFirst(long hours, boolean merges) {
        for (Snapshot<Bucket<String>, Summary> days : List.of(oneEventIn(DAYS).drain(), regrouped(DAYS))) {
            Instant time = MIDNIGHT.plus(Duration.ofHours(hours));
            Snapshot<Bucket<String>, Summary> moved = days.rollUp(day -> new Bucket<>("b", time));
            TimeSeriesAggregator<String> minutes = Aggregator.builder().buildTimeSeries(MINUTES);

            if (merges) {
                minutes.merge(moved);
                assertThat(minutes.snapshot().asMap()).containsOnlyKeys(new Bucket<>("b", time));
            } else {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> minutes.merge(moved))
                        .withMessageContaining("finer");
            }
        }
    }

    @Test
    void aRollUpMayGiveAnyInstant() {
        for (Instant time : List.of(Instant.MIN, Instant.MAX)) {
            assertThat(oneEventIn(DAYS)
                            .drain()
                            .rollUp(day -> new Bucket<>("a", time))
                            .asMap())
                    .containsOnlyKeys(new Bucket<>("a", time));
        }
    }

    @Test
    void keysThatHaveLostTheirTimesMayBeGivenAny() {
        TimeSeriesAggregator<String> minutes = oneEventIn(MINUTES);

        minutes.merge(regrouped(DAYS).rollUp(Bucket::key).rollUp(key -> new Bucket<>(key, MIDNIGHT)));

        assertThat(minutes.get("all").count()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({
        "Europe/Kiev, Europe/Kyiv",
        "Asia/Kolkata, Asia/Calcutta",
        "US/Eastern, America/New_York",
        "UTC, Etc/UTC"
    })
    void twoNamesOfOneZoneAreTheSameBuckets(ZoneId one, ZoneId other) {
        for (Function<ZoneId, TimeBuckets> unit : List.<Function<ZoneId, TimeBuckets>>of(
                TimeBuckets::hours, TimeBuckets::days, TimeBuckets::weeks, TimeBuckets::months)) {
            TimeSeriesAggregator<String> series = oneEventIn(unit.apply(other));
            Snapshot<Bucket<String>, Summary> stored =
                    CODEC.fromBytes(CODEC.toBytes(oneEventIn(unit.apply(one)).drain()));

            series.merge(stored);

            assertThat(stored.combine(series.drain()).asMap().values())
                    .extracting(Summary::count)
                    .containsExactly(3L);
            assertThat(unit.apply(one)).isEqualTo(unit.apply(other)).hasSameHashCodeAs(unit.apply(other));
        }
    }

    @Test
    void zonesThatAgreeOnlyTodayAreNot() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> oneEventIn(TimeBuckets.days(ZoneId.of("Europe/Kyiv")))
                        .merge(oneEventIn(TimeBuckets.days(ZoneId.of("Europe/Athens")))
                                .drain()));
    }

    @Test
    void regroupedDaysAndMinutesCombineOnTheirWayToDays() {
        TimeSeriesAggregator<String> days = oneEventIn(DAYS);

        days.merge(regrouped(DAYS)
                .combine(oneEventIn(MINUTES).drain())
                .rollUp(bucket -> new Bucket<>("a", DAYS.startOf(bucket.start()))));

        assertThat(days.get("a").count()).isEqualTo(3);
    }

    @Test
    void daysCombinedWithARollUpAreKnownAsDaysOnlyIfEveryStartIsADays() {
        Snapshot<Bucket<String>, Summary> days = oneEventIn(DAYS).drain();
        Snapshot<Bucket<String>, Summary> mixed =
                days.combine(regrouped(MINUTES).rollUp(bucket -> new Bucket<>("a", MIDNIGHT.plusSeconds(60))));

        assertThat(SummaryParts.timeBuckets(days.combine(regrouped(MINUTES)))).contains("Days in Z");
        assertThatIllegalArgumentException().isThrownBy(() -> SummaryParts.requireTimeBuckets(mixed, DAYS));
    }
}
