package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlicesTest {
    private static final TimeBuckets HOURS = TimeBuckets.hours(ZoneOffset.UTC);

    @Test
    void aFilterKeepsTheBucketsAndLeavesTheOverflowOut() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().maxKeys(2, WhenFull.FOLD).buildTimeSeries(HOURS);
        List.of("a", "b", "folded").forEach(series.at(Instant.EPOCH)::increment);

        Snapshot<Bucket<String>, Summary> slice =
                series.snapshot().filter(bucket -> !bucket.key().equals("b"));

        assertThat(slice.asMap()).containsOnlyKeys(new Bucket<>("a", Instant.EPOCH));
        assertThat(slice.total().count()).isOne();
        assertThat(SummaryParts.timeBuckets(slice)).contains("Hours in Z");
        assertThat(series.snapshot(Instant.MIN, Instant.MAX, key -> true)
                        .total()
                        .count())
                .isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void aSliceHasTheRowsThatPassAndNoOverflow(Way way) {
        LongAggregator longs =
                way.on(Aggregator.builder()).maxKeys(100, WhenFull.FOLD).buildForLongKeys();
        IntStream.range(0, 20_000).forEach(i -> longs.offer(i % 200, i));

        Snapshot<Long, Summary> slice = longs.slice(key -> key % 50 == 7 && longs.size() > 0);

        assertThat(slice.asMap()).containsOnlyKeys(7L, 57L);
        assertThat(slice.total().sumAsLong())
                .isEqualTo(IntStream.range(0, 20_000)
                        .filter(i -> i % 200 == 7 || i % 200 == 57)
                        .sum());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRangeHasWhatAHotKeyHoldsInSubRows(boolean filtered) {
        TimeSeriesAggregator<String> series =
                Way.SHARED.on(Aggregator.builder()).buildTimeSeries(HOURS);
        Recorder<String> hour = series.at(Instant.EPOCH);
        IntStream.range(0, 20_000).forEach(i -> hour.increment("hot"));
        assertThat(Inside.watch(series).look()).contains(Seen.SUB_ROWS);

        Snapshot<String, Summary> range = filtered
                ? series.snapshot(Instant.MIN, Instant.MAX, "hot"::equals)
                : series.snapshot(Instant.MIN, Instant.MAX);

        assertThat(range.total().count()).isEqualTo(20_000);
    }

    @Test
    void aSliceHasWhatIsRetainedAndNotWhatIsRemovedMeanwhile() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().retainDrained().buildTimeSeries(HOURS);
        List.of("kept", "removed").forEach(series.at(Instant.EPOCH)::increment);
        series.drain();

        Snapshot<Bucket<String>, Summary> slice =
                series.slice(bucket -> series.remove("removed").count() >= 0);

        assertThat(slice.asMap()).containsOnlyKeys(new Bucket<>("kept", Instant.EPOCH));
        assertThat(SummaryParts.timeBuckets(slice)).contains("Hours in Z");
    }

    @Test
    void aRangeCombinesOnlyTheRowsThatMatchAndItsTestMayUseTheSeries() {
        AtomicInteger combined = new AtomicInteger();
        CustomTimeSeries<Integer, Long, Long> series = Aggregator.builder()
                .buildTimeSeries(HOURS, new SumAggregate<Long>(Long::longValue) {
                    @Override
                    public long[] combine(long[] into, long[] from) {
                        combined.incrementAndGet();
                        return super.combine(into, from);
                    }
                });
        IntStream.range(0, 3000).forEach(i -> series.offer(i % 1000, 1L, Instant.ofEpochSecond(i / 1000 * 3600L)));
        series.remove(8);

        combined.set(0);
        Snapshot<Integer, Long> slice = series.snapshot(Instant.MIN, Instant.MAX, key -> {
            assertThat(key).isNotEqualTo(8);
            return key == 7 && series.size() > 0;
        });

        assertThat(combined).hasValueBetween(3, 9);
        assertThat(slice.asMap()).isEqualTo(Map.of(7, 3L));
    }

    @Test
    void aBucketThatIsSpreadDuringTheTestLosesNoRow() {
        TimeSeriesAggregator<Integer> series =
                Way.DIRECT.on(Aggregator.builder()).buildTimeSeries(HOURS);
        Recorder<Integer> hour = series.at(Instant.EPOCH);
        List.of(1, 2).forEach(hour::increment);

        Snapshot<Integer, Summary> slice = series.snapshot(Instant.MIN, Instant.MAX, key -> {
            IntStream.range(10, 100).forEach(hour::increment);
            return key < 10;
        });

        assertThat(slice.asMap()).containsOnlyKeys(1, 2);
    }
}
