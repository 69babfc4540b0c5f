package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("optimized")
class CustomAggregatorConcurrencyTest {
    private static final int OFFERS = 10_000;

    /** It refuses negative values. */
    private static final class Total extends SumAggregate<Integer> {
        volatile boolean combineFails;
        volatile Runnable inAdd = () -> {};
        final LongAdder combines = new LongAdder();

        Total() {
            super(Integer::longValue);
        }

        @Override
        public long[] add(long[] state, Integer value) {
            if (value < 0) {
                throw new IllegalArgumentException();
            }
            inAdd.run();
            return super.add(state, value);
        }

        @Override
        public long[] combine(long[] into, long[] from) {
            if (combineFails) {
                throw new UnsupportedOperationException();
            }
            combines.increment();
            return super.combine(into, from);
        }
    }

    @Test
    void anOrderSensitiveKeyIsNeverStripedAndKeepsEachThreadsOrderAcrossDrains() {
        CustomAggregator<String, String, String> aggregator =
                Aggregator.builder().buildCustom(new TextAggregate());
        List<String> drains = new ArrayList<>();
        Runnable drain = () -> {
            assertThat(aggregator.stats().hotKeys()).isZero();
            drains.add(aggregator.drain().total());
        };
        Race.run(
                Race.THREADS,
                thread -> IntStream.range(0, OFFERS).forEach(i -> aggregator.offer("k", thread + ":" + i + " ")),
                drain);
        drain.run();
        int[] next = new int[Race.THREADS];
        for (String offer : String.join("", drains).trim().split(" ", -1)) {
            int thread = Integer.parseInt(offer.substring(0, offer.indexOf(':')));
            assertThat(offer).isEqualTo(thread + ":" + next[thread]++);
        }
        assertThat(next).containsOnly(OFFERS);
    }

    @Test
    void aCommutativeKeyIsStripedAndItsDrainSurvivesAFailingCombine() {
        Total total = new Total();
        CustomAggregator<String, Integer, Long> aggregator =
                Aggregator.builder().buildCustom(total);
        LongAdder offered = new LongAdder();
        Runnable burst = () -> {
            Race.run(4, thread -> IntStream.range(0, OFFERS).forEach(i -> aggregator.offer("hot", 1)));
            offered.add(4 * OFFERS);
        };
        Race.until(() -> aggregator.stats().hotKeys() == 1, burst);
        burst.run();
        aggregator.offer("cold", 5);
        assertThat(aggregator.get("hot")).isEqualTo(offered.sum());

        total.combineFails = true;
        assertThatThrownBy(() -> aggregator.get("hot")).isInstanceOf(UnsupportedOperationException.class);
        Snapshot<String, Long> drained = aggregator.drain();
        assertThat(drained.asMap().get("cold")).isEqualTo(5);
        total.combineFails = false;
        assertThat(drained.asMap().get("hot")).isEqualTo(offered.sum());
    }

    @ParameterizedTest
    @EnumSource(names = {"DIRECT", "SHARED", "RESTLESS"})
    void failingOffersMergesAndDrainsTogetherLoseNothing(Way way) {
        CustomAggregator<Integer, Integer, Long> aggregator =
                way.on(Aggregator.builder()).buildCustom(new Total());
        LaneWatch watch = Inside.watch(aggregator);
        LongAdder taken = new LongAdder();
        Runnable drain = () -> taken.add(aggregator.drain().total());
        Race.run(
                Race.THREADS,
                thread -> {
                    for (int i = 0; i < OFFERS; i++) {
                        int key = i % 40;
                        if (i % 101 == 0) {
                            assertThatThrownBy(() -> aggregator.offer(key, -1))
                                    .isInstanceOf(IllegalArgumentException.class);
                        }
                        aggregator.offer(key, 1);
                        watch.look();
                    }
                },
                drain,
                () -> taken.add(aggregator.remove(3)),
                () -> aggregator.merge(aggregator.drain()));
        drain.run();
        assertThat(taken.sum()).isEqualTo((long) OFFERS * Race.THREADS);
        assertThat(aggregator.size()).isZero();
        assertThat(watch.look().contains(Seen.SUB_ROWS)).isEqualTo(way != Way.DIRECT);
        Inside.validate(aggregator);
    }

    @Test
    void anAggregateMayAskForTheSizeWhileItsKeysAreStriped() {
        Total total = new Total();
        CustomAggregator<Integer, Integer, Long> aggregator =
                Way.SHARED.on(Aggregator.builder()).buildCustom(total);
        total.inAdd = () -> assertThat(aggregator.size()).isLessThanOrEqualTo(40);

        Race.run(
                4,
                thread -> IntStream.range(0, 5 * OFFERS).forEach(i -> aggregator.offer(i % 40, 1)),
                aggregator::snapshot);

        assertThat(Inside.watch(aggregator).look()).contains(Seen.SUB_ROWS);
        assertThat(aggregator.drain().total()).isEqualTo(20L * OFFERS);
    }

    @Test
    void theStatesOfAHotKeyDoNotPileUpWhileOtherKeysAreRemoved() {
        Total total = new Total();
        CustomAggregator<String, Integer, Long> aggregator =
                Way.SHARED.on(Aggregator.builder()).buildCustom(total);
        LaneWatch watch = Inside.watch(aggregator);
        for (int round = 0; round < 500; round++) {
            IntStream.range(0, 5).forEach(i -> aggregator.offer("hot", 1));
            watch.look();
            aggregator.offer("passing", 1);
            aggregator.remove("passing");
        }
        total.combines.reset();

        assertThat(aggregator.get("hot")).isEqualTo(2_500);
        assertThat(total.combines.sum()).isLessThan(10);
        assertThat(watch.look()).contains(Seen.SUB_ROWS);
    }

    @Test
    @SuppressWarnings("ThreadPriorityCheck")
    void interruptedVirtualThreadsAllGetTheirTurnAndStayInterrupted() throws Exception {
        assumeTrue(Runtime.version().feature() >= 21, "virtual threads need JDK 21");
        Total total = new Total();
        AtomicBoolean first = new AtomicBoolean(true);
        total.inAdd = () -> {
            if (first.getAndSet(false)) {
                // Long enough for the others to queue up behind it.
                long end = System.nanoTime() + 200_000_000;
                Race.until(() -> System.nanoTime() - end > 0, Thread::yield);
            }
        };
        CustomAggregator<String, Integer, Long> aggregator =
                Aggregator.builder().buildCustom(total);
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        LongAdder stillInterrupted = new LongAdder();
        for (int i = 0; i < 2_000; i++) {
            threads.execute(() -> {
                Thread.currentThread().interrupt();
                IntStream.range(0, 500).forEach(offer -> aggregator.offer("k", 1));
                stillInterrupted.add(Thread.interrupted() ? 1 : 0);
            });
        }
        threads.shutdown();

        assertThat(threads.awaitTermination(60, TimeUnit.SECONDS)).isTrue();
        assertThat(aggregator.get("k")).isEqualTo(2_000 * 500);
        assertThat(stillInterrupted.sum()).isEqualTo(2_000);
    }
}
