package dev.upsum;

import static dev.upsum.SettableClock.START;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetentionTest {
    private static final TimeBuckets MINUTES = TimeBuckets.of(Duration.ofMinutes(1));
    private static final Duration HOUR = Duration.ofHours(1);

    private final SettableClock clock = new SettableClock();

    private TimeSeriesAggregator<String> keepingAnHour(AggregatorBuilder builder) {
        return builder.clock(clock).buildTimeSeries(MINUTES.retain(HOUR));
    }

    @Test
    void nothingExpiresUnlessAskedFor() {
        TimeSeriesAggregator<String> series = Aggregator.builder().clock(clock).buildTimeSeries(MINUTES);
        series.increment("a");
        clock.advance(Duration.ofDays(36_500));
        series.at(START.minus(Duration.ofDays(36_500))).increment("a");
        assertThat(series.get("a").count()).isEqualTo(2);
        assertThat(series.stats().expired()).isZero();
    }

    @Test
    void aBucketGoesOnceItsEndIsPastRetentionEvenIfNobodyWrites() {
        TimeSeriesAggregator<String> series = keepingAnHour(Aggregator.builder());
        series.increment("a");
        series.increment("a");
        clock.set(START.plus(HOUR).plusMillis(59_999));
        assertThat(series.get("a").count()).isEqualTo(2);
        clock.advance(Duration.ofMillis(1));
        assertThat(series.get("a").count()).isZero();
        assertThat(series.stats()).returns(0L, AggregatorStats::keys).returns(2L, AggregatorStats::expired);
    }

    @Test
    void whatArrivesTooLateIsCounted() {
        TimeSeriesAggregator<String> series = keepingAnHour(Aggregator.builder());
        series.increment("a");
        Snapshot<Bucket<String>, Summary> old = series.drain();
        clock.advance(HOUR.multipliedBy(2));
        series.at(START).increment("a");
        series.merge(old);
        assertThat(series.stats()).returns(0L, AggregatorStats::keys).returns(2L, AggregatorStats::expired);
    }

    @Test
    void oneFastClockEvictsNothing() {
        TimeSeriesAggregator<String> series = keepingAnHour(Aggregator.builder());
        series.at(START.plus(Duration.ofHours(24))).increment("a");
        for (int i = 0; i < 10; i++) {
            series.increment("a");
        }
        clock.advance(Duration.ofSeconds(-90));
        series.increment("a");
        assertThat(series.get("a").count()).isEqualTo(12);
        assertThat(series.stats().expired()).isZero();
    }

    @Test
    void expiryMakesRoomForKeysAndExactValues() {
        TimeSeriesAggregator<String> series =
                keepingAnHour(Aggregator.builder().exactQuantiles(1).maxKeys(1, WhenFull.REJECT));
        for (int round = 0; round < 3; round++) {
            series.increment("a");
            // A late event needs no room, so it is counted and not refused.
            series.at(START.minus(HOUR.multipliedBy(2))).increment("b");
            clock.advance(HOUR.multipliedBy(2));
        }
        assertThat(series.stats().expired()).isEqualTo(6);
    }

    @Test
    void memoryStaysFlatAsBucketsRollOver() {
        TimeSeriesAggregator<String> series = keepingAnHour(Aggregator.builder().quantiles());
        long afterADay = 0;
        for (int minute = 1; minute <= 10 * 1_440; minute++) {
            clock.advance(Duration.ofMinutes(1));
            series.increment("a");
            afterADay = minute == 1_440 ? series.stats().bytes() : afterADay;
        }
        assertThat(series.stats()).returns(61L, AggregatorStats::keys).returns(afterADay, AggregatorStats::bytes);
    }

    @Test
    void aSliceHasNoExpiredRow() {
        TimeSeriesAggregator<String> series = keepingAnHour(Aggregator.builder());
        series.increment("a");
        clock.advance(HOUR.multipliedBy(2));

        assertThat(series.slice(bucket -> true).asMap()).isEmpty();
    }

    @Test
    void writersExpireBucketsThoughNobodyReads() {
        TimeSeriesAggregator<String> series = keepingAnHour(Aggregator.builder());
        long afterADay = 0;
        for (int minute = 1; minute <= 3 * 1_440; minute++) {
            clock.advance(Duration.ofMinutes(1));
            series.increment("a");
            afterADay = minute == 1_440 ? HeapSize.of(series) : afterADay;
        }
        assertThat(HeapSize.of(series)).isLessThan(afterADay * 5 / 4);
    }

    @Test
    void whatALeaseKeptPastItsRetentionGoesWhenTheLeaseEnds() {
        TimeSeriesAggregator<String> series = keepingAnHour(Aggregator.builder().retainDrained());
        DrainLease<Bucket<String>, Summary> lease = DrainLease.acquire(series);
        series.increment("a");
        clock.advance(HOUR.multipliedBy(2));
        assertThat(series.size()).isOne();

        lease.close();

        assertThat(series.size()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void underALeaseOnlyWhatWasDeliveredExpires(boolean retainDrained) {
        TimeSeriesAggregator<String> series =
                keepingAnHour(retainDrained ? Aggregator.builder().retainDrained() : Aggregator.builder());
        try (DrainLease<Bucket<String>, Summary> lease = DrainLease.acquire(series)) {
            series.offer("a", 1);
            clock.advance(HOUR.multipliedBy(2));
            series.at(START).offer("a", 2);
            assertThat(series.get("a").sumAsLong()).isEqualTo(3);
            assertThat(series.stats().expired()).isZero();
            assertThat(lease.drain().asMap().get(new Bucket<>("a", START)).sumAsLong())
                    .isEqualTo(3);
            lease.delivered();
            assertThat(series.size()).isZero();
        }
        series.at(START).increment("a");
        assertThat(series.size()).isZero();
    }
}
