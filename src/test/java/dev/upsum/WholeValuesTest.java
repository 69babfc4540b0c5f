package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A long keeps its last digit by whichever call it comes. */
class WholeValuesTest {
    private static final List<Long> VALUES = List.of(9_007_199_254_740_993L, 2L);
    private static final long SUM = 9_007_199_254_740_995L;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLongWithAnIdIsSummedExactly(boolean textIds) {
        AggregatorBuilder settings = Aggregator.builder().distinct(textIds ? Distinct.textIds() : Distinct.longIds());
        BiConsumer<Recorder<Long>, Long> offer = textIds
                ? (to, value) -> to.offerWithId(1L, value, "id" + value)
                : (to, value) -> to.offerWithId(1L, value, value);
        Aggregator<Long> objects = settings.build();
        LongAggregator longs = settings.buildForLongKeys();
        TimeSeriesAggregator<Long> byClock = settings.buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        TimeSeriesAggregator<Long> byEvent = settings.buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        SummaryAccumulator accumulator = settings.buildAccumulator();
        for (long value : VALUES) {
            List.of(objects, byClock, byEvent.at(Instant.EPOCH)).forEach(to -> offer.accept(to, value));
            if (textIds) {
                longs.offerWithId(1, value, "id" + value);
                accumulator.offerWithId(value, "id" + value);
            } else {
                longs.offerWithId(1, value, value);
                accumulator.offerWithId(value, value);
            }
        }

        assertThat(List.of(
                        objects.get(1L),
                        longs.get(1),
                        byClock.get(1L),
                        byEvent.get(1L),
                        accumulator.summary(),
                        VALUES.stream()
                                .collect(UpsumCollectors.grouping(settings, offer))
                                .total(),
                        VALUES.stream()
                                .collect(UpsumCollectors.groupingByLong(settings, offer))
                                .total()))
                .allSatisfy(summary ->
                        assertThat(summary).returns(SUM, Summary::sumAsLong).returns(2L, Summary::distinctCount));
    }

    @Test
    void aLongWithAnIdIsExactInALane() {
        LongAggregator large =
                Way.OWNED.on(Aggregator.builder()).distinct(Distinct.longIds()).buildForLongKeys();
        for (long key = 0; key < 1_000; key++) {
            for (long value : VALUES) {
                large.offerWithId(key, value, key);
            }
        }

        assertThat(Inside.watch(large).look()).contains(Seen.OWNED_LANE);
        assertThat(large.drain().asMap().values())
                .hasSize(1_000)
                .extracting(Summary::sumAsLong)
                .containsOnly(SUM);
    }
}
