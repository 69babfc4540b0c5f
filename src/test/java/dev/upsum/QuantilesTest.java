package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What exact quantiles and sketches both promise. */
class QuantilesTest {
    private static final String KEY = "key";
    private static final int[] TEN_THOUSANDTHS = {0, 1, 700, 2500, 5000, 9000, 9500, 9900, 9990, 9999, 10_000};

    enum Mode {
        EXACT(0),
        SKETCH(0.01),
        FINE_SKETCH(0.001);

        final double error;

        Mode(double error) {
            this.error = error;
        }

        AggregatorBuilder builder() {
            return switch (this) {
                case EXACT -> Aggregator.builder().exactQuantiles(1_000_000);
                case SKETCH -> Aggregator.builder().quantiles();
                case FINE_SKETCH -> Aggregator.builder().quantiles(error);
            };
        }

        Summary of(DoubleStream values) {
            Aggregator<String> aggregator = builder().build();
            values.forEach(value -> aggregator.offer(KEY, value));
            return aggregator.get(KEY);
        }

        void assertQuantile(Summary summary, double q, double expected) {
            assertThat(summary.quantile(q))
                    .as("quantile %s of %s", q, summary)
                    .isCloseTo(expected, within(Math.abs(expected) * error))
                    .isBetween(summary.min(), summary.max());
        }

