package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.internal.state.FullHeap;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@link TimeSeriesModelTest} has it among all other calls. */
class DrainBeforeTest {
    private static final TimeBuckets SECONDS = TimeBuckets.of(Duration.ofSeconds(1));

    @Test
    void aBucketGoesAtItsEndAndNoNanosecondSooner() {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(SECONDS);
        series.at(Instant.EPOCH).increment("a");
        series.at(Instant.ofEpochSecond(1)).increment("a");

        assertThat(series.drainBefore(Instant.MIN).size()).isZero();
        assertThat(series.drainBefore(Instant.ofEpochSecond(1).minusNanos(1)).size())
                .isZero();
        assertThat(series.drainBefore(Instant.ofEpochSecond(1)).asMap())
                .containsOnlyKeys(new Bucket<>("a", Instant.EPOCH));
        assertThat(series.drainBefore(Instant.MAX).size()).isOne();
    }

    @Test
    void itFreesKeysAndValuesAndTakesTheOverflowThatHasNoTime() {
        AggregatorBuilder builder = Aggregator.builder().exactQuantiles(3).maxKeys(1, WhenFull.FOLD);
        Aggregate<Long, ?, List<Long>> list = Aggregates.list(9);
        CustomTimeSeries<String, Long, List<Long>> lists =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildTimeSeries(SECONDS, list);
        TimeSeriesAggregator<String> exact = builder.buildTimeSeries(SECONDS);
        for (long second = 0; second < 5; second++) {
            for (String key : List.of("kept", "kept", "folded")) {
                exact.at(Instant.ofEpochSecond(second)).increment(key);
                lists.offer(key, second, Instant.ofEpochSecond(second));
            }

            assertThat(lists.drainBefore(Instant.MIN).total()).containsExactly(second);
            assertThat(lists.drainBefore(Instant.ofEpochSecond(second + 1)).total())
                    .containsExactly(second, second);
            assertThat(exact.drainBefore(Instant.ofEpochSecond(second + 1))
                            .overflow()
                            .count())
                    .isOne();
        }
    }

    @Test
    void aLeaseKeepsOthersAwayAndNeedsASeries() {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(SECONDS);
        try (DrainLease<Bucket<String>, Summary> lease = DrainLease.acquire(series);
                DrainLease<String, Summary> untimed =
                        DrainLease.acquire(Aggregator.builder().<String>build())) {
            assertThatIllegalStateException().isThrownBy(() -> series.drainBefore(Instant.MAX));
            assertThatIllegalArgumentException().isThrownBy(() -> lease.drainClosed(Duration.ofNanos(-1)));
            assertThatIllegalStateException()
                    .isThrownBy(() -> untimed.drainClosed(Duration.ZERO))
                    .withMessageContaining("time series");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "USUAL, false, 1000",
        "SHARED, false, 1000",
        "SHARED, true, 1000",
        "RESTLESS, false, 20",
        "RESTLESS, true, 20"
    })
    @Tag("optimized")
    void underRacesEachEventIsInOneDrainAndAllThatFollowABucketAreCorrections(Way way, boolean retains, int maxKeys) {
        AggregatorBuilder builder = way.on(Aggregator.builder()).maxKeys(maxKeys, WhenFull.FOLD);
        TimeSeriesAggregator<Integer> series = (retains ? builder.retainDrained() : builder).buildTimeSeries(SECONDS);
        AtomicLong now = new AtomicLong();
        long[] drained = {0};
        long[] late = {0};
        long[] watermark = {Long.MIN_VALUE};
        Consumer<Long> drain = second -> {
            Snapshot<Bucket<Integer>, Summary> closed = series.drainBefore(Instant.ofEpochSecond(second));
            assertThat(closed.asMap().keySet())
                    .allMatch(bucket -> bucket.start().getEpochSecond() < second);
            drained[0] += closed.total().count();
            late[0] += closed.filter(bucket -> bucket.start().getEpochSecond() < watermark[0])
                    .total()
                    .count();
            watermark[0] = second;
        };

        Race.run(
                4,
                thread -> IntStream.range(0, 40_000)
                        .forEach(i -> series.at(Instant.ofEpochSecond(now.incrementAndGet() / 2000 - i % 3))
                                .increment(i % 7)),
                () -> drain.accept(now.get() / 2000));
        drain.accept(1000L);

        assertThat(drained[0]).isEqualTo(160_000);
        assertThat(series.stats().corrections())
                .isPositive()
                .isBetween(late[0], late[0] + series.stats().folded());
        Inside.validate(series);
    }

    @Test
    void aFullHeapLosesNoBucket() throws Exception {
        assertThat(ChildJvm.run(FullHeap.JVM_OPTIONS, Heap.class)).isEqualTo("whole");
    }

    static final class Heap {
        private static final int BUCKETS = 150;

        public static void main(String[] arguments) {
            for (AggregatorBuilder builder :
                    List.of(Aggregator.builder(), Aggregator.builder().retainDrained())) {
                TimeSeriesAggregator<Integer> warm = filled(builder);
                TimeSeriesAggregator<Integer> series = filled(builder);
                Instant[] ends = IntStream.rangeClosed(1, BUCKETS)
                        .mapToObj(Instant::ofEpochSecond)
                        .toArray(Instant[]::new);
                Arrays.stream(ends).forEach(warm::drainBefore);
                List<Snapshot<Bucket<Integer>, Summary>> drains = new ArrayList<>(2 * BUCKETS);

                FullHeap.attempt(BUCKETS, i -> drains.add(series.drainBefore(ends[i])));

                assertThat(drains.size()).isBetween(1, BUCKETS - 1);
                Arrays.stream(ends)
                        .forEach(end -> series.at(end.minusSeconds(1)).increment(0));
                drains.add(series.drainBefore(Instant.ofEpochSecond(BUCKETS)));
                assertThat(drains.stream()
                                .mapToLong(drain -> drain.total().count())
                                .sum())
                        .isEqualTo(4 * BUCKETS);
                Inside.validate(series);
            }
            System.out.println("whole");
        }

        private static TimeSeriesAggregator<Integer> filled(AggregatorBuilder builder) {
            TimeSeriesAggregator<Integer> series = Way.DIRECT.on(builder).buildTimeSeries(SECONDS);
            IntStream.range(0, 3 * BUCKETS)
                    .forEach(i -> series.at(Instant.ofEpochSecond(i / 3)).increment(i % 3));
            return series;
        }
    }
}
