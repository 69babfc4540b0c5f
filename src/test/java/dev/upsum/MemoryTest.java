package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.EnumSource.Mode;
import org.openjdk.jol.info.GraphLayout;

class MemoryTest {
    private static final int OFFERS = 2_000;

    @ParameterizedTest
    @EnumSource(mode = Mode.MATCH_NONE, names = ".*EXACT")
    void offersToKnownKeysAllocateNothing(StatisticSet statistics) {
        for (KeyKind kind : KeyKind.values()) {
            Recorder<Object> recorder =
                    kind.build(statistics.builder().clock(new SettableClock())).recorder();
            Object[] keys = IntStream.range(0, 20).mapToObj(kind::key).toArray();
            assertThat(Allocations.onceWarm(() -> offerEveryWay(recorder, keys, statistics)))
                    .as("%s", kind)
                    .isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(mode = Mode.MATCH_NONE, names = ".*EXACT")
    void offersToKnownBucketsAllocateNothing(StatisticSet statistics) {
        TimeSeriesAggregator<Object> series = statistics
                .builder()
                .clock(new SettableClock())
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofDays(1)));
        Recorder<Object> earlier = series.at(SettableClock.START.minusSeconds(600));
        Object[] keys = {"a", "b"};
        assertThat(Allocations.onceWarm(() -> {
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

    @Test
    void textIdsAndTheSystemClockAllocateNothing() {
        Aggregator<String> aggregator =
                Aggregator.builder().last().distinct(Distinct.textIds()).build();
        assertThat(Allocations.onceWarm(() -> {
                    for (int i = 0; i < OFFERS; i++) {
                        aggregator.offerWithId("a", i, i % 2 == 0 ? "visitor" : "访客");
                    }
                }))
                .isZero();
    }

    @Test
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
        assertThat(GraphLayout.parseInstance(aggregator).totalSize()).isLessThan(50_000);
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
        assertThat(aggregator.stats().bytes())
                .isCloseTo(GraphLayout.parseInstance(aggregator).totalSize(), withinPercentage(25));
    }
}
