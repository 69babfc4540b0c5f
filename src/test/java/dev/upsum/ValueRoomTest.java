package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** However values come and go, exact quantiles have room for just as many more as their limit leaves. */
class ValueRoomTest {
    private static final int LIMIT = 20;
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final SettableClock clock = new SettableClock();
    private final Instant start = clock.instant();

    private TimeSeriesAggregator<String> series(AggregatorBuilder builder) {
        return builder.exactQuantiles(LIMIT)
                .clock(clock)
                .buildTimeSeries(TimeBuckets.of(MINUTE).retain(MINUTE));
    }

    private static void offer(Recorder<String> to, String key, int values) {
        IntStream.range(0, values).forEach(value -> to.offer(key, value));
    }

    private static void assertRoomFor(int values, TimeSeriesAggregator<String> series) {
        offer(series, "a", values);
        assertThatIllegalStateException().isThrownBy(() -> series.offer("a", 1));
        assertThat(series.snapshot().total().count()).isEqualTo(LIMIT);
    }

    @Test
    void aMergeTakesRoomForItsKeysAndItsOverflow() {
        TimeSeriesAggregator<String> folding = series(Aggregator.builder().maxKeys(1, WhenFull.FOLD));
        offer(folding, "a", 2);
        offer(folding, "folded", 3);
        TimeSeriesAggregator<String> series = series(Aggregator.builder());

        series.merge(folding.drain());

        assertRoomFor(LIMIT - 5, series);
    }

    @Test
    void aMergeThatIsRefusedForItsKeysTakesNone() {
        TimeSeriesAggregator<String> two = series(Aggregator.builder());
        List.of("a", "b").forEach(key -> offer(two, key, 3));
        TimeSeriesAggregator<String> series = series(Aggregator.builder().maxKeys(1, WhenFull.REJECT));

        assertThatIllegalStateException().isThrownBy(() -> series.merge(two.drain()));

        assertRoomFor(LIMIT, series);
    }

    @Test
    void aDiscardGivesBackThatOfItsKeysAlone() {
        TimeSeriesAggregator<String> series = series(Aggregator.builder());
        List.of("a", "b", "c").forEach(key -> offer(series, key, 4));

        series.discard(bucket -> !bucket.key().equals("a"));

        assertRoomFor(LIMIT - 4, series);
    }

    @Test
    void anExpiryUnderALeaseLeavesUndrainedValuesTheirs() {
        TimeSeriesAggregator<String> series = series(Aggregator.builder().retainDrained());
        try (DrainLease<Bucket<String>, Summary> lease = DrainLease.acquire(series)) {
            offer(series, "delivered", 5);
            lease.drain();
            lease.delivered();
            offer(series.at(start), "undrained", 3);
            clock.advance(Duration.ofHours(1));

            assertRoomFor(LIMIT - 3, series);
        }
    }
}
