package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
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
        if (!retains) {
            series.merge(series.drain());
        }

        assertThat(series.ratePerSecond("a", Duration.ofMinutes(5))).isCloseTo(100, within(0.2));
    }

    @Test
    void aDrainThatIsPutBackLeavesNoTrace() {
        clock.advance(Duration.ofSeconds(25));
        TimeSeriesAggregator<String> series = builder.buildTimeSeries(MINUTES);
        Runnable steady = () ->
                assertSteady(40, () -> series.increment("a"), () -> series.ratePerSecond("a", Duration.ofHours(1)));

        steady.run();
        Snapshot<Bucket<String>, Summary> closed = series.drainBefore(clock.instant());
        assertThat(series.drainBefore(clock.instant()).size()).isZero();
        series.merge(closed);
        steady.run();

        assertThat(series.drainBefore(clock.instant())).isEqualTo(closed);
        assertThat(series.stats().corrections()).isZero();
    }

    @Test
    void aSeriesThatIsFedByMergesKeepsItsLastDrain() {
        TimeSeriesAggregator<String> local = builder.buildTimeSeries(MINUTES);
        TimeSeriesAggregator<String> global = builder.buildTimeSeries(MINUTES);
        for (int round = 0; round < 3; round++) {
            assertSteady(
                    25,
                    () -> {
                        local.increment("a");
                        global.merge(local.drain());
                    },
                    () -> global.ratePerSecond("a", MINUTE));
            assertThat(global.drain().size()).isPositive();
        }
    }

    @Test
    void anOldEventThatIsRefusedOrHasExpiredChangesNoRate() {
        clock.advance(Duration.ofHours(9));
        builder.maxKeys(1, WhenFull.REJECT);
        TimeBuckets kept = MINUTES.retain(Duration.ofHours(1));
        TimeSeriesAggregator<String> summaries = builder.buildTimeSeries(kept);
        CustomTimeSeries<String, Long, Totals> measures =
                builder.buildTimeSeries(kept, Aggregates.allOf(Measure.countIf("all", (Long value) -> true)));
        Instant old = clock.instant().minusSeconds(600);
        Instant expired = clock.instant().minusSeconds(7200);

        assertSteady(
                2,
                () -> {
                    summaries.increment("a");
                    measures.offer("a", 1L);
                    summaries.at(expired).increment("a");
                    measures.offer("a", 1L, expired);
                    assertThatIllegalStateException()
                            .isThrownBy(() -> summaries.at(old).increment("b"));
                    assertThatIllegalStateException().isThrownBy(() -> measures.offer("b", 1L, old));
                },
                () -> Math.min(
                        summaries.ratePerSecond("a", Duration.ofMinutes(15)),
                        measures.ratePerSecond("a", Duration.ofMinutes(15))));
    }

    @Test
    void aDrainWhileTheClockWasAheadIsNotTakenForOneJustNow() {
        TimeSeriesAggregator<String> series = builder.buildTimeSeries(MINUTES);
        clock.advance(Duration.ofHours(1));
        assertThat(series.drain().size()).isZero();
        clock.advance(Duration.ofHours(-1));

        for (int round = 0; round < 2; round++) {
            assertSteady(70, () -> series.increment("a"), () -> series.ratePerSecond("a", MINUTE));
            assertThat(series.drain().size()).isPositive();
        }
    }

    /** What is known of the time comes from the log after the first restart, and from a checkpoint after the second. */
    @ParameterizedTest
    @ValueSource(strings = {"built", "backfilled", "drained", "closed"})
    void aJournalKeepsSinceWhenASeriesHasItsEvents(String how, @TempDir Path directory) throws IOException {
        clock.advance(Duration.ofSeconds(25));
        for (int run = 0; run < 3; run++) {
            TimeSeriesAggregator<String> series = builder.buildTimeSeries(MINUTES);
            try (Journal unused =
                    Journal.open(series, directory, SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings())))) {
                for (int i = 1; run == 0 && how.equals("backfilled") && i <= 1000; i++) {
                    series.at(clock.instant().minusMillis(10L * i)).increment("a");
                }
                assertSteady(45, () -> series.increment("a"), () -> series.ratePerSecond("a", Duration.ofMinutes(5)));
                if (run == 0 && how.equals("drained")) {
                    assertThat(series.drain().size()).isPositive();
                    series.increment("b");
                } else if (run == 0 && how.equals("closed")) {
                    assertThat(series.drainBefore(clock.instant()).size()).isPositive();
                    series.at(SettableClock.START).increment("late");
                } else if (run == 2) {
                    assertThat(series.drain().size()).isPositive();
                    assertThat(series.stats().corrections()).isEqualTo(how.equals("closed") ? 1 : 0);
                }
            }
        }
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

        TimeSeriesAggregator<String> warmStarted = builder.buildTimeSeries(MINUTES);
        warmStarted.merge(backfilled.snapshot());
        // A merge knows only that its events are in the minute.
        assertThat(warmStarted.ratePerSecond("a", Duration.ofMinutes(10))).isEqualTo(50);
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