        void assertMatchesSorted(Summary summary, double[] values) {
            double[] sorted = values.clone();
            Arrays.sort(sorted);
            assertThat(summary.count()).isEqualTo(sorted.length);
            for (int parts : TEN_THOUSANDTHS) {
                long rank = Math.max(1, ((long) parts * sorted.length + 9_999) / 10_000);
                if (sorted.length == 0) {
                    assertThat(summary.quantile(parts / 1e4)).isNaN();
                } else {
                    assertQuantile(summary, parts / 1e4, sorted[(int) rank - 1]);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void theRankComesFromTheDecimalThatWasWritten(Mode mode) {
        mode.assertQuantile(mode.of(range(1, 100)), 0.07, 7);
        mode.assertQuantile(mode.of(DoubleStream.concat(repeat(1, 999), repeat(1e6, 1))), 0.999, 1);
    }

    @ParameterizedTest
    @EnumSource
    void theRankIsRoundedUp(Mode mode) {
        mode.assertQuantile(mode.of(DoubleStream.of(1, 1000)), 0.99, 1000);
    }

    @ParameterizedTest
    @EnumSource
    void noAnswerLiesOutsideTheData(Mode mode) {
        assertThat(mode.of(repeat(1, 1000)).quantiles(0, 0.01, 0.5, 0.9999, 1)).containsOnly(1);
    }

    @ParameterizedTest
    @EnumSource
    void theWholeRangeOfDoublesFitsInLittleSpace(Mode mode) {
        double[] values = {0, -3, 1e-77, 0.15, 1e300, Double.MAX_VALUE};
        Aggregator<String> aggregator = mode.builder().build();
        Arrays.stream(values).forEach(value -> aggregator.offer(KEY, value));
        Summary summary = aggregator.get(KEY);

        mode.assertMatchesSorted(summary, values);
        mode.assertQuantile(summary, 0.6, 0.15);
        mode.assertQuantile(summary, 0.8, 1e300);
        assertThat(summary.min()).isEqualTo(-3);
        assertThat(summary.max()).isEqualTo(Double.MAX_VALUE);
        assertThat(aggregator.stats().bytes()).isLessThan(4_000);
    }

    @ParameterizedTest
    @EnumSource
    void oneOutlierDoesNotBlurTheRest(Mode mode) {
        double[] values = DoubleStream.concat(new Random(1).doubles(10_000, 19, 21), repeat(1e30, 1))
                .toArray();

        mode.assertMatchesSorted(mode.of(Arrays.stream(values)), values);
    }

    @ParameterizedTest
    @EnumSource
    void aLopsidedMergeIsTheSameEitherWayRound(Mode mode) {
        Summary small = mode.of(range(1, 1000));
        Summary large = mode.of(range(1001, 4000));

        assertThat(small.combine(large)).isEqualTo(large.combine(small));
        assertThat(small.combine(large).count()).isEqualTo(4000);
        mode.assertQuantile(small.combine(large), 0.5, 2000);
        mode.assertQuantile(large.combine(small), 0.5, 2000);
    }

    @ParameterizedTest
    @EnumSource
    void severalQuantilesComeBackInTheOrderAsked(Mode mode) {
        Summary summary = mode.of(range(1, 5000));

        assertThat(summary.quantiles(0.99, 0.1, 0.99))
                .containsExactly(summary.quantile(0.99), summary.quantile(0.1), summary.quantile(0.99));
        assertThat(summary.quantiles()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aQuantileOutsideZeroToOneIsRefusedEvenWithNoEvents(Mode mode) {
        for (Summary summary : List.of(mode.of(range(1, 3)), mode.of(DoubleStream.empty()))) {
            for (double q : new double[] {-0.1, 99, Double.NaN}) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> summary.quantile(q))
                        .withMessageContaining(Double.toString(q));
            }
        }
    }

    @Test
    void quantilesThatWereNotEnabledCannotBeRead() {
        Summary plain = Aggregator.builder().build().get(KEY);

        assertThatIllegalStateException().isThrownBy(() -> plain.quantile(0.5));
        assertThatIllegalStateException()
                .isThrownBy(() -> Mode.SKETCH.of(range(1, 3)).interpolatedQuantile(0.5))
                .withMessageContaining("exactQuantiles");
    }

    @ParameterizedTest
    @EnumSource
    void jvmPausesHaveTheirPublishedPercentiles(Mode mode) {
        Summary pauses = mode.of(SharedData.table("latency/jhiccup.tsv").stream()
                .flatMapToDouble(
                        row -> repeat(Double.parseDouble(row.get("value_high")), Integer.parseInt(row.get("count")))));

        mode.assertQuantile(pauses, 0.5, 344_063);
        mode.assertQuantile(pauses, 0.99, 1_434_451_967);
        mode.assertQuantile(pauses, 0.999, 1_753_219_071);
    }

    @ParameterizedTest
    @EnumSource
    void aContendedKeyDrainedMeanwhileKeepsEveryValue(Mode mode) {
        Aggregator<String> source = mode.builder().build();
        Aggregator<String> sink = mode.builder().build();
        IntStream.rangeClosed(1, 200_000).parallel().forEach(value -> {
            source.offer(KEY, value);
            if (value % 20_011 == 0) {
                sink.merge(source.drain());
            }
        });

        mode.assertMatchesSorted(
                sink.get(KEY).combine(source.get(KEY)), range(1, 200_000).toArray());
    }

    @ParameterizedTest
    @EnumSource
    void anyRangeOfEventsInAnyOrderMatchesASortedArray(Mode mode) {
        Random random = new Random(2);
        List<DoubleSupplier> distributions = List.of(
                () -> Math.exp(3 * random.nextGaussian()),
                () -> random.nextInt(7) - 3,
                () -> 1e9 + random.nextDouble(),
                () -> random.nextInt(4) == 0 ? 0 : random.nextGaussian() * 1e-200);
        for (int trial = 0; trial < 24; trial++) {
            long bucket = new long[] {1_000, 60_000, Duration.ofDays(60).toMillis()}[trial % 3];
            long span = bucket * (1 + random.nextInt(1 << random.nextInt(9)));
            int count = 1 + random.nextInt(trial % 5 == 0 ? 300 : 30_000);
            double[] values = DoubleStream.generate(distributions.get(trial % 4))
                    .limit(count)
                    .toArray();
            long[] times = random.longs(count, -span / 2, span / 2).toArray();
            if (random.nextBoolean()) {
                Arrays.sort(times);
            }
            if (random.nextBoolean()) {
                Arrays.sort(values);
            }
            TimeSeriesAggregator<String> series =
                    mode.builder().buildTimeSeries(TimeBuckets.of(Duration.ofMillis(bucket)));
            for (int i = 0; i < count; i++) {
                series.at(Instant.ofEpochMilli(times[i])).offer(KEY, values[i]);
            }
            for (int query = 0; query < 6; query++) {
                // Edges on the times of events, where being off by one shows.
                long[] edges = random.ints(2, 0, count)
                        .mapToLong(i -> times[i])
                        .sorted()
                        .toArray();
                long step = mode == Mode.EXACT ? 1 : bucket;
                double[] inRange = IntStream.range(0, count)
                        .filter(i -> Math.floorDiv(times[i], step) * step >= edges[0])
                        .filter(i -> Math.floorDiv(times[i], step) * step < edges[1])
                        .mapToDouble(i -> values[i])
                        .toArray();
                mode.assertMatchesSorted(
                        series.get(KEY, Instant.ofEpochMilli(edges[0]), Instant.ofEpochMilli(edges[1])), inRange);
            }
        }
    }

    private static DoubleStream range(int first, int last) {
        return IntStream.rangeClosed(first, last).asDoubleStream();
    }

    private static DoubleStream repeat(double value, int times) {
        return DoubleStream.generate(() -> value).limit(times);
    }
}
