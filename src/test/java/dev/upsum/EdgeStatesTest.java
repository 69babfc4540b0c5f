package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** States at the edges of their forms, where a wrong branch gives a plausible answer. */
class EdgeStatesTest {
    @Test
    void aSumThatOutgrowsItsRowLeavesItsNeighboursAlone() {
        LongAggregator offered = Aggregator.builder().buildForLongKeys();
        LongAggregator merged = Aggregator.builder().buildForLongKeys();
        for (long value : new long[] {Long.MAX_VALUE, Long.MAX_VALUE, -Long.MAX_VALUE, -Long.MAX_VALUE, 5}) {
            LongAggregator part = Aggregator.builder().buildForLongKeys();
            for (long key = 0; key < 200; key++) {
                offered.offer(key, value);
                part.offer(key, value);
            }
            merged.merge(part.drain());
        }
        for (LongAggregator aggregator : List.of(offered, merged)) {
            assertThat(aggregator.size()).isEqualTo(200);
            for (long key = 0; key < 200; key++) {
                assertThat(aggregator.get(key).sumAsLong()).isEqualTo(5);
            }
        }
    }

    @Test
    void aFractionalSumMergesIntoRowsOfWholeNumbers() {
        LongAggregator whole = Aggregator.builder().buildForLongKeys();
        LongAggregator fractions = Aggregator.builder().buildForLongKeys();
        for (long key = 0; key < 200; key++) {
            whole.offer(key, 1);
            fractions.offer(key, 0.1);
            fractions.offer(key, 0.2);
        }
        whole.merge(fractions.drain());
        for (long key = 0; key < 200; key++) {
            assertThat(whole.get(key).sum()).isEqualTo(1.3);
        }
    }

    @Test
    void summariesThatDifferOnlyInTheirSumsAreNotEqual() {
        assertThat(summaryOf(1, 2, 9)).isNotEqualTo(summaryOf(1, 3, 9)).isEqualTo(summaryOf(9, 2, 1));
        assertThat(summaryOf(1, 2.5, 9)).isNotEqualTo(summaryOf(1, 3.5, 9));
        assertThat(summaryOf(1, 2.5, 3.5, 9)).isNotEqualTo(summaryOf(1, 3, 3, 9));
    }

    @Test
    void removingMostKeysGivesTheirMemoryBack() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        for (long key = 0; key < 50_000; key++) {
            aggregator.increment(key);
        }
        long full = aggregator.stats().bytes();
        for (long key = 10; key < 50_000; key++) {
            aggregator.remove(key);
        }
        assertThat(aggregator.stats().bytes()).isLessThan(full / 20);
        assertThat(aggregator.snapshot().total().count()).isEqualTo(10);
    }

    @Test
    void theLastValueOfPartOfABucketIsInThatPart() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().last().exactQuantiles(10).buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        series.at(Instant.ofEpochMilli(20)).offer("k", 2);
        series.at(Instant.ofEpochMilli(10)).offer("k", 1);

        assertThat(series.get("k", Instant.EPOCH, Instant.ofEpochMilli(20)).lastValue())
                .isEqualTo(1);
        assertThat(series.get("k", Instant.EPOCH, Instant.ofEpochMilli(21)).lastValue())
                .isEqualTo(2);
    }

    @Test
    void aSeriesOfKeysWithOneHashCodeIsLookedUpWithoutScanningThem() {
        int keys = 2_000;
        TimeSeriesAggregator<Alike> series = Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofDays(1)));
        AtomicLong comparisons = new AtomicLong();
        for (int id = 0; id < keys; id++) {
            series.at(Instant.EPOCH).increment(new Alike(id, comparisons));
        }
        Map<Bucket<Alike>, Summary> drained = series.drain().asMap();
        comparisons.set(0);

        assertThat(drained.get(new Bucket<>(new Alike(7, comparisons), Instant.EPOCH))
                        .count())
                .isEqualTo(1);
        assertThat(comparisons.get()).isLessThan(50L * keys);
    }

    private record Alike(int id, AtomicLong comparisons) implements Comparable<Alike> {
        @Override
        public boolean equals(Object other) {
            comparisons.incrementAndGet();
            return other instanceof Alike that && id == that.id;
        }

        @Override
        public int hashCode() {
            return 1;
        }

        @Override
        public int compareTo(Alike other) {
            return Integer.compare(id, other.id);
        }
    }

    private static Summary summaryOf(double... values) {
        SummaryAccumulator accumulator = Aggregator.builder().buildAccumulator();
        for (double value : values) {
            accumulator.offer(value);
        }
        return accumulator.summary();
    }
}
