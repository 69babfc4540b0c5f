package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.internal.engine.Buffer;
import dev.upsum.internal.engine.EngineValidator;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.EnumSource.Mode;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryTest {
    private static final int OFFERS = 2_000;

    /** Enough for hundreds of laps of a lane, and dozens of reviews of its hot keys. */
    private static final int RUNS = 50;

    @ParameterizedTest
    @EnumSource(mode = Mode.MATCH_NONE, names = ".*EXACT")
    @Tag("optimized")
    void offersToKnownKeysAllocateNothing(StatisticSet statistics) {
        for (KeyKind kind : KeyKind.values()) {
            Recorder<Object> recorder =
                    kind.build(statistics.builder().clock(new SettableClock())).recorder();
            Object[] keys = IntStream.range(0, 20).mapToObj(kind::key).toArray();
            assertThat(Allocations.onceWarm(RUNS, () -> offerEveryWay(recorder, keys, statistics)))
                    .as("%s", kind)
                    .isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(mode = Mode.MATCH_NONE, names = ".*EXACT")
    @Tag("optimized")
    void offersToKnownBucketsAllocateNothing(StatisticSet statistics) {
        TimeSeriesAggregator<Object> series = statistics
                .builder()
                .clock(new SettableClock())
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofDays(1)));
        Recorder<Object> earlier = series.at(SettableClock.START.minusSeconds(600));
        Object[] keys = {"a", "b"};
        assertThat(Allocations.onceWarm(RUNS, () -> {
                    offerEveryWay(series, keys, statistics);
                    offerEveryWay(earlier, keys, statistics);
                }))
                .isZero();
    }

    private static void offerEveryWay(Recorder<Object> recorder, Object[] keys, StatisticSet statistics) {
        for (int i = 0; i < OFFERS; i++) {
            Object key = keys[i % keys.length];
            recorder.offer(key, i % 50);
            recorder.offer(key, i % 50 + 0.5);
            recorder.increment(key);
            if (statistics.countsIds()) {
                recorder.offerWithId(key, 1, i);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"1000, USUAL", "300000, USUAL", "1000, DIRECT"})
    @Tag("optimized")
    void millionsOfOffersBetweenDrainsAllocateNothing(int keys, Way way) {
        LongAggregator aggregator = way.on(Aggregator.builder()).buildForLongKeys();
        Runnable offers = () -> {
            for (int i = 0; i < 3_000_000; i++) {
                aggregator.offer(i % keys, i);
            }
        };
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 8 && least > 0; round++) {
            least = Math.min(least, Allocations.of(offers));
            assertThat(aggregator.drain().size()).isEqualTo(keys);
        }

        assertThat(least).isZero();
    }

    @Test
    @Tag("optimized")
    void anAllocationInEveryFortiethRunIsNoticed() {
        List<Object> kept = new ArrayList<>(1_000);
        int[] runs = {0};

        assertThat(Allocations.onceWarm(RUNS, () -> {
                    if (++runs[0] % 40 == 0) {
                        kept.add(new Object());
                    }
                }))
                .isPositive();
        assertThat(kept).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(doubles = {1, 0.5})
    void aKeyTakesAtMost64Bytes(double value) {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        IntStream.range(0, 1_000_000).forEach(key -> aggregator.offer(key, value));

        assertThat(aggregator.size()).isEqualTo(1_000_000);
        assertThat(HeapSize.of(aggregator)).isLessThanOrEqualTo(64_000_000);
    }

    @Test
    void removingEveryKeyOfASeriesGivesItsBucketsBack() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        for (int minute = 0; minute < 10_000; minute++) {
            Recorder<String> then = series.at(Instant.ofEpochSecond(60L * minute));
            then.increment("a");
            then.increment("b");
        }

        assertThat(series.remove("a").count() + series.remove("b").count()).isEqualTo(20_000);
        assertThat(HeapSize.of(series)).isLessThan(20_000);
        Inside.validate(series);
    }

    @Test
    void aQuietAggregatorTakesAFewKilobytes() {
        Aggregator<String> aggregator = Aggregator.builder().build();
        IntStream.range(0, 401).forEach(i -> aggregator.offer("key", i));

        assertThat(EngineValidator.bufferOf(Inside.engine(aggregator))).isSameAs(Buffer.NONE);
        assertThat(HeapSize.of(aggregator)).isLessThan(7_000);
    }

    @Test
    @Tag("optimized")
    void textIdsAndTheSystemClockAllocateNothing() {
        Aggregator<String> aggregator =
                Aggregator.builder().last().distinct(Distinct.textIds()).build();
        assertThat(Allocations.onceWarm(RUNS, () -> {
                    for (int i = 0; i < OFFERS; i++) {
                        aggregator.offerWithId("a", i, i % 2 == 0 ? "visitor" : "访客");
                    }
                }))
                .isZero();
    }

    @Test
    @Tag("optimized")
    void aBusyThreadsBatchesOfLongKeysAllocateNothing() {
        LongAggregator longs = Aggregator.builder().buildForLongKeys();
        long[] keys = LongStream.range(0, 1_000).toArray();
        double[] values = LongStream.range(0, 1_000).asDoubleStream().toArray();
        Runnable batches = () -> {
            for (int batch = 0; batch < 3_000; batch++) {
                longs.offerAll(keys, values, 0, keys.length);
            }
        };
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 8 && least > 0; round++) {
            least = Math.min(least, Allocations.of(batches));
            assertThat(longs.drain().total().sumAsLong()).isEqualTo(3_000L * 499_500);
        }

        assertThat(least).isZero();
    }

    @Test
    @Tag("optimized")
    void batchesOfKnownKeysAllocateNothingPerEvent() {
        LongAggregator longs = Aggregator.builder().buildForLongKeys();
        Aggregator<String> strings = Aggregator.builder().build();
        long[] longKeys = IntStream.range(0, OFFERS).asLongStream().toArray();
        String[] stringKeys = Arrays.stream(longKeys).mapToObj(Long::toString).toArray(String[]::new);
        double[] values = Arrays.stream(longKeys).asDoubleStream().toArray();
        Runnable batches = () -> {
            longs.offerAll(longKeys, values, 0, OFFERS);
            strings.offerAll(stringKeys, values, 0, OFFERS);
        };
        batches.run();
        batches.run();
        assertThat(Allocations.of(batches)).isLessThan(OFFERS);
    }

    @Test
    @Tag("optimized")
    void memoryAndTheWorkOfADrainFallBackAfterABurstOfKeys() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        for (long key = 0; key < 5_000_000; key++) {
            aggregator.increment(key);
        }
        assertThat(aggregator.stats().bytes()).isBetween(32L * 5_000_000, 80L * 5_000_000);
        assertThat(aggregator.drain().size()).isEqualTo(5_000_000);
        Runnable quietRound = () -> {
            IntStream.range(0, 10).forEach(aggregator::increment);
            assertThat(aggregator.drain().size()).isEqualTo(10);
        };
        quietRound.run();
        quietRound.run();
        assertThat(Allocations.of(quietRound)).isLessThan(50_000);
        // The thread is alive, so it keeps its lane.
        assertThat(HeapSize.of(aggregator)).isLessThan(500_000);
    }

    @Test
    void removingKeysGivesTheirMemoryBack() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        IntStream.range(0, 200_000).forEach(aggregator::increment);
        long full = aggregator.stats().bytes();
        IntStream.range(10, 200_000).forEach(aggregator::remove);
        assertThat(aggregator.stats().bytes()).isLessThan(full / 20);
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "ALL_WITH_SKETCH", "EXACT"})
    void reportedBytesAreCloseToTheRealOnes(StatisticSet statistics) {
        LongAggregator aggregator = statistics.builder().buildForLongKeys();
        for (int i = 0; i < 100_000; i++) {
            aggregator.offer(i % 2_000, i);
        }
        assertThat(aggregator.stats().bytes()).isCloseTo(HeapSize.of(aggregator), withinPercentage(25));
    }
}
