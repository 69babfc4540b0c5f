package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchIllegalStateException;

import dev.upsum.internal.engine.EngineValidator;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a series does differently when it runs a user's functions. {@link MeasuresModelTest} has what it does alike. */
class CustomTimeSeriesTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final TimeBuckets MINUTES = TimeBuckets.of(MINUTE);

    private final SettableClock clock = new SettableClock();
    private final TextAggregate text = new TextAggregate();

    private static Instant minute(int number) {
        return SettableClock.START.plus(MINUTE.multipliedBy(number));
    }

    private CustomTimeSeries<String, String, String> series(AggregatorBuilder builder, TimeBuckets buckets) {
        return builder.clock(clock).buildTimeSeries(buckets, text);
    }

    @Test
    void bucketsCombineOldestFirstAndFollowTheirZone() {
        CustomTimeSeries<String, String, String> daily =
                series(Aggregator.builder(), TimeBuckets.days(ZoneId.of("America/New_York")));
        clock.set(Instant.parse("2025-03-10T04:30:00Z"));
        daily.offer("key", "c");
        daily.offer("key", "a", Instant.parse("2025-03-09T04:59:59Z"));
        daily.offer("key", "b", Instant.parse("2025-03-09T05:00:00Z"));

        assertThat(daily.get("key")).isEqualTo("abc");
        assertThat(daily.trailing("key", Duration.ofDays(2))).isEqualTo("bc");
        assertThat(daily.series("key", Instant.parse("2025-03-07T05:00:00Z"), clock.instant())
                        .values())
                .containsExactly("", "a", "b", "c");
    }

    @Test
    void aMergeThatOneBucketRefusesChangesNone() {
        CustomTimeSeries<String, String, String> from = series(Aggregator.builder(), MINUTES);
        CustomTimeSeries<String, String, String> into = series(Aggregator.builder(), MINUTES);
        IntStream.range(0, 3).forEach(i -> from.offer("key", "new" + i, minute(i)));
        into.offer("key", "old", minute(2));
        Snapshot<Bucket<String>, String> part = from.drain();
        text.hook = call -> {
            if (call.equals("combine old+new2")) {
                throw new IllegalStateException(call);
            }
        };

        assertThatIllegalStateException().isThrownBy(() -> into.merge(part));
        assertThat(into.get("key")).isEqualTo("old");
    }

    @Test
    void aMergeThatABucketsOverflowRefusesChangesNothing() {
        CustomTimeSeries<String, String, String> from = series(Aggregator.builder(), MINUTES);
        CustomTimeSeries<String, String, String> into =
                series(Aggregator.builder().maxKeys(1, WhenFull.FOLD), MINUTES);
        List.of("key", "folded").forEach(key -> into.offer(key, "old " + key));
        List.of("key", "folded").forEach(key -> from.offer(key, "new " + key));
        Snapshot<Bucket<String>, String> part = from.drain();
        text.hook = call -> {
            if (call.equals("combine old folded+new folded")) {
                throw new IllegalStateException(call);
            }
        };

        assertThatIllegalStateException().isThrownBy(() -> into.merge(part));
        assertThat(into.get("key")).isEqualTo("old key");
    }

    @Test
    void mergedKeysWithNoRoomFoldInTheirOwnBucketsAndLateOnesTakeNone() {
        CustomTimeSeries<String, String, String> from = series(Aggregator.builder(), MINUTES);
        CustomTimeSeries<String, String, String> into =
                series(Aggregator.builder().maxKeys(1, WhenFull.FOLD), MINUTES.retain(MINUTE));
        from.offer("late", "l", minute(-9));
        from.offer("kept", "k", minute(0));
        from.offer("x", "1", minute(1));
        from.offer("y", "1", minute(1));
        from.offer("x", "2", minute(2));

        into.merge(from.drain());

        assertThat(into.snapshot().asMap()).isEqualTo(Map.of(new Bucket<>("kept", minute(0)), "k"));
        assertThat(into.snapshot(minute(1), minute(2)).overflow()).isEqualTo("11");
        assertThat(into.drain().overflow()).isEqualTo("112");
        assertThat(List.of(into.stats().folded(), into.stats().expired())).containsExactly(3L, 1L);
        Inside.validate(into);
    }

    @Test
    void refusedValuesLeaveNoRowAndNoBucketBehind() {
        CustomTimeSeries<String, String, String> series = series(Aggregator.builder(), MINUTES);
        long quiet = series.stats().bytes();
        text.hook = call -> {
            throw new IllegalArgumentException(call);
        };
        IntStream.range(0, 1000)
                .forEach(
                        i -> assertThatIllegalArgumentException().isThrownBy(() -> series.offer("key", "", minute(i))));

        assertThat(EngineValidator.indexedKeys(Inside.engine(series))).isZero();
        assertThat(series.stats().bytes()).isEqualTo(quiet);
    }

    @Test
    void refusedValuesThatWouldHaveBeenFoldedLeaveNoBucketBehind() {
        CustomTimeSeries<String, String, String> series =
                series(Aggregator.builder().maxKeys(1, WhenFull.FOLD), MINUTES);
        series.offer("kept", "k");
        long quiet = series.stats().bytes();
        text.hook = call -> {
            throw new IllegalArgumentException(call);
        };
        IntStream.range(1, 1000)
                .forEach(
                        i -> assertThatIllegalArgumentException().isThrownBy(() -> series.offer("key", "", minute(i))));

        assertThat(series.stats().bytes()).isEqualTo(quiet);
    }

    static Stream<Aggregate<? super String, ?, ?>> limitedToFive() {
        return Stream.of(
                Aggregates.list(5, MeasureSet.STRINGS),
                Aggregates.distinct(5, MeasureSet.STRINGS),
                Aggregates.joining(",", 5),
                Aggregates.<String>allOf(Measure.of("text", Aggregates.joining(",", 5), (String value) -> value)),
                Aggregates.<String>allOf(Measure.of(
                        "inner",
                        Aggregates.<String>allOf(
                                Measure.summary("exact", Aggregator.builder().exactQuantiles(5), String::length)),
                        (String value) -> value)));
    }

    @ParameterizedTest
    @MethodSource("limitedToFive")
    <R> void aLimitHoldsForTheOverflowOfAllBucketsSoThatADrainCanBeStored(Aggregate<String, ?, R> aggregate) {
        CustomTimeSeries<String, String, R> series =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildTimeSeries(MINUTES, aggregate);
        CustomTimeSeries<String, String, R> other = Aggregator.builder().buildTimeSeries(MINUTES, aggregate);
        IntStream.range(0, 6).forEach(i -> series.offer("key", "value" + i, minute(i)));
        other.offer("key", "merged", minute(9));

        assertThatIllegalStateException()
                .isThrownBy(() -> series.offer("key", "sixth", minute(9)))
                .withMessageMatching(".*(overflow|exactQuantiles).*");
        assertThatIllegalStateException().isThrownBy(() -> series.merge(other.snapshot()));
        Snapshot<Bucket<String>, R> drained = series.drain();
        SnapshotCodec<Bucket<String>, R> codec = SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()), aggregate);
        assertThat(codec.fromBytes(codec.toBytes(drained))).isEqualTo(drained);
        assertThat(series.stats().folded()).isEqualTo(5);
    }

    @Test
    void aListThatARangeOverfillsLeavesTheOtherMeasuresReadable() {
        Measure<String, Long> chars = Measure.sumLong("chars", String::length);
        Measure<String, List<String>> list = Measure.of("list", Aggregates.list(2), (String value) -> value);
        CustomTimeSeries<String, String, Totals> series =
                Aggregator.builder().buildTimeSeries(MINUTES, Aggregates.allOf(chars, list));
        IntStream.range(0, 3).forEach(i -> series.offer("key", "v" + i, minute(i)));

        assertThat(series.get("key").get(chars)).isEqualTo(6);
        assertThatIllegalStateException()
                .isThrownBy(() -> series.get("key").get(list))
                .withMessageContainingAll("\"list\"", "range");
        assertThat(series.get("key", minute(1), minute(3)).get(list)).containsExactly("v1", "v2");
    }

    @Test
    void aSeriesWithNoEmptyPointNeedsNoEmptyResult() {
        CustomTimeSeries<String, String, String> series = series(Aggregator.builder(), MINUTES);
        series.offer("key", "a");
        text.hook = call -> assertThat(call.strip()).isNotEqualTo("finish");

        assertThat(series.series("key", minute(0), minute(1)).values()).containsExactly("a");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7})
    void aMergeIsWholeOrRefusedWheneverTheClockStepsBack(int readsBeforeTheStep) {
        AtomicInteger reads = new AtomicInteger();
        CustomTimeSeries<String, String, Totals> from =
                Aggregator.builder().buildTimeSeries(MINUTES, Aggregates.allOf());
        CustomTimeSeries<String, String, Totals> into = Aggregator.builder()
                .clock(() -> minute(reads.getAndIncrement() < readsBeforeTheStep ? 3 : 2))
                .maxKeys(1, WhenFull.REJECT)
                .buildTimeSeries(MINUTES.retain(MINUTE.multipliedBy(2)), Aggregates.allOf());
        from.offer("late", "x", minute(0));
        from.offer("new", "x", minute(3));

        boolean refused = catchIllegalStateException(() -> into.merge(from.drain())) != null;

        assertThat(into.snapshot().asMap().keySet())
                .isEqualTo(refused ? Set.of() : Set.of(new Bucket<>("new", minute(3))));
        assertThat(into.stats().expired()).isEqualTo(refused ? 0 : 1);
    }

    @Test
    void aCallFromTheAggregateBackIntoItsSeriesIsRefused() {
        CustomTimeSeries<String, String, String> series = series(Aggregator.builder(), MINUTES);
        for (Runnable back : List.<Runnable>of(
                () -> series.offer("other", "x"),
                () -> series.get("key"),
                () -> series.trailing("key", MINUTE),
                () -> series.series("key", minute(0), minute(1)),
                () -> series.snapshot(minute(0), minute(1)),
                () -> series.remove("key"),
                () -> series.merge(series.emptySnapshot()),
                series::snapshot,
                series::drain,
                series::stats,
                series::size)) {
            text.hook = call -> back.run();
            assertThatIllegalStateException()
                    .isThrownBy(() -> series.offer("key", "x"))
                    .withMessageContaining("deadlock");
        }
        assertThat(series.size()).isZero();
    }

    @Test
    void underALeaseNothingExpiresBeforeItIsDelivered() {
        CustomTimeSeries<String, String, String> series = series(Aggregator.builder(), MINUTES.retain(MINUTE));
        try (DrainLease<Bucket<String>, String> lease = DrainLease.acquire(series)) {
            series.offer("key", "late", minute(-9));
            series.offer("key", "now");
            clock.advance(Duration.ofHours(1));

            assertThat(lease.undrained(new Bucket<>("key", minute(0)))).isEqualTo("now");
            assertThat(lease.drain().total()).isEqualTo("latenow");
        }
    }

    @Test
    void aViewGivesEachEventItsOwnTime() {
        CustomTimeSeries<String, String, String> series = series(Aggregator.builder(), MINUTES);
        View<Integer> view = View.of(series, number -> "key", String::valueOf);
        Fanout<Integer> both = Fanout.<Integer>builder()
                .view(view)
                .view(view.at(CustomTimeSeriesTest::minute))
                .build();

        List.of(2, 1).forEach(both);

        assertThat(series.series("key", minute(0), minute(3)).values()).containsExactly("21", "1", "2");
    }

    @Test
    void statisticsOfSummariesAreRefused() {
        assertThatIllegalStateException()
                .isThrownBy(() -> series(Aggregator.builder().quantiles(), MINUTES))
                .withMessageContaining("Measure.summary");
    }
}
