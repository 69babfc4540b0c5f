package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Races between offers and everything that moves a row. Each ends in an exact account of the events. */
class AggregatorConcurrencyTest {
    @Test
    void eachEventLandsInExactlyOneDrainWhileTheTableGrows() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        LongAdder drained = new LongAdder();
        Runnable drain = () -> drained.add(aggregator.drain().total().count());
        Race.run(4, thread -> IntStream.range(0, 250_000).forEach(i -> aggregator.increment(i / 3)), drain);
        drain.run();
        assertThat(drained.sum()).isEqualTo(1_000_000);
    }

    @ParameterizedTest
    @CsvSource({
        "LONGS, PLAIN, false, false",
        "LONGS, PLAIN, false, true",
        "STRINGS, PLAIN, true, false",
        "COLLIDING, PLAIN, false, true",
        "LONGS, ALL_WITH_SKETCH, true, true",
        "COLLIDING, ALL_WITH_SKETCH, false, false",
        "STRINGS, EXACT, false, false"
    })
    void drainsAndRemovalsTogetherTakeEachEventOnce(
            KeyKind kind, StatisticSet statistics, boolean capped, boolean restless) {
        AggregatorBuilder builder = restless ? statistics.builder().tuning(Race.RESTLESS) : statistics.builder();
        KeyKind.Subject subject = kind.build(capped ? builder.maxKeys(300, WhenFull.FOLD) : builder);
        Object[] keys = IntStream.range(0, 1_024).mapToObj(kind::key).toArray();
        Ledger offered = new Ledger();
        Ledger taken = new Ledger();
        Random victims = new Random(12);
        Runnable drain = () -> {
            Snapshot<Object, Summary> snapshot = subject.drainable().drain();
            assertThat(snapshot.size()).isLessThanOrEqualTo(capped ? 300 : keys.length);
            taken.add(snapshot.total());
            LockSupport.parkNanos(2_000_000);
        };
        Race.run(
                Race.THREADS,
                thread -> {
                    Random random = new Random(thread);
                    for (int i = 0; i < (restless ? 40_000 : 400_000) / Race.THREADS; i++) {
                        // Halves now and then make rows change their form under the race.
                        double value = random.nextInt(1_000) + (i % 500 == 0 ? 0.5 : 0);
                        subject.recorder().offer(skewed(keys, random), value);
                        offered.add(1, value);
                    }
                },
                drain,
                drain,
                () -> taken.add(subject.remove(skewed(keys, victims))),
                () -> subject.drainable().merge(subject.drainable().drain()),
                subject::stats);
        drain.run();
        assertThat(taken.totals()).isEqualTo(offered.totals());
        assertThat(subject.stats()).returns(0L, AggregatorStats::keys);
        assertThat(subject.stats().hotKeys()).isZero();
    }

    private static Object skewed(Object[] keys, Random random) {
        return keys[random.nextInt(1 << random.nextInt(11))];
    }

    private static final class Ledger {
        private final LongAdder events = new LongAdder();
        private final LongAdder halves = new LongAdder();

        void add(long count, double sum) {
            events.add(count);
            halves.add((long) (2 * sum));
        }

        void add(Summary summary) {
            add(summary.count(), summary.sum());
        }

        long[] totals() {
            return new long[] {events.sum(), halves.sum()};
        }
    }

    @ParameterizedTest
    @EnumSource
    void anOfferThatReturnedIsSeenFromAnyThreadWhileTheTableGrows(KeyKind kind) {
        KeyKind.Subject subject = kind.build(Aggregator.builder().retainDrained());
        int keys = kind == KeyKind.COLLIDING ? 3_000 : 60_000;
        AtomicLongArray progress = new AtomicLongArray(4);
        LongAdder drained = new LongAdder();
        Random random = new Random(13);
        Runnable drain = () -> drained.add(subject.drainable().drain().total().count());
        Race.run(
                4,
                thread -> {
                    for (int i = 0; i < keys; i++) {
                        subject.recorder().increment(kind.key(i));
                        progress.set(thread, i + 1);
                    }
                },
                () -> {
                    int key = Math.max(0, (int) progress.get(random.nextInt(4)) - 1 - random.nextInt(50));
                    long returned = IntStream.range(0, 4)
                            .filter(t -> progress.get(t) > key)
                            .count();
                    assertThat(subject.get(kind.key(key)).count()).isBetween(returned, 4L);
                },
                () -> {
                    long returned =
                            IntStream.range(0, 4).mapToLong(progress::get).sum();
                    assertThat(subject.drainable().snapshot().total().count()).isBetween(returned, 4L * keys);
                },
                drain);
        drain.run();
        assertThat(drained.sum()).isEqualTo(4L * keys);
        assertThat(subject.drainable().snapshot().asMap().values())
                .hasSize(keys)
                .allMatch(s -> s.count() == 4);
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "ALL_WITH_SKETCH", "EXACT"})
    void aReaderNeverSeesHalfAnEvent(StatisticSet statistics) {
        Aggregator<String> aggregator = statistics.builder().build();
        LongAdder taken = new LongAdder();
        Race.run(
                4,
                thread -> IntStream.range(0, 150_000).forEach(i -> aggregator.offer("a", 7)),
                () -> assertAllSevens(aggregator.get("a")),
                () -> assertAllSevens(aggregator.snapshot().total()),
                () -> {
                    LockSupport.parkNanos(5_000_000);
                    taken.add(assertAllSevens(aggregator.remove("a")));
                });
        assertThat(taken.sum() + aggregator.get("a").count()).isEqualTo(600_000);
    }

    private static long assertAllSevens(Summary summary) {
        assertThat(summary.sumAsLong()).isEqualTo(7 * summary.count());
        if (summary.count() > 0) {
            assertThat(new double[] {summary.min(), summary.max()}).containsOnly(7);
            // Reading stored bytes checks that a sketch holds exactly as many events as the count says.
            assertThat(Summary.fromBytes(summary.toBytes())).isEqualTo(summary);
        }
        return summary.count();
    }

    @Test
    void aContendedKeyIsStripedAndFoldedBackWhenItCools() {
        LongAggregator aggregator = StatisticSet.ALL_WITH_SKETCH.builder().buildForLongKeys();
        LongAggregator serial = StatisticSet.ALL_WITH_SKETCH.builder().buildForLongKeys();
        Race.until(() -> aggregator.stats().hotKeys() == 1, () -> {
            Race.run(4, thread -> offerBurst(aggregator, thread));
            IntStream.range(0, 4).forEach(thread -> offerBurst(serial, thread));
        });
        // Growth moves the row while it is striped.
        IntStream.range(1, 20_000).forEach(aggregator::increment);
        aggregator.offer(0, 3);
        serial.offer(0, 3);
        assertReadsAlike(aggregator.get(0), serial.get(0));

        Race.until(() -> aggregator.stats().hotKeys() == 0, () -> LockSupport.parkNanos(50_000_000));
        assertReadsAlike(aggregator.get(0), serial.get(0));
    }

    private static void offerBurst(LongAggregator aggregator, int thread) {
        for (int i = 0; i < 10_000; i++) {
            aggregator.offerWithId(0, thread * i, 4L * i + thread);
        }
    }

    private static void assertReadsAlike(Summary actual, Summary expected) {
        assertThat(actual)
                .returns(expected.count(), Summary::count)
                .returns(expected.sumAsLong(), Summary::sumAsLong)
                .returns(expected.max(), Summary::max)
                .returns(expected.lastValue(), Summary::lastValue)
                .returns(expected.hllBytes(), Summary::hllBytes)
                .returns(expected.quantile(0.9), summary -> summary.quantile(0.9));
    }

    @Test
    void wholeSumsStayExactWhenOnlyTheStripesOverflow() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        Race.until(
                () -> aggregator.stats().hotKeys() == 1,
                () -> Race.run(4, thread -> IntStream.range(0, 10_000).forEach(i -> aggregator.offer(0, 0))));
        Race.run(4, thread -> {
            for (int i = 0; i < 10_000; i++) {
                aggregator.offer(0, thread % 2 == 0 ? Long.MAX_VALUE : 1 - Long.MAX_VALUE);
            }
        });
        assertThat(aggregator.get(0).sumAsLong()).isEqualTo(20_000);
    }

    @Test
    void racingNewKeysNeverPassTheCap() {
        LongAggregator aggregator =
                Aggregator.builder().maxKeys(1_000, WhenFull.REJECT).buildForLongKeys();
        AtomicLong accepted = new AtomicLong();
        Race.run(Race.THREADS, thread -> {
            for (int key = 0; key < 1_200; key++) {
                try {
                    aggregator.increment(key);
                    accepted.incrementAndGet();
                } catch (IllegalStateException full) {
                    assertThat(key).isGreaterThanOrEqualTo(1_000);
                }
            }
        });
        assertThat(aggregator.size()).isEqualTo(1_000);
        assertThat(aggregator.drain().total().count()).isEqualTo(accepted.get()).isEqualTo(1_000L * Race.THREADS);
    }

    @Test
    void sixtyFourThreadsOnOneKeyLeaveAnExactCountAndLittleMemory() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        Race.run(64, thread -> {
            // An interrupt must neither fail an offer nor be swallowed by one.
            boolean interrupted = thread % 8 == 0;
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            IntStream.range(0, 50_000).forEach(i -> aggregator.increment(0));
            assertThat(Thread.interrupted()).isEqualTo(interrupted);
        });
        assertThat(aggregator.get(0).count()).isEqualTo(64 * 50_000);
        assertThat(aggregator.stats().bytes()).isLessThan(200_000);
    }

    @Test
    void aHundredThousandVirtualThreadsLeaveAnExactCountAndLittleMemory() throws Exception {
        assumeTrue(Runtime.version().feature() >= 21, "virtual threads need JDK 21");
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (int i = 0; i < 100_000; i++) {
            threads.execute(() -> aggregator.increment(0));
        }
        threads.shutdown();
        assertThat(threads.awaitTermination(90, TimeUnit.SECONDS)).isTrue();
        assertThat(aggregator.get(0).count()).isEqualTo(100_000);
        assertThat(aggregator.stats().bytes()).isLessThan(200_000);
    }
}
