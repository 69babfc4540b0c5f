package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RateTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final TimeBuckets MINUTES = TimeBuckets.of(MINUTE);

    private final SettableClock clock = new SettableClock();
    private final AggregatorBuilder builder = Aggregator.builder().clock(clock);

    /** Offers 100 a second, and from the second second on reads the rate after each. */
    private void assertSteady(int seconds, Runnable offer, Supplier<Double> rate) {
        for (int tick = 0; tick < 100 * seconds; tick++) {
            offer.run();
            clock.advance(Duration.ofMillis(10));
            if (tick >= 100) {
                assertThat(rate.get()).as("at %s", clock.instant()).isCloseTo(100, within(0.2));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"60, false", "1, false", "90, false", "3600, false", "60, true"})
    void aSteadyRateReadsTheSameAtAnyMomentFromAStartWithinABucket(int windowSeconds, boolean exact) {
        clock.advance(Duration.ofSeconds(25));
        TimeSeriesAggregator<String> series =
                (exact ? builder.exactQuantiles(100_000) : builder).buildTimeSeries(MINUTES);

        assertSteady(
                exact ? 70 : 200,
                () -> series.increment("a"),
                () -> series.ratePerSecond("a", Duration.ofSeconds(windowSeconds)));

        assertThat(series.ratePerSecond("absent", MINUTE)).isZero();
    }

    @Test
    void measuresCountEveryEventAndExpiredTimeIsLeftOut() {
        CustomTimeSeries<String, Long, Totals> series = builder.buildTimeSeries(
                MINUTES.retain(MINUTE), Aggregates.allOf(Measure.countIf("none", (Long value) -> false)));

        assertSteady(300, () -> series.offer("a", 1L), () -> series.ratePerSecond("a", Duration.ofHours(1)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void drainedTimeIsLeftOutUnlessItsEventsStay(boolean retains) {
        TimeSeriesAggregator<String> series = (retains ? builder.retainDrained() : builder).buildTimeSeries(MINUTES);
        for (int round = 0; round < 4; round++) {
            assertSteady(70, () -> series.increment("a"), () -> series.ratePerSecond("a", Duration.ofMinutes(5)));
            assertThat((round % 2 == 0 ? series.drain() : series.drainBefore(clock.instant())).size())
                    .isPositive();
        }
        series.merge(series.drain().filter(key -> !retains));

        assertThat(series.ratePerSecond("a", Duration.ofMinutes(5))).isCloseTo(100, within(0.2));
    }

    @Test
    void quietTimeCountsAndSoDoesHistoryFromBeforeTheSeriesWasBuilt() {
        TimeSeriesAggregator<String> quiet = builder.buildTimeSeries(MINUTES);
        clock.advance(Duration.ofMinutes(10).minusMillis(1));
        TimeSeriesAggregator<String> backfilled = builder.buildTimeSeries(MINUTES);
        for (int i = 0; i < 3000; i++) {
            quiet.increment("a");
            backfilled.at(clock.instant().minusMillis(10L * i + 9)).increment("a");
        }

        assertThat(quiet.ratePerSecond("a", Duration.ofMinutes(10))).isEqualTo(5);
        assertThat(backfilled.ratePerSecond("a", Duration.ofMinutes(10))).isEqualTo(100);
    }

    @Test
    void aFirstEventIsOneASecondEvenIfTheClockHadNoTimeBefore() {
        AtomicReference<Instant> replayed = new AtomicReference<>();
        TimeSeriesAggregator<String> series =
                Aggregator.builder().clock(replayed::get).buildTimeSeries(MINUTES);
        assertThat(series.drain().size()).isZero();
        replayed.set(SettableClock.START.plusSeconds(30));
        series.increment("a");

        assertThat(series.ratePerSecond("a", MINUTE)).isEqualTo(1);
        assertThatIllegalArgumentException().isThrownBy(() -> series.ratePerSecond("a", Duration.ZERO));
    }
}
