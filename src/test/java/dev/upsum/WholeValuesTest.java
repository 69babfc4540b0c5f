package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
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

    @ParameterizedTest
    @EnumSource(names = {"DIRECT", "SHARED", "OWNED"})
    void valuesAtTheEdgesOfLongKeepTheirDigitsWhereOthersWereBefore(Way way) {
        List<Number> edges = List.of(
                Long.MIN_VALUE,
                Long.MIN_VALUE + 1,
                Long.MAX_VALUE,
                (1L << 53) + 1,
                -7L,
                -0x1p63,
                0x1p63,
                -0x1p64,
                0x1p62,
                3.0,
                -0.0,
                0.5,
                -2.5);
        for (StatisticSet statistics : StatisticSet.values()) {
            LongAggregator longs = way.on(statistics.builder()).buildForLongKeys();
            Aggregator<Long> objects = way.on(statistics.builder()).build();
            for (Number edge : edges) {
                // These make the key hot, and fill the lanes with fractions that must not show again.
                for (int i = 0; i < 100; i++) {
                    longs.offer(2, 0.25);
                    objects.offer(2L, 0.25);
                }
                for (int i = 0; i < 64; i++) {
                    if (edge instanceof Long whole) {
                        longs.offer(1, whole.longValue());
                        objects.offer(1L, whole.longValue());
                    } else {
                        longs.offer(1, edge.doubleValue());
                        objects.offer(1L, edge.doubleValue());
                    }
                }
                if (way != Way.DIRECT && statistics == StatisticSet.PLAIN) {
                    assertThat(Inside.watch(longs).look())
                            .contains(way == Way.OWNED ? Seen.OWNED_LANE : Seen.SHARED_LANE);
                }

                assertRepeats(longs.drain().asMap().get(1L), edge, 64);
                assertRepeats(objects.drain().asMap().get(1L), edge, 64);
            }
        }
    }

    private static void assertRepeats(Summary summary, Number value, int times) {
        double rounded = value.doubleValue() + 0.0;
        BigDecimal exact = value instanceof Long whole ? BigDecimal.valueOf(whole) : new BigDecimal(rounded);
        boolean isLong = rounded == Math.rint(rounded) && exact.toBigInteger().bitLength() < Long.SIZE;
        assertThat(summary)
                .returns((long) times, Summary::count)
                .returns(rounded, Summary::min)
                .returns(rounded, Summary::max)
                .returns(rounded * times, Summary::sum);
        if (isLong) {
            assertThat(summary.toString())
                    .contains("sum=" + exact.toBigInteger().multiply(BigInteger.valueOf(times)) + ",");
        }
    }
}
