package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Random;

/**
 * The model that aggregators are tested against: keep every event, and compute each statistic from its definition.
 *
 * @param value a Long or a Double, as it was offered
 * @param id null if the event has none
 * @param call the position of the offer among all offers
 */
record NaiveEvent(Number value, Long id, Instant time, long call) {
    private static final MathContext PRECISION = MathContext.DECIMAL128;
    private static final int[] PERCENTILES = {0, 7, 50, 99, 100};

    /** Ids are few enough for a distinct count to be exact. */
    static NaiveEvent random(Random random, boolean wholeOnly, boolean mayHaveId, Instant time, long call) {
        if (mayHaveId && random.nextBoolean()) {
            return new NaiveEvent((double) random.nextInt(-9, 99), random.nextLong(100), time, call);
        }
        Number value;
        switch (random.nextInt(wholeOnly ? 40 : 50) / 10) {
            case 0 -> value = 1L;
            case 1 -> value = random.nextLong(-1_000, 1_000);
            case 2 -> value = (double) random.nextInt(-5, 5);
            case 3 -> value = random.nextLong() >> (random.nextInt(8) == 0 ? 0 : 40);
            default -> value = random.nextGaussian() * 100;
        }
        return new NaiveEvent(value, null, time, call);
    }

    <K> void offerTo(Recorder<K> recorder, K key) {
        if (id != null) {
            recorder.offerWithId(key, value.doubleValue(), id);
        } else if (value.equals(1L)) {
            recorder.increment(key);
        } else if (value instanceof Long whole) {
            recorder.offer(key, whole.longValue());
        } else {
            recorder.offer(key, value.doubleValue());
        }
    }

    private BigDecimal exact() {
        return value instanceof Long whole ? BigDecimal.valueOf(whole) : new BigDecimal(value.doubleValue());
    }

    /** Checks every statistic that the summary keeps. */
    static void assertSummarizes(Summary summary, List<NaiveEvent> events) {
        assertThat(summary.count()).as("count").isEqualTo(events.size());
        Statistics kept = summary.statistics();
        if (kept.distinct().isPresent()) {
            assertThat(summary.distinctCount())
                    .as("distinct count")
                    .isEqualTo(events.stream()
                            .map(NaiveEvent::id)
                            .filter(Objects::nonNull)
                            .distinct()
                            .count());
        }
        if (events.isEmpty()) {
            assertThat(summary.sum()).isZero();
            assertThat(List.of(summary.min(), summary.max(), summary.mean())).containsOnly(Double.NaN);
            return;
        }
        double[] sorted =
                events.stream().mapToDouble(e -> e.value.doubleValue()).sorted().toArray();
        assertThat(summary.min()).as("min").isEqualTo(sorted[0]);
        assertThat(summary.max()).as("max").isEqualTo(sorted[sorted.length - 1]);
        assertSums(summary, events);
        if (kept.hasLast()) {
            NaiveEvent last = events.stream()
                    .max(Comparator.comparing(NaiveEvent::time).thenComparingLong(NaiveEvent::call))
                    .orElseThrow();
            assertThat(summary.lastTime()).as("last time").isEqualTo(last.time);
            assertThat(summary.lastValue()).as("last value").isEqualTo(last.value.doubleValue());
        }
        if (kept.hasExactQuantiles() || kept.quantileError().isPresent()) {
            for (int percentile : PERCENTILES) {
                double exact = sorted[Math.max(1, (percentile * sorted.length + 99) / 100) - 1];
                assertThat(summary.quantile(percentile / 100.0))
                        .as("p%d", percentile)
                        .isCloseTo(
                                exact,
                                within(Math.abs(exact) * kept.quantileError().orElse(0)));
            }
        }
    }

    private static void assertSums(Summary summary, List<NaiveEvent> events) {
        BigDecimal count = BigDecimal.valueOf(events.size());
        BigDecimal sum = events.stream().map(NaiveEvent::exact).reduce(BigDecimal.ZERO, BigDecimal::add);
        assertClose("sum", summary.sum(), sum, 1e-13);
        assertClose("mean", summary.mean(), sum.divide(count, PRECISION), 1e-13);
        if (sum.scale() == 0 && sum.toBigInteger().bitLength() < Long.SIZE) {
            assertThat(summary.sumAsLong()).as("whole sum").isEqualTo(sum.longValueExact());
        }
        if (summary.statistics().hasVariance() && events.size() > 1) {
            BigDecimal squares = events.stream().map(e -> e.exact().pow(2)).reduce(BigDecimal.ZERO, BigDecimal::add);
            BigDecimal deviations = squares.multiply(count).subtract(sum.pow(2)).divide(count, PRECISION);
            assertClose("variance", summary.populationVariance(), deviations.divide(count, PRECISION), 1e-10);
            BigDecimal freedom = count.subtract(BigDecimal.ONE);
            assertClose("sample variance", summary.sampleVariance(), deviations.divide(freedom, PRECISION), 1e-10);
        }
    }

    private static void assertClose(String what, double actual, BigDecimal exact, double relativeError) {
        double expected = exact.doubleValue();
        assertThat(actual).as(what).isCloseTo(expected, within(Math.abs(expected) * relativeError));
    }
}
