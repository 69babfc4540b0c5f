package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.engine.Buffer;
import dev.upsum.internal.engine.EngineValidator;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When lanes and sub-rows come and go under the usual tuning, and that no event is stranded in them. */
@Tag("optimized")
class LanesConcurrencyTest {
    private final LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
    private long offered;

    private static boolean hasOwnedLane(Drainable<?, ?> aggregator) {
        return Inside.watch(aggregator).look().contains(Seen.OWNED_LANE);
    }

    private void offerUntilOwner() {
        Race.until(() -> hasOwnedLane(aggregator), () -> {
            IntStream.range(0, 5_001).forEach(i -> aggregator.offer(7, 2));
            offered += 5_001;
        });
    }

    @Test
    void aHotKeyShowsInTheStatsUntilItIsDrained() {
        offerUntilOwner();
        IntStream.range(100, 1_100).forEach(aggregator::increment);
        IntStream.range(0, 5_000).forEach(i -> aggregator.offer(7, 2));
        aggregator.offer(7, 0.5);

        assertThat(aggregator.get(7).sum()).isEqualTo(2.0 * (double) offered + 10_000.5);
        assertThat(aggregator.stats().hotKeys()).isEqualTo(1);
        assertThat(aggregator.drain().total().count()).isEqualTo(offered + 6_001);

        aggregator.offer(7, 3);

        assertThat(aggregator.stats().hotKeys()).isZero();
        assertThat(aggregator.get(7).sumAsLong()).isEqualTo(3);
    }

    @Test
    void theEventsOfAThreadThatDiedAreReadAndItsLaneIsGivenBack() {
        Race.run(1, thread -> offerUntilOwner());
        Buffer lanes = EngineValidator.bufferOf(Inside.engine(aggregator));

        assertThat(aggregator.get(7).count()).isEqualTo(offered);
        Race.until(
                () -> aggregator.stats().hotKeys() == 0 && lanes.heapBytes() < 2_000,
                () -> LockSupport.parkNanos(50_000_000));
        assertThat(aggregator.drain().total().count()).isEqualTo(offered);
    }

    @Test
    void theEventsOfAThreadThatIdlesAreDrainedAndItCarriesOnLater() throws Exception {
        ExecutorService idler = Executors.newSingleThreadExecutor();
        try {
            idler.submit(this::offerUntilOwner).get();

            assertThat(aggregator.drain().total().count()).isEqualTo(offered);

            idler.submit(() -> aggregator.offer(8, 5)).get();

            assertThat(hasOwnedLane(aggregator)).isTrue();
            assertThat(aggregator.size()).isEqualTo(1);
            assertThat(aggregator.remove(8).sumAsLong()).isEqualTo(5);
        } finally {
            idler.shutdown();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aThreadThatReadsAfterEachOfferGoesBackToTheDirectWay(boolean asksForSize) {
        offerUntilOwner();
        for (int i = 0; i < 10_000; i++) {
            aggregator.offer(7, 2);
            offered++;
            assertThat(asksForSize ? aggregator.size() : aggregator.get(7).count())
                    .isEqualTo(asksForSize ? 1 : offered);
        }
        aggregator.offer(7, 2);

        assertThat(Inside.watch(aggregator).look()).isEmpty();
    }

    @Test
    void aThreadThatOnlyReadsDoesNotKeepAHotKeyFromItsSubRows() {
        Race.run(
                1,
                thread -> {
                    offerUntilOwner();
                    Race.until(
                            () -> aggregator.stats().hotKeys() == 1,
                            () -> IntStream.range(0, 5_000).forEach(i -> aggregator.offer(7, 2)));
                },
                () -> assertThat(aggregator.get(7).sumAsLong() % 2).isZero());
    }

    @Test
    void aThreadThatFindsAStalledWriterInEveryLaneGoesTheDirectWay() {
        Thread caller = Thread.currentThread();
        Semaphore stalled = new Semaphore(0);
        Semaphore carryOn = new Semaphore(0);
        // For last(), the clock is read inside the lane.
        LongAggregator crowded = Way.SHARED
                .on(Aggregator.builder())
                .last()
                .clock(() -> {
                    if (!Thread.currentThread().equals(caller)) {
                        stalled.release();
                        carryOn.acquireUninterruptibly();
                    }
                    return Instant.EPOCH;
                })
                .buildForLongKeys();
        int lanes = Inside.engine(crowded).options.tuning().lanes();
        CompletableFuture<Void> others =
                CompletableFuture.runAsync(() -> Race.run(lanes, thread -> crowded.offer(1, 1)));
        stalled.acquireUninterruptibly(lanes);

        crowded.offer(1, 100);

        assertThat(Inside.watch(crowded).look()).as("events in lanes").isEmpty();
        carryOn.release(lanes);
        others.join();
        assertThat(crowded.get(1).sumAsLong()).isEqualTo(100 + lanes);
    }

    @Test
    void oneBusyThreadGetsTheVeryResultsOfAddingOneByOne() {
        AggregatorBuilder settings = Aggregator.builder().variance().quantiles();
        LongAggregator busy = settings.buildForLongKeys();
        SummaryAccumulator oneByOne = settings.buildAccumulator();
        Random random = new Random(5);
        Runnable burst = () -> random.doubles(20_001).forEach(value -> {
            busy.offer(1, value);
            oneByOne.offer(value);
        });
        Race.until(() -> hasOwnedLane(busy), burst);
        burst.run();

        assertThat(busy.get(1).toBytes()).isEqualTo(oneByOne.summary().toBytes());
    }

    @Test
    void keysThatThreadsShareGetSubRowsUntilTheyCool() {
        Aggregator<String> sketches = Aggregator.builder().quantiles().build();
        List<String> keys = IntStream.range(0, 60).mapToObj(i -> "key " + i).toList();
        Race.until(() -> sketches.stats().hotKeys() == 60, () -> {
            Race.run(4, thread -> IntStream.range(0, 120_000).forEach(i -> sketches.offer(keys.get(i % 60), i)));
            offered += 480_000;
        });
        Snapshot<String, Summary> hot = sketches.snapshot();

        assertThat(hot.total().count()).isEqualTo(offered);
        Race.until(() -> sketches.stats().hotKeys() == 0, () -> LockSupport.parkNanos(50_000_000));
        assertThat(sketches.drain()).isEqualTo(hot);
    }
}
