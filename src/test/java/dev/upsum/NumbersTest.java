package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The arithmetic of a summary. The tests over statistics run the fast path of plain rows and the general one. */
class NumbersTest {
    @ParameterizedTest
    @CsvSource({"5, 9, 7", "9, 5, 7"})
    void theFirstValueCountsTowardsTheExtremes(long first, long second, long third) {
        Aggregator<String> direct = Aggregator.builder().build();
        Aggregator<String> drained = Aggregator.builder().build();
        Aggregator<String> merged = Aggregator.builder().build();
        for (long value : new long[] {first, second, third}) {
            direct.offer("a", value);
            drained.offer("a", value);
            merged.merge(drained.drain());
        }
        assertThat(direct.get("a")).returns(5.0, Summary::min).returns(9.0, Summary::max);
        assertThat(merged.get("a")).isEqualTo(direct.get("a"));
    }

    @ParameterizedTest
    @EnumSource
    void negativeValuesHaveANegativeMaximum(StatisticSet statistics) {
        assertThat(ofLongs(statistics, -100, -20, -5))
                .returns(-125L, Summary::sumAsLong)
                .returns(-100.0, Summary::min)
                .returns(-5.0, Summary::max);
    }

    @ParameterizedTest
    @EnumSource
    void theMeanSurvivesASumPastTheRangeOfLong(StatisticSet statistics) {
        Summary summary = ofLongs(statistics, Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);
        assertThat(summary.mean()).isEqualTo(9.223372036854776E18);
        assertThat(summary.sum()).isEqualTo(0x1p65);
        assertThatThrownBy(summary::sumAsLong).isInstanceOf(ArithmeticException.class);
    }

    @ParameterizedTest
    @EnumSource
    void wholeSumsAreExactPastTheIntegersOfADouble(StatisticSet statistics) {
        assertThat(ofLongs(statistics, 9007199254740993L, 2).sumAsLong()).isEqualTo(9007199254740995L);
        assertThat(ofDoubles(statistics, 0x1p53, 1, 1, 1).sumAsLong()).isEqualTo(9007199254740995L);
        assertThat(ofLongs(statistics, Long.MIN_VALUE, Long.MAX_VALUE).sumAsLong())
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @EnumSource
    void aSumThatIsNotALongIsNotRoundedToOne(StatisticSet statistics) {
        for (double value : new double[] {0.5, 0x1p63, -1e19}) {
            assertThatThrownBy(ofDoubles(statistics, value)::sumAsLong).isInstanceOf(ArithmeticException.class);
        }
        assertThatThrownBy(ofDoubles(statistics, 0x1p60, 1e-30)::sumAsLong).isInstanceOf(ArithmeticException.class);
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "VARIANCE"})
    @Tag("long") // Mutation testing leaves it out.
    void tenMillionTenthsDoNotDrift(StatisticSet statistics) {
        LongAggregator aggregator = statistics.builder().buildForLongKeys();
        for (int i = 0; i < 10_000_000; i++) {
            aggregator.offer(1, 0.1);
        }
        assertThat(aggregator.get(1).sum()).isCloseTo(1_000_000, within(Math.ulp(1e6)));
    }

    @ParameterizedTest
    @EnumSource
    void smallTermsSurviveLargeOnesThatCancel(StatisticSet statistics) {
        assertThat(ofDoubles(statistics, 0.25, 1e100, 1, -1e100).sum()).isEqualTo(1.25);
    }

    @Test
    void varianceKeepsSmallDifferencesOfLongsThatNoDoubleHolds() {
        long base = 1L << 60;
        Summary offered = ofLongs(StatisticSet.VARIANCE, base + 1, base + 2, base + 4, base + 513);
        Summary merged = ofLongs(StatisticSet.VARIANCE, base + 1, base + 2)
                .combine(ofLongs(StatisticSet.VARIANCE, base + 513, base + 4));

        // The mean is base + 130.
        double expected = (129 * 129 + 128 * 128 + 126 * 126 + 383 * 383) / 3.0;
        assertThat(offered.sampleVariance()).isCloseTo(expected, within(1e-6));
        assertThat(merged.sampleVariance()).isCloseTo(expected, within(1e-6));
    }

    @Test
    void summariesThatDifferOnlyInTheirSumOrTheirVarianceAreNotEqual() {
        assertThat(ofLongs(StatisticSet.VARIANCE, 0, 2, 2, 4)).isNotEqualTo(ofLongs(StatisticSet.VARIANCE, 0, 1, 3, 4));
        assertThat(ofDoubles(StatisticSet.PLAIN, 0, 0.5, 4)).isNotEqualTo(ofDoubles(StatisticSet.PLAIN, 0, 1.5, 4));
        assertThat(ofLongs(StatisticSet.PLAIN, 0, 1L << 60, Long.MAX_VALUE))
                .isNotEqualTo(ofLongs(StatisticSet.PLAIN, 0, (1L << 60) + 1, Long.MAX_VALUE));
    }

    @Test
    void aSumThatHasComeBackFromTheEndOfTheRangeMergesIntoAnOrdinaryOne() {
        Summary back = ofDoubles(StatisticSet.PLAIN, 1e308, 1e308, -1e308, -1e308, 5);

        assertThat(ofDoubles(StatisticSet.PLAIN, 0.5).combine(back).sum()).isEqualTo(5.5);
    }

