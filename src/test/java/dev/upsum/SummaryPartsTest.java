package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.math.BigDecimal;
import org.junit.jupiter.api.Test;

class SummaryPartsTest {
    private static Summary summaryOf(AggregatorBuilder settings, double... values) {
        SummaryAccumulator accumulator = settings.buildAccumulator();
        for (double value : values) {
            accumulator.offer(value);
        }
        return accumulator.summary();
    }

    @Test
    void theScaleOfASumTellsWhetherItsValuesWereWhole() {
        assertThat(SummaryParts.exactSum(summaryOf(Aggregator.builder(), 4, 6))).hasToString("10");
        assertThat(SummaryParts.exactSum(summaryOf(Aggregator.builder(), 4.5, 5.5)))
                .hasToString("10.0");
    }

    @Test
    void aRebuiltSummaryMergesVarianceAboutAMeanThatNoDoubleHolds() {
        SummaryAccumulator later = Aggregator.builder().variance().buildAccumulator();
        later.offer((1L << 60) + 3);
        BigDecimal sum = BigDecimal.valueOf((1L << 60) + 1 + (1L << 60) + 2);

        Summary rebuilt = SummaryParts.of(later.summary().statistics(), 2, sum, 0x1p60, 0x1p60)
                .setSquaredDeviations(0.5)
                .toSummary();

        assertThat(rebuilt.combine(later.summary()).sampleVariance()).isEqualTo(1);
    }

    @Test
    void partsThatNoEventsCouldProduceAreRefused() {
        Statistics binned = summaryOf(Aggregator.builder().quantiles()).statistics();
        Statistics varied = summaryOf(Aggregator.builder().variance()).statistics();

        assertThatIllegalArgumentException().isThrownBy(() -> SummaryParts.of(binned, 0, BigDecimal.ONE, 1, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> SummaryParts.of(binned, 1, BigDecimal.ONE, 2, 1));
        assertThatIllegalArgumentException().isThrownBy(SummaryParts.of(varied, 1, BigDecimal.ONE, 1, 1)::toSummary);
        SummaryParts parts = SummaryParts.of(binned, 2, BigDecimal.ZERO, 0, 0).addBin(0, 1);
        assertThatIllegalArgumentException().isThrownBy(parts::toSummary);
        assertThatIllegalArgumentException().isThrownBy(() -> parts.addBin(0, 2));
        assertThatIllegalStateException().isThrownBy(() -> parts.setSquaredDeviations(0));

        assertThat(parts.addBin(0, 1).toSummary())
                .isEqualTo(summaryOf(Aggregator.builder().quantiles(), 0, 0));
    }
}
