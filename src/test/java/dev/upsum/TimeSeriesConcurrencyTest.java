package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Buckets open, roll over and expire under writers and readers. The writers move the clock, so it keeps their pace. */
@Tag("optimized")
class TimeSeriesConcurrencyTest {
    private static final int EVENTS_PER_WRITER = 200_000 / Race.THREADS;
    private static final long EVENTS = (long) EVENTS_PER_WRITER * Race.THREADS;
    private static final TimeBuckets BUCKETS = TimeBuckets.of(Duration.ofMillis(500));
    private static final Duration RETENTION = Duration.ofSeconds(1);

    private final AtomicLong millis = new AtomicLong();
    private final LongAdder taken = new LongAdder();
    private LaneWatch watch;

    private AggregatorBuilder clocked(AggregatorBuilder builder) {
        return builder.clock(() -> Instant.ofEpochMilli(millis.get()));
    }

    /** Some events are on time, some race their bucket's expiry, and some are too late. */
    private IntConsumer writer(TimeSeriesAggregator<Integer> series) {
        watch = Inside.watch(series);
        return thread -> {
            Random random = new Random(thread);
            for (int i = 0; i < EVENTS_PER_WRITER; i++) {
                long now = millis.incrementAndGet();
                Recorder<Integer> recorder =
                        i % 2 == 0 ? series : series.at(Instant.ofEpochMilli(now - random.nextInt(2_000)));
                recorder.offer(random.nextInt(1 << random.nextInt(6)), 7);
                watch.look();
            }
        };
    }

    private void take(Summary summary) {
        assertThat(summary.sumAsLong()).isEqualTo(7 * summary.count());
        taken.add(summary.count());
    }

    private static Runnable reader(TimeSeriesAggregator<Integer> series) {
        return () -> {
            Summary recent = series.trailing(0, Duration.ofMillis(1_234));
            assertThat(recent.sumAsLong()).isEqualTo(7 * recent.count());
        };
    }

    @ParameterizedTest
    @CsvSource({
        "PLAIN, 1000, SHARED",
        "PLAIN, 20, SHARED",
        "PLAIN, 1000, RESTLESS",
        "ALL_WITH_SKETCH, 1000, SHARED",
        "ALL_WITH_EXACT, 20, USUAL"
    })
    void eachEventIsDrainedRemovedOrCountedAsExpired(StatisticSet statistics, int maxKeys, Way way) {
        TimeSeriesAggregator<Integer> series = clocked(way.on(statistics.builder()))
                .maxKeys(maxKeys, WhenFull.FOLD)
                .buildTimeSeries(BUCKETS.retain(RETENTION));
        Runnable drain = () -> {
            LockSupport.parkNanos(1_000_000);
            take(series.drain().total());
        };
        Race.run(Race.THREADS, writer(series), drain, reader(series), () -> take(series.remove(1)));
        drain.run();
        Inside.validate(series);
        assertThat(watch.look().contains(Seen.SHARED_LANE)).isEqualTo(way != Way.USUAL);
        assertThat(series.stats().expired()).isPositive();
        assertThat(taken.sum() + series.stats().expired()).isEqualTo(EVENTS);
        assertThat(series.size()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"false, 1000", "true, 1000", "true, 20"})
    void theHolderOfALeaseGetsEachEventOnceHoweverLate(boolean retainDrained, int maxKeys) {
        AggregatorBuilder builder = clocked(Way.SHARED.on(Aggregator.builder())).maxKeys(maxKeys, WhenFull.FOLD);
        TimeSeriesAggregator<Integer> series =
                (retainDrained ? builder.retainDrained() : builder).buildTimeSeries(BUCKETS.retain(RETENTION));
        try (DrainLease<Bucket<Integer>, Summary> lease = DrainLease.acquire(series)) {
            Runnable drain = () -> {
                take(lease.drain().total());
                lease.delivered();
            };
            Race.run(Race.THREADS, writer(series), drain, reader(series));
            drain.run();
            assertThat(taken.sum()).isEqualTo(EVENTS);
            assertThat(lease.undrainedKeys()).isZero();
            assertThat(watch.look()).contains(Seen.SHARED_LANE);
            Inside.validate(series);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "EXACT"})
    void aRangeNeverLosesAnEventAsBucketsOpen(StatisticSet statistics) {
        TimeSeriesAggregator<Integer> series =
                clocked(Way.SHARED.on(statistics.builder())).retainDrained().buildTimeSeries(BUCKETS);
        AtomicLong seen = new AtomicLong();
        Runnable drain = () -> take(series.drain().total());
        Race.run(Race.THREADS, writer(series), drain, () -> {
            long count = series.get(0).count();
            assertThat(count).isGreaterThanOrEqualTo(seen.getAndSet(count));
        });
        drain.run();
        Instant middle = Instant.ofEpochMilli(100_123);
        Summary before = series.snapshot(Instant.MIN, middle).total();
        Summary after = series.snapshot(middle, Instant.MAX).total();
        assertThat(before.count() + after.count()).isEqualTo(taken.sum()).isEqualTo(EVENTS);
    }
}
