package dev.upsum;

import static dev.upsum.SettableClock.START;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A series that retains what is drained, with retention, while a flusher delivers it. */
@Timeout(120)
class ExpiryUnderLeaseTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final Duration RETENTION = Duration.ofMinutes(10);

    private final SettableClock clock = new SettableClock();
    private final Map<Bucket<?>, Long> delivered = new ConcurrentHashMap<>();
    private final AtomicLong keyless = new AtomicLong();
    private final AtomicInteger writesLeft = new AtomicInteger(Integer.MAX_VALUE);

    private <K> TimeSeriesAggregator<K> series(AggregatorBuilder builder) {
        return builder.retainDrained()
                .clock(clock)
                .buildTimeSeries(TimeBuckets.of(MINUTE).retain(RETENTION));
    }

    private <K> Flusher<Bucket<K>, Summary> flush(TimeSeriesAggregator<K> series) {
        return Flusher.builder(series, batch -> {
                    if (writesLeft.getAndDecrement() <= 0) {
                        throw new IOException("the sink is down");
                    }
                    batch.snapshot()
                            .asMap()
                            .forEach((key, summary) -> delivered.merge(key, summary.count(), Long::sum));
                    keyless.addAndGet(batch.snapshot().overflow().count());
                })
                .every(Duration.ofDays(1))
                .backoff(Duration.ofDays(1), Duration.ofDays(1))
                .start();
    }

    @Test
    void anEventThatArrivesAsItsBucketExpiresIsNeverOutOfSight() {
        TimeSeriesAggregator<Integer> series = series(Aggregator.builder().maxKeys(20_000, WhenFull.REJECT));
        try (Flusher<Bucket<Integer>, Summary> flusher = flush(series)) {
            IntStream.range(0, 20_000).forEach(series::increment);
            flusher.flush();
            series.at(START).offer(0, 7);
            clock.advance(RETENTION.multipliedBy(2));

            Race.run(
                    1,
                    thread -> series.size(),
                    () -> assertThat(series.core
                                    .undrained(new Bucket<>(0, START))
                                    .result()
                                    .sumAsLong())
                            .isEqualTo(7));

            assertThat(series.size()).isEqualTo(1);
            flusher.flush();
            assertThat(delivered).containsEntry(new Bucket<>(0, START), 2L);
            assertThat(series.stats()).returns(0L, AggregatorStats::keys).returns(20_001L, AggregatorStats::expired);
        }
    }

    @ParameterizedTest
    @CsvSource({"REJECT, 12", "FOLD, 12", "REJECT, 100000"})
    @Tag("optimized")
    void lateEventsThatRaceWithExpiryAreEachDeliveredUnderTheirKeys(WhenFull whenFull, int maxKeys) {
        TimeSeriesAggregator<Integer> series =
                series(Way.SHARED.on(Aggregator.builder()).maxKeys(maxKeys, whenFull));
        Map<Bucket<?>, Long> accepted = new ConcurrentHashMap<>();
        clock.advance(Duration.ofHours(1));
        try (Flusher<Bucket<Integer>, Summary> flusher = flush(series)) {
            Race.run(
                    4,
                    thread -> {
                        Random random = new Random(thread);
                        for (int i = 0; i < 5_000; i++) {
                            Bucket<Integer> late = new Bucket<>(
                                    random.nextInt(20), START.plus(MINUTE.multipliedBy(random.nextInt(8))));
                            try {
                                series.at(late.start()).increment(late.key());
                                accepted.merge(late, 1L, Long::sum);
                            } catch (IllegalStateException full) {
                                assertThat(full).hasMessageContaining("no room");
                            }
                            if (random.nextInt(8) == 0) {
                                flusher.flush();
                            }
                        }
                    },
                    () -> {
                        clock.advance(MINUTE);
                        series.size();
                    });
            flusher.flush();

            long offered = accepted.values().stream().mapToLong(Long::longValue).sum();
            assertThat(keyless).hasValue(series.stats().folded());
            assertThat(delivered.values().stream().mapToLong(Long::longValue).sum() + keyless.get())
                    .isEqualTo(offered);
            assertThat(whenFull == WhenFull.FOLD || delivered.equals(accepted)).isTrue();
            assertThat(series.stats()).returns(0L, AggregatorStats::keys).returns(offered, AggregatorStats::expired);
        }
    }

    @Test
    void deliveredBucketsExpireThroughAnOutageAndUndeliveredOnesWait() {
        TimeSeriesAggregator<String> series = series(Aggregator.builder().maxKeys(4, WhenFull.REJECT));
        try (Flusher<Bucket<String>, Summary> flusher = flush(series)) {
            List.of("a", "b").forEach(series::increment);
            flusher.flush();
            writesLeft.set(0);
            clock.advance(MINUTE);
            series.increment("drained");
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            clock.advance(MINUTE);
            series.increment("undrained");

            clock.advance(Duration.ofHours(1));
            List.of("c", "d").forEach(series::increment);

            assertThat(series.snapshot(Instant.MIN, Instant.MAX).asMap())
                    .containsOnlyKeys("drained", "undrained", "c", "d");
            assertThat(series.stats().expired()).isEqualTo(2);

            writesLeft.set(1);
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            assertThat(series.snapshot(Instant.MIN, Instant.MAX).asMap()).containsOnlyKeys("undrained", "c", "d");
            writesLeft.set(Integer.MAX_VALUE);
        }
        assertThat(delivered).hasSize(6);
    }
}