    @Test
    void aSumKeepsWhatItHadAndItsErrorWhenItNearsTheEndOfTheRange() {
        assertThat(ofDoubles(StatisticSet.VARIANCE, 1e300, 0.5, 1e308, -1e308).sum())
                .isEqualTo(1e300);
        assertThat(ofDoubles(StatisticSet.VARIANCE, 1e300, 0x1p900, 0x1p1001, -0x1p1001, -1e300)
                        .sum())
                .isCloseTo(0x1p900, within(0x1p899));
    }

    @ParameterizedTest
    @EnumSource
    void aSumPastTheRangeOfDoubleIsInfiniteAndNeverNaN(StatisticSet statistics) {
        Summary above = ofDoubles(statistics, 1e308, 1e308, 1);
        Summary below = ofDoubles(statistics, -1e308, -1e308, 1);
        assertThat(above.sum()).isEqualTo(Double.POSITIVE_INFINITY);
        assertThat(below.sum()).isEqualTo(Double.NEGATIVE_INFINITY);
        assertThat(above.combine(below).sum()).isNotNaN();
        assertThatThrownBy(above::sumAsLong).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void varianceKeepsItsDigitsFarFromZero() {
        Summary onePass = ofDoubles(StatisticSet.VARIANCE, 1e9 + 1, 1e9 + 2, 1e9 + 3);
        Summary split = ofDoubles(StatisticSet.VARIANCE, 1e9 + 1)
                .combine(ofDoubles(StatisticSet.VARIANCE, 1e9 + 2))
                .combine(ofDoubles(StatisticSet.VARIANCE, 1e9 + 3));
        assertThat(onePass).returns(1.0, Summary::sampleVariance).returns(1.0, Summary::sampleStdDev);
        assertThat(split.sampleVariance()).isEqualTo(1);
        assertThat(split.populationStdDev()).isCloseTo(Math.sqrt(2.0 / 3), within(1e-15));
    }

    @Test
    void varianceOfOneValueIsZeroForThePopulationAndUndefinedForASample() {
        Summary one = ofDoubles(StatisticSet.VARIANCE, 4.5);
        assertThat(one.populationVariance()).isZero();
        assertThat(one.sampleVariance()).isNaN();
    }

    @Test
    void variancePastTheRangeOfDoubleIsInfinite() {
        assertThat(ofDoubles(StatisticSet.VARIANCE, 1e308, -1e308, 1).sampleVariance())
                .isEqualTo(Double.POSITIVE_INFINITY);
    }

    @Test
    void anAbsentKeyHasNoEventsAndNoExtremes() {
        Summary none = ofDoubles(StatisticSet.ALL_WITH_SKETCH);
        assertThat(new long[] {none.count(), none.sumAsLong(), none.distinctCount()})
                .containsOnly(0);
        assertThat(new Double[] {none.min(), none.max(), none.mean(), none.quantile(0.5), none.sampleVariance()})
                .containsOnly(Double.NaN);
        assertThat(none.hllBytes()).asHexString().isEqualTo("118B7F");
    }

    @Test
    void theLastValueIsTheLatestAndOfTwoAtOneInstantTheLaterCall() {
        SettableClock clock = new SettableClock();
        Aggregator<String> aggregator = Aggregator.builder().last().clock(clock).build();
        aggregator.offer("a", 9);
        clock.advance(Duration.ofMillis(15));
        aggregator.offer("a", 5);
        Summary before = aggregator.drain().total();
        aggregator.offer("a", 2);
        assertThat(before).returns(5.0, Summary::lastValue).returns(clock.instant(), Summary::lastTime);
        assertThat(before.combine(aggregator.get("a")).lastValue()).isEqualTo(2);
        assertThat(aggregator.get("a").combine(before).lastValue()).isEqualTo(2);
    }

    @Test
    void theLaterCallIsLastEvenIfTheClockStepsBack() {
        SettableClock clock = new SettableClock();
        Aggregator<String> aggregator = Aggregator.builder().last().clock(clock).build();
        aggregator.offer("a", 9);
        clock.advance(Duration.ofSeconds(-90));
        aggregator.offer("a", 5);
        assertThat(aggregator.get("a").lastValue()).isEqualTo(5);
    }

    @Test
    void summariesAreEqualOnlyIfTheyReadAlike() {
        Summary summary = ofLongs(StatisticSet.PLAIN, 1, 2, 6);
        assertThat(summary)
                .isEqualTo(ofDoubles(StatisticSet.PLAIN, 6, 2, 1))
                .hasSameHashCodeAs(ofDoubles(StatisticSet.PLAIN, 6, 2, 1))
                .isNotEqualTo(ofLongs(StatisticSet.PLAIN, 1, 3, 6))
                .isNotEqualTo(ofLongs(StatisticSet.VARIANCE, 1, 2, 6));
        assertThat(ofLongs(StatisticSet.SKETCH, 1, 20, 40, 99))
                .isNotEqualTo(ofLongs(StatisticSet.SKETCH, 1, 30, 30, 99));
        assertThat(ofDoubles(StatisticSet.PLAIN, 0.0, -0.0)).isEqualTo(ofDoubles(StatisticSet.PLAIN, -0.0, 0.0));
        assertThat(summary.toString()).contains("count=3", "sum=9");
    }

    private static Summary ofLongs(StatisticSet statistics, long... values) {
        LongAggregator aggregator = statistics.builder().buildForLongKeys();
        for (long value : values) {
            aggregator.offer(1, value);
        }
        return aggregator.get(1);
    }

    private static Summary ofDoubles(StatisticSet statistics, double... values) {
        Aggregator<String> aggregator = statistics.builder().build();
        for (double value : values) {
            aggregator.offer("a", value);
        }
        return aggregator.get("a");
    }
}
