package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CountAtMostTest {
    private static Summary of(AggregatorBuilder builder, double... values) {
        LongAggregator aggregator = builder.buildForLongKeys();
        IntStream.range(0, values.length).forEach(i -> aggregator.offer(i % 3, values[i]));
        return aggregator.drain().total();
    }

    private static long atMost(double[] values, double bound) {
        return Arrays.stream(values).filter(value -> value <= bound).count();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.001, 0.01, 0.5})
    void aSketchErrsOnlyWithinItsErrorAndExactValuesNever(double error) {
        Random random = new Random(1);
        for (int round = 0; round < 24; round++) {
            double scale = List.of(1.0, -1.0, 1e-310, 1e307).get(round % 4);
            double[] values = random.doubles(List.of(5, 60, 3000).get(round % 3), -0.2, 1.7)
                    .map(value -> scale * 10 * (random.nextInt(4) == 0 ? Math.rint(value) / 2 : value))
                    .toArray();
            Summary sketch = of(Aggregator.builder().quantiles(error), values);
            Summary exact = of(Aggregator.builder().exactQuantiles(10_000), values);
            for (int i = 0; i < 200; i++) {
                double bound =
                        i % 2 == 0 ? values[random.nextInt(values.length)] : sketch.quantile(random.nextDouble());
                double slack = error * Math.abs(bound);
                assertThat(exact.countAtMost(bound)).isEqualTo(atMost(values, bound));
                assertThat(sketch.countAtMost(bound))
                        .as("at most %s", bound)
                        .isBetween(
                                atMost(values, bound == 0 ? 0 : Math.nextDown(bound - slack)),
                                atMost(values, bound + slack));
            }
        }
    }

    @Test
    void theExtremesAndZeroAreExactInASketch() {
        Summary sketch = of(Aggregator.builder().quantiles(), -1, -0.0, 0, Double.MIN_VALUE, 1000, 1000.1);

        assertThat(DoubleStream.of(Double.NEGATIVE_INFINITY, -1.0001, -1, -0.0, 1000.1, Double.POSITIVE_INFINITY)
                        .mapToLong(sketch::countAtMost))
                .containsExactly(0L, 0L, 1L, 3L, 6L, 6L);
        assertThat(sketch.statistics().empty().countAtMost(1)).isZero();
    }

    @Test
    void aLongThatRoundsToTheBoundIsNotCounted() {
        LongAggregator exact = Aggregator.builder().exactQuantiles(10).buildForLongKeys();
        LongStream.of(-1, 0, 1).forEach(step -> exact.offer(1, (1L << 60) + step));

        assertThat(exact.get(1).countAtMost(0x1p60)).isEqualTo(2);
    }

    @Test
    void aHistogramCountsUpToEachBoundAndThenTheRest() {
        Summary exact = of(Aggregator.builder().exactQuantiles(10), 1, 100, 100, 101, 300, 5000);

        assertThat(exact.histogram(0, 100, 300, 1000)).containsExactly(0, 3, 2, 0, 1);
        assertThat(exact.histogram()).containsExactly(6);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> exact.histogram(2, 2))
                .withMessageContaining("2.0 after 2.0");
        assertThatIllegalArgumentException().isThrownBy(() -> exact.countAtMost(Double.NaN));
        assertThatIllegalStateException()
                .isThrownBy(() -> of(Aggregator.builder(), 1).countAtMost(1))
                .withMessageContaining("quantiles()");
    }
}
