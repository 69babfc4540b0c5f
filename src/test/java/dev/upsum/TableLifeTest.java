package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EngineValidator;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import dev.upsum.internal.state.Latest;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The life of rows through batches, drains and limits, reached without a race. */
class TableLifeTest {
    @ParameterizedTest
    @EnumSource
    void batchesMatchAPlainMap(Way way) {
        LongAggregator aggregator = way.on(Aggregator.builder()).skipNonFinite().buildForLongKeys();
        Map<Long, DoubleSummaryStatistics> model = new HashMap<>();
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 20; round++) {
            long[] keys = random.longs(200, -150, 150).toArray();
            double step = round < 10 ? 1 : 0.25;
            double[] values =
                    random.ints(200, -99, 99).mapToDouble(v -> v * step).toArray();
            values[77] = Double.NaN;
            aggregator.offerAll(keys, values, 3, 197);
            for (int i = 3; i < 197; i++) {
                if (i != 77) {
                    model.computeIfAbsent(keys[i], key -> new DoubleSummaryStatistics())
                            .accept(values[i]);
                }
            }
        }
        assertThat(aggregator.stats().skipped()).isEqualTo(20);
        assertMatches(aggregator, model);
    }

    @Test
    void offersInALaneKeepTheirOwnValuesAndIds() {
        LongAggregator aggregator =
                Way.OWNED.on(Aggregator.builder()).distinct(Distinct.longIds()).buildForLongKeys();
        Map<Long, DoubleSummaryStatistics> model = new HashMap<>();
        Map<Long, Set<Long>> ids = new HashMap<>();
        SplittableRandom random = new SplittableRandom(2);
        for (int i = 0; i < 1_001; i++) {
            long key = random.nextInt(40);
            long id = random.nextInt(30);
            aggregator.offerWithId(key, i, id);
            model.computeIfAbsent(key, absent -> new DoubleSummaryStatistics()).accept(i);
            ids.computeIfAbsent(key, absent -> new HashSet<>()).add(id);
        }
        ids.forEach(
                (key, held) -> assertThat(aggregator.get(key).distinctCount()).isEqualTo(held.size()));
        assertMatches(aggregator, model);
    }

    @Test
    void aLongThatNoDoubleHoldsStaysExactThroughALane() {
        LongAggregator aggregator = Way.OWNED.on(Aggregator.builder()).buildForLongKeys();
        for (long key = 0; key < 50; key++) {
            aggregator.offer(key, 2);
            aggregator.offer(key, 9007199254740993L);
        }
        assertThat(aggregator.drain().asMap().values()).hasSize(50).allMatch(s -> s.sumAsLong() == 9007199254740995L);
    }

    @ParameterizedTest
    @EnumSource
    void aDrainKeepsTheKeysInUseAndCountsThemNowhere(KeyKind kind) {
        KeyKind.Subject subject = kind.build(Aggregator.builder().maxKeys(100, WhenFull.REJECT));
        Engine<?, ?> engine = Inside.engine(subject.drainable());
        IntStream.range(0, 100).forEach(i -> subject.recorder().increment(kind.key(i)));
        long indexed = EngineValidator.indexedKeys(engine);
        Snapshot<Object, Summary> first = subject.drainable().drain();

        assertThat(EngineValidator.indexedKeys(engine)).isEqualTo(indexed);
        assertThat(subject.size()).isZero();
        assertThat(subject.drainable().snapshot().size()).isZero();

        IntStream.range(90, 190).forEach(i -> subject.recorder().offer(kind.key(i), 5));

        assertThatIllegalStateException().isThrownBy(() -> subject.recorder().increment(kind.key(0)));
        Inside.validate(subject.drainable());
        assertThat(subject.drainable().drain().asMap())
                .containsOnlyKeys(IntStream.range(90, 190).mapToObj(kind::key).toList())
                .allSatisfy((key, summary) -> assertThat(summary.sumAsLong()).isEqualTo(5));
        assertThat(first.asMap().values()).hasSize(100).allMatch(summary -> summary.sumAsLong() == 1);

        subject.drainable().drain();

        assertThat(EngineValidator.indexedKeys(engine)).isZero();
    }

    @ParameterizedTest
    @EnumSource
    @SuppressWarnings("ReferenceEquality")
    void aKeyThatReturnsIsHeldAsTheObjectThatItReturnedAs(Way way) {
        Aggregator<BigInteger> drained = way.on(Aggregator.builder()).build();
        Aggregator<BigInteger> retained =
                way.on(Aggregator.builder()).retainDrained().build();
        IntStream.range(0, 1_000).forEach(i -> retained.increment(BigInteger.valueOf(i)));
        retained.drain();
        for (int round = 0; round < 4; round++) {
            BigInteger key = new BigInteger("123456789");
            drained.increment(key);
            retained.increment(key);

            assertThat(drained.drain().asMap().keySet()).singleElement().isSameAs(key);
            assertThat(retained.snapshot().asMap().keySet()).anyMatch(held -> held == key);
            if (round < 3) {
                retained.remove(key);
            } else {
                assertThat(retained.drain().asMap().keySet()).singleElement().isSameAs(key);
            }
            Inside.validate(retained);
        }
    }

    @ParameterizedTest
    @EnumSource
    void removingAnAbsentKeyLeavesHotKeysTheirSubRows(KeyKind kind) {
        KeyKind.Subject subject = kind.build(Way.SHARED.on(Aggregator.builder()));
        IntStream.range(0, 1_000).forEach(i -> subject.recorder().increment(kind.key(1)));

        assertThat(subject.remove(kind.key(2)).count()).isZero();

        assertThat(subject.stats().hotKeys()).isEqualTo(1);
        subject.recorder().increment(kind.key(2));
        assertThat(subject.remove(kind.key(2)).count()).isEqualTo(1);
    }

    @Test
    @Tag("optimized")
    void aRetainedDrainCostsByTheKeysThatChanged() {
        LongAggregator aggregator = Aggregator.builder().retainDrained().buildForLongKeys();
        IntStream.range(0, 500_000).forEach(aggregator::increment);
        Runnable round = () -> {
            IntStream.range(0, 10).forEach(aggregator::increment);
            aggregator.drain();
        };
        round.run();
        round.run();

        assertThat(Allocations.of(round)).isLessThan(50_000);
        assertThat(aggregator.get(3).count()).isEqualTo(4);
    }

    @Test
    void refusedValuesOfNewKeysLeaveNothingBehind() {
        CustomAggregator<Integer, String, ?> unordered = Aggregator.builder()
                .buildCustom(Aggregates.valueAtMax(Comparator.<String, Integer>comparing(Integer::parseInt)));

        for (int key = 0; key < 20_000; key++) {
            int refused = key;
            assertThatThrownBy(() -> unordered.offer(refused, "x")).isInstanceOf(NumberFormatException.class);
        }

        assertThat(EngineValidator.indexedKeys(Inside.engine(unordered))).isLessThan(1_000);
        Inside.validate(unordered);
    }

    @Test
    void leasedDataExpiresAndFreesItsRoomOnlyOnceDelivered() {
        AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
        TimeSeriesAggregator<String> series = Aggregator.builder()
                .retainDrained()
                .maxKeys(1, WhenFull.REJECT)
                .clock(now::get)
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofMinutes(1)));
        try (DrainLease<Bucket<String>, Summary> lease = DrainLease.acquire(series)) {
            series.offer("a", 1);
            lease.drain();
            now.set(Instant.ofEpochSecond(600));
            assertThat(series.get("a").count()).isEqualTo(1);

            lease.delivered();
            series.offer("a", 5);
            assertThat(series.get("a").sumAsLong()).isEqualTo(5);
            assertThat(series.stats().expired()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void foldedEventsAreCountedAndKeepTheirBuckets(Way way) {
        TimeSeriesAggregator<String> series = way.on(Aggregator.builder())
                .maxKeys(2, WhenFull.FOLD)
                .buildTimeSeries(TimeBuckets.of(Duration.ofSeconds(1)));
        List<Instant> times = List.of(Instant.EPOCH, Instant.EPOCH.plusSeconds(1));
        times.forEach(time -> series.at(time).offer("held", 0));

        for (int i = 0; i < 100; i++) {
            series.at(times.get(i % 2)).offer("folded" + i, 1 + i % 2);
        }

        assertThat(series.stats().folded()).isEqualTo(100);
        assertThat(series.snapshot(times.get(0), times.get(1)).overflow().sumAsLong())
                .isEqualTo(50);
        assertThat(series.snapshot(times.get(1), Instant.MAX).overflow().sumAsLong())
                .isEqualTo(100);
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void aBucketTakesEventsUpToTheMillisecondAtWhichItExpires(Way way) {
        SettableClock clock = new SettableClock();
        TimeSeriesAggregator<String> series = way.on(Aggregator.builder())
                .clock(clock)
                .buildTimeSeries(TimeBuckets.of(Duration.ofSeconds(1)).retain(Duration.ofSeconds(5)));
        Recorder<String> first = series.at(SettableClock.START);
        clock.advance(Duration.ofMillis(5_999));
        IntStream.range(0, 20).forEach(i -> first.increment("a"));
        assertThat(series.get("a").count()).isEqualTo(20);

        clock.advance(Duration.ofMillis(1));
        IntStream.range(0, 3).forEach(i -> first.increment("a"));

        assertThat(series.get("a").count()).isZero();
        assertThat(series.stats().expired()).isEqualTo(23);
    }

    @Test
    void aHotOverflowNeverTakesTheEventsOfKeyZero() {
        LongAggregator aggregator =
                Way.SHARED.on(Aggregator.builder()).maxKeys(1, WhenFull.FOLD).buildForLongKeys();
        aggregator.offer(0, 1);
        for (int key = 1; key <= 1_000; key++) {
            aggregator.offer(key, 1);
        }
        assertThat(Inside.watch(aggregator).look()).contains(Seen.SHARED_LANE);
        aggregator.offer(0, 1);

        assertThat(aggregator.get(0).count()).isEqualTo(2);
        assertThat(aggregator.snapshot().overflow().count()).isEqualTo(1_000);
    }

    @Test
    void aRetainedAggregateRefusesTheOfferThatPassesItsLimit() {
        CustomAggregator<String, CharSequence, String> tags =
                Aggregator.builder().retainDrained().buildCustom(Aggregates.joining(",", 2));
        tags.offer("k", "a");
        assertThat(tags.drain().asMap()).containsEntry("k", "a");
        tags.offer("k", "b");

        assertThatIllegalStateException().isThrownBy(() -> tags.offer("k", "c"));
        assertThat(tags.get("k")).isEqualTo("a,b");
        assertThat(tags.drain().asMap()).containsEntry("k", "b");
        assertThat(tags.remove("k")).isEqualTo("a,b");
    }

    @ParameterizedTest
    @EnumSource
    void theLaterCallIsLastWithItsOwnTimeWhenTheClockStepsBack(Way way) {
        AtomicReference<Instant> now = new AtomicReference<>(Instant.ofEpochSecond(100));
        Aggregator<String> aggregator =
                way.on(Aggregator.builder()).last().clock(now::get).build();
        IntStream.range(0, 20_000).forEach(i -> aggregator.offer("k", 1));
        now.set(Instant.ofEpochSecond(10));
        aggregator.offer("k", 2);

        assertThat(aggregator.get("k").lastValue()).isEqualTo(2);
        assertThat(aggregator.get("k").lastTime()).isEqualTo(Instant.ofEpochSecond(10));
    }

    @ParameterizedTest
    @EnumSource
    void aMergeComesAfterTheOffersThatWaitInALane(Way way) {
        SettableClock clock = new SettableClock();
        LongAggregator other = Aggregator.builder().last().clock(clock).buildForLongKeys();
        other.offer(7, 2);
        clock.advance(Duration.ofSeconds(-5));
        LongAggregator aggregator =
                way.on(Aggregator.builder()).last().clock(clock).buildForLongKeys();
        IntStream.range(0, 3).forEach(i -> aggregator.offer(7, 1));

        aggregator.merge(other.drain());

        assertThat(aggregator.get(7).lastValue()).isEqualTo(2);
    }

    @Test
    void anOfferIsLastAfterAMergeFromAMachineWhoseClockIsAhead() {
        Aggregator<String> aggregator = Aggregator.builder().last().build();
        aggregator.offer("k", 1);
        Summary ahead = aggregator.remove("k");
        int stamp = ahead.state().words.length - 2;
        assertThat(ahead.state().words[stamp]).isCloseTo(Latest.stampNow(), within(60_000_000_000L));
        ahead.state().words[stamp] += Duration.ofHours(1).toNanos();

        aggregator.merge(Snapshot.of(Map.of("k", ahead), aggregator.get("none")));
        aggregator.offer("k", 2);

        assertThat(aggregator.get("k").lastValue()).isEqualTo(2);
    }

    @Test
    void theLaterCallOnAQuietKeyIsLastWhileOtherThreadsHaveLanes() {
        SettableClock clock = new SettableClock();
        LongAggregator aggregator =
                Way.OWNED.on(Aggregator.builder()).last().clock(clock).buildForLongKeys();
        aggregator.offer(1, 0);
        Race.run(1, thread -> aggregator.offer(1, 0));
        aggregator.offer(42, 1);
        clock.advance(Duration.ofSeconds(-5));
        aggregator.offer(42, 2);

        assertThat(Inside.watch(aggregator).look()).contains(Seen.OWNED_LANE);
        assertThat(aggregator.get(42).lastValue()).isEqualTo(2);
    }

    @Test
    void aKeyIsNotFoldedForRoomThatAnotherTakesAndGivesBack() throws Exception {
        CountDownLatch adding = new CountDownLatch(1);
        CustomAggregator<Integer, String, Optional<String>> aggregator = Aggregator.builder()
                .maxKeys(1, WhenFull.FOLD)
                .buildCustom(Aggregates.valueAtMax(Comparator.<String, Integer>comparing(text -> {
                    adding.countDown();
                    LockSupport.parkNanos(text.equals("x") ? 100_000_000 : 0);
                    return Integer.parseInt(text);
                })));
        CompletableFuture<Void> refused = CompletableFuture.runAsync(() -> aggregator.offer(1, "x"));
        adding.await();
        aggregator.offer(2, "7");

        assertThat(catchThrowable(refused::join)).hasCauseInstanceOf(NumberFormatException.class);
        assertThat(aggregator.drain().asMap()).containsOnly(Map.entry(2, Optional.of("7")));
    }

    @Test
    @Tag("optimized")
    void mergingAFewEventsDoesNotCopyALargeSketch() {
        AggregatorBuilder settings = Aggregator.builder()
                .quantiles(0.0001)
                .distinct(Distinct.longIds().withLog2m(17));
        LongAggregator large = settings.buildForLongKeys();
        LongAggregator small = settings.buildForLongKeys();
        IntStream.range(0, 200_000).forEach(i -> large.offerWithId(0, i + 1, i));
        small.offerWithId(0, 5_000, -1);
        Snapshot<Long, Summary> one = small.drain();
        large.merge(one);

        assertThat(Allocations.of(() -> IntStream.range(0, 100).forEach(i -> large.merge(one))))
                .isLessThan(100 * 5_000);
        assertThat(Summary.fromBytes(large.get(0).toBytes()).count()).isEqualTo(200_101);
        Inside.validate(large);
    }

    @Test
    void removingEveryKeyLetsGoOfTheKeys() {
        Aggregator<String> aggregator = Aggregator.builder().build();
        IntStream.range(0, 200).forEach(i -> aggregator.increment("key " + i));
        IntStream.range(0, 200).forEach(i -> aggregator.remove("key " + i));

        assertThat(EngineValidator.indexedKeys(Inside.engine(aggregator))).isZero();
    }

    private static void assertMatches(LongAggregator aggregator, Map<Long, DoubleSummaryStatistics> model) {
        Map<Long, Summary> drained = aggregator.drain().asMap();
        assertThat(drained.keySet()).isEqualTo(model.keySet());
        model.forEach((key, expected) -> {
            Summary actual = drained.get(key);
            assertThat(new double[] {(double) actual.count(), actual.sum(), actual.min(), actual.max()})
                    .containsExactly(
                            (double) expected.getCount(), expected.getSum(), expected.getMin(), expected.getMax());
        });
    }
}
