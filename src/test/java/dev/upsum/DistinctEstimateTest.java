package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import java.util.SplittableRandom;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DistinctEstimateTest {
    private final SplittableRandom random = new SplittableRandom(1);

    /** Of so many different ids, and as many events without one, so that the count of events is no help. */
    private Summary summaryOf(Distinct settings, int ids) {
        SummaryAccumulator all = Aggregator.builder().distinct(settings).buildAccumulator();
        for (int i = 0; i < ids; i++) {
            all.offerWithId(1, random.nextLong());
        }
        return all.summary().combine(all.summary());
    }

    private double meanError(Distinct settings, int ids, int trials, ToLongFunction<Summary> estimator) {
        double sum = 0;
        for (int trial = 0; trial < trials; trial++) {
            sum += (double) estimator.applyAsLong(summaryOf(settings, ids)) / ids - 1;
        }
        return sum / trials;
    }

    @ParameterizedTest
    @CsvSource({
        "4, 40, 5",
        "4, 400, 5",
        "7, 64, 5",
        "7, 320, 5",
        "11, 500, 5",
        "11, 5120, 5",
        "11, 20000, 5",
        "14, 41000, 5",
        "7, 2000, 3",
        "11, 3000, 1"
    })
    void theMeanErrorIsWithinChanceOfZero(int log2m, int ids, int registerWidth) {
        int trials = Math.min(2000, 1_500_000 / ids);
        double chance = 3 * 1.2 / Math.sqrt((double) trials * (1 << log2m));
        Distinct settings = Distinct.longIds().withLog2m(log2m).withRegisterWidth(registerWidth);

        assertThat(meanError(settings, ids, trials, Summary::distinctEstimate)).isCloseTo(0, within(chance));
    }

    @Test
    void theReleasedEstimatorHasTheBumpThatTheManualStates() {
        assertThat(meanError(Distinct.longIds().withLog2m(14), 41_000, 40, Summary::distinctCount))
                .isBetween(0.015, 0.03);
    }

    @Test
    void itIsExactWhileIdsAreKeptWholeAndNeverPassesTheEvents() {
        SummaryAccumulator all =
                Aggregator.builder().distinct(Distinct.longIds()).buildAccumulator();
        boolean releasedPasses = false;
        for (long ids = 0; ids < 1000; ids++) {
            Summary now = all.summary();
            assertThat(now.distinctEstimate()).isBetween(Math.min(ids, 161), ids);
            releasedPasses |= now.distinctCount() > ids;
            all.offerWithId(1, ids);
        }
        assertThat(releasedPasses).isTrue();
    }

    @Test
    void saturatedRegistersGiveTheNumberOfEvents() {
        assertThat(summaryOf(Distinct.longIds().withLog2m(4).withRegisterWidth(1), 1000)
                        .distinctEstimate())
                .isEqualTo(2000);
    }

    @Test
    void itNeedsDistinctIds() {
        assertThatIllegalStateException()
                .isThrownBy(Aggregator.builder().buildAccumulator().summary()::distinctEstimate);
    }
}
