package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each event is a number, from which every measure follows, so a row whose measures disagree shows at once. */
@Tag("optimized")
class MeasuresConcurrencyTest {
    private static final int WRITERS = 4;
    private static final int EVENTS = 30_000;

    private static final Measure<Long, Long> SUM = Measure.sumLong("sum", n -> n);
    private static final Measure<Long, Long> NEGATED = Measure.sumLong("negated", n -> -n);
    private static final Measure<Long, BigDecimal> CENTS =
            Measure.sumDecimal("cents", 2, n -> BigDecimal.valueOf(n, n < 0 ? 9 : 2));
    private static final Measure<Long, Long> ALL = Measure.countIf("all", n -> true);
    private static final Measure<Long, Summary> VALUES =
            Measure.summary("values", Aggregator.builder().quantiles(), n -> (double) n);
    private static final Measure<Long, Long> ONE_ID = Measure.distinctLong("oneId", n -> 1);
    private static final Measure<Long, Long> FIRST = Measure.of("first", new SumAggregate<>(String::length), n -> "x");
    private static final Measure<Long, Long> SECOND =
            Measure.of("second", new SumAggregate<>(String::length), n -> "x");

    enum Row {
        FLAT,
        SKETCHES,
        CUSTOM;

        Aggregate<Long, ?, Totals> aggregate() {
            List<Measure<Long, ?>> measures = new ArrayList<>(List.of(SUM, NEGATED, CENTS, ALL));
            measures.addAll(this == FLAT ? List.of() : List.of(VALUES, ONE_ID));
            measures.addAll(this == CUSTOM ? List.of(FIRST, SECOND) : List.of());
            return Aggregates.allOf(measures);
        }

        void assertAgree(Totals totals) {
            long sum = totals.get(SUM);
            assertThat(List.of(
                            -totals.get(NEGATED),
                            totals.get(CENTS).unscaledValue().longValueExact()))
                    .containsOnly(sum);
            assertThat(totals.get(ALL)).isEqualTo(totals.count());
            if (this != FLAT) {
                Summary values = Summary.fromBytes(totals.get(VALUES).toBytes());
                assertThat(List.of(values.count(), values.sumAsLong(), totals.get(ONE_ID)))
                        .containsExactly(totals.count(), sum, Math.min(1, totals.count()));
            }
            if (this == CUSTOM) {
                assertThat(List.of(totals.get(FIRST), totals.get(SECOND))).containsOnly(totals.count());
            }
        }
    }

    static Stream<Arguments> rowsAndWays() {
        return Stream.of(Row.values())
                .flatMap(row -> Stream.of(Way.USUAL, Way.DIRECT, Way.SHARED, Way.RESTLESS)
                        .map(way -> Arguments.of(row, way)));
    }

    @ParameterizedTest
    @MethodSource("rowsAndWays")
    void readersDrainsAndRemovalsNeverSeeMeasuresDisagreeAndGetEachEventOnce(Row row, Way way) {
        CustomTimeSeries<Integer, Long, Totals> series = way.on(
                        Aggregator.builder().maxKeys(60, WhenFull.FOLD))
                .buildTimeSeries(TimeBuckets.of(Duration.ofSeconds(1)), row.aggregate());
        AtomicLong count = new AtomicLong();
        AtomicLong sum = new AtomicLong();
        Consumer<Totals> take = totals -> {
            row.assertAgree(totals);
            count.addAndGet(totals.count());
            sum.addAndGet(totals.get(SUM));
        };
        Runnable drain = () -> {
            Snapshot<Bucket<Integer>, Totals> drained = series.drain();
            drained.asMap().values().forEach(take);
            take.accept(drained.overflow());
        };

        Race.run(
                WRITERS,
                writer -> {
                    for (long n = 1; n <= EVENTS; n++) {
                        series.offer(n % 4 > 0 ? 0 : (int) n % 97, n, Instant.ofEpochSecond(n % 3));
                        if (n % 500 == 0) {
                            assertThatIllegalArgumentException().isThrownBy(() -> series.offer(0, -1L, Instant.EPOCH));
                        }
                    }
                },
                () -> row.assertAgree(series.get(0)),
                () -> series.snapshot().asMap().values().forEach(row::assertAgree),
                () -> {
                    drain.run();
                    take.accept(series.remove(0));
                    LockSupport.parkNanos(2_000_000);
                });
        drain.run();

        assertThat(List.of(count.get(), sum.get()))
                .containsExactly((long) WRITERS * EVENTS, WRITERS * (EVENTS * (EVENTS + 1L) / 2));
        Inside.validate(series);
    }

    @ParameterizedTest
    @EnumSource(Row.class)
    void aHotKeyIsStripedAndStaysExact(Row row) {
        CustomAggregator<String, Long, Totals> hot = Aggregator.builder().buildCustom(row.aggregate());
        LaneWatch watch = Inside.watch(hot);
        Seen fastest = row == Row.FLAT ? Seen.BYPASS : Seen.SUB_ROWS;
        AtomicLong offered = new AtomicLong();

        Race.run(
                WRITERS,
                writer -> Race.until(() -> watch.look().contains(fastest), () -> {
                    for (int i = 0; i < 1000; i++) {
                        hot.offer("hot", 3L);
                    }
                    offered.addAndGet(1000);
                }));

        row.assertAgree(hot.get("hot"));
        assertThat(hot.drain().total().get(SUM)).isEqualTo(3 * offered.get());
    }

    @ParameterizedTest
    @EnumSource(names = {"FLAT", "SKETCHES"})
    void aSteadyOfferAllocatesNothing(MeasureSet set) {
        for (Way way : List.of(Way.USUAL, Way.DIRECT)) {
            CustomTimeSeries<String, Call, Totals> series = way.on(
                            Aggregator.builder().clock(new SettableClock()))
                    .buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)), set.aggregate());

            assertThat(Allocations.onceWarm(100_000, () -> series.offer("key", Call.PLAIN)))
                    .as("%s", way)
                    .isZero();
        }
    }
}
