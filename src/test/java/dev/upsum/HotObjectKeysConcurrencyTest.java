package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Offers that find their sub-rows by an object key, and bypass their lane's log. */
@Tag("optimized")
class HotObjectKeysConcurrencyTest {
    private static final int KEYS = 12;
    private static final int BUCKETS = 3;
    private static final int ROUNDS = 2_000;

    private final Semaphore comparing = new Semaphore(0);
    private final Semaphore carryOn = new Semaphore(0);

    private HookedKey pausingOnce(int id) {
        Semaphore once = new Semaphore(1);
        return new HookedKey(id, () -> {
            if (once.tryAcquire()) {
                comparing.release();
                carryOn.acquireUninterruptibly();
            }
        });
    }

    private static long offerUntilBypassed(Aggregator<HookedKey> aggregator, int id) {
        long offers = 0;
        do {
            aggregator.increment(new HookedKey(id));
            offers++;
        } while (!Inside.watch(aggregator).look().contains(Seen.BYPASS) && offers < 1_000);
        assertThat(offers).isLessThan(1_000);
        return offers;
    }

    /** Each row is offered one value only, so an event in a wrong row or half in one shows in its sum. */
    private static long valueOf(int key, long second) {
        return 1 + key + KEYS * second;
    }

    private static void assertWhole(Summary summary, long value) {
        assertThat(summary.sumAsLong()).isEqualTo(value * summary.count());
        // Reading stored bytes checks that a sketch holds exactly as many events as the count says.
        assertThat(Summary.fromBytes(summary.toBytes())).isEqualTo(summary);
    }

    @ParameterizedTest
    @CsvSource({"USUAL, PLAIN", "SHARED, PLAIN", "USUAL, SKETCH", "SHARED, SKETCH"})
    void eachEventReachesItsOwnKeyAndBucketOnce(Way way, StatisticSet statistics) {
        TimeSeriesAggregator<HookedKey> series =
                way.on(statistics.builder()).buildTimeSeries(TimeBuckets.of(Duration.ofSeconds(1)));
        LaneWatch watch = Inside.watch(series);
        AtomicLongArray taken = new AtomicLongArray(KEYS * BUCKETS);
        Runnable drain = () -> series.drain().asMap().forEach((bucket, summary) -> {
            long value = valueOf(bucket.key().id(), bucket.start().getEpochSecond());
            assertWhole(summary, value);
            taken.addAndGet((int) value - 1, summary.count());
        });
        long[] offered = {0};

        Race.until(() -> offered[0] > 0 && watch.look().contains(Seen.BYPASS), () -> {
            Race.run(
                    Race.THREADS,
                    thread -> IntStream.range(0, ROUNDS * KEYS * BUCKETS).forEach(i -> {
                        int second = i / KEYS % BUCKETS;
                        series.at(Instant.ofEpochSecond(second))
                                .offer(new HookedKey(i % KEYS), valueOf(i % KEYS, second));
                    }),
                    () -> {
                        for (int key = 0; key < 100 * KEYS; key++) {
                            watch.look();
                            assertWhole(
                                    series.get(new HookedKey(key % KEYS), Instant.EPOCH, Instant.ofEpochSecond(1)),
                                    valueOf(key % KEYS, 0));
                        }
                        drain.run();
                    });
            offered[0] += (long) Race.THREADS * ROUNDS;
        });
        Inside.validate(series);
        drain.run();

        assertThat(IntStream.range(0, taken.length()).mapToLong(taken::get)).containsOnly(offered[0]);
    }

    @Test
    void sketchesGetLanesOnlyOnceThereIsASecondWriter() {
        Aggregator<HookedKey> aggregator = Aggregator.builder().quantiles().build();
        LaneWatch watch = Inside.watch(aggregator);
        Runnable burst = () -> IntStream.range(0, 100_000).forEach(i -> aggregator.offer(new HookedKey(0), i));

        for (int round = 0; round < 10; round++) {
            burst.run();
            assertThat(watch.look()).isEmpty();
        }

        Race.until(() -> watch.look().contains(Seen.SHARED_LANE), () -> Race.run(2, thread -> burst.run()));
    }

    @Test
    void aSubRowThatPassesToAnotherKeyDuringALookupIsLeftAlone() {
        Aggregator<HookedKey> aggregator = Way.SHARED.on(Aggregator.builder()).build();
        long first = offerUntilBypassed(aggregator, 0);
        CompletableFuture<Void> late = CompletableFuture.runAsync(() -> {
            // A thread bypasses only in a lane that it has used.
            aggregator.increment(new HookedKey(0));
            aggregator.offer(pausingOnce(0), 100);
        });
        comparing.acquireUninterruptibly();

        assertThat(aggregator.drain().total().count()).isEqualTo(first + 1);
        IntStream.range(0, 21).forEach(i -> aggregator.increment(new HookedKey(2)));
        carryOn.release();
        late.join();

        assertThat(aggregator.get(new HookedKey(0)).sumAsLong()).isEqualTo(100);
        assertThat(aggregator.get(new HookedKey(2)).sumAsLong()).isEqualTo(21);
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "ALL_WITH_SKETCH"})
    void aReaderInASlowEqualsHoldsUpNoDrain(StatisticSet statistics) {
        Aggregator<HookedKey> aggregator = statistics.builder().build();
        aggregator.offer(new HookedKey(0), 5);
        CompletableFuture<Summary> read = CompletableFuture.supplyAsync(() -> aggregator.get(pausingOnce(0)));
        comparing.acquireUninterruptibly();

        Race.run(1, thread -> {
            Map<HookedKey, Summary> drained = aggregator.drain().asMap();
            assertThat(drained.get(new HookedKey(0)).sumAsLong()).isEqualTo(5);
        });
        carryOn.release();

        assertThat(read.join().count()).isZero();
    }
}
