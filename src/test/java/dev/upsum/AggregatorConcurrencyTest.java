package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Races between offers and everything that moves a row. Each ends in an exact account of the events. */
@Tag("optimized")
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
        "LONGS, PLAIN, 0, USUAL, OWNED_LANE",
        "STRINGS, PLAIN, 0, USUAL, SHARED_LANE",
        "LONGS, PLAIN, 0, DIRECT,",
        "LONGS, PLAIN, 0, OWNED, OWNED_LANE SUB_ROWS",
        "LONGS, PLAIN, 0, RESTLESS, OWNED_LANE ENDED_LANE",
        "LONGS, PLAIN, 300, SHARED, SHARED_LANE SUB_ROWS",
        "STRINGS, PLAIN, 300, SHARED, SHARED_LANE SUB_ROWS",
        "COLLIDING, PLAIN, 0, RESTLESS, SHARED_LANE ENDED_LANE",
        "LONGS, ALL_WITH_SKETCH, 0, OWNED, OWNED_LANE SUB_ROWS",
        "LONGS, ALL_WITH_SKETCH, 300, RESTLESS, SHARED_LANE ENDED_LANE",
        "COLLIDING, ALL_WITH_SKETCH, 0, SHARED, SHARED_LANE",
        "STRINGS, EXACT, 0, SHARED, SHARED_LANE"
    })
    void drainsAndRemovalsTogetherTakeEachEventOnce(
            KeyKind kind, StatisticSet statistics, int maxKeys, Way way, String mustSee) {
        boolean capped = maxKeys > 0;
        AggregatorBuilder builder = way.on(statistics.builder());
        KeyKind.Subject subject = kind.build(capped ? builder.maxKeys(maxKeys, WhenFull.FOLD) : builder);
        LaneWatch watch = Inside.watch(subject.drainable());
        Set<Seen> expected = mustSee == null
                ? Set.of()
                : Stream.of(mustSee.split(" ")).map(Seen::valueOf).collect(Collectors.toSet());

        Object[] keys = IntStream.range(0, 1_024).mapToObj(kind::key).toArray();
        Ledger offered = new Ledger();
        Ledger taken = new Ledger();
        Random victims = new Random(12);
        Runnable drain = () -> {
            Snapshot<Object, Summary> snapshot = subject.drainable().drain();
            assertThat(snapshot.size()).isLessThanOrEqualTo(capped ? maxKeys : keys.length);
            taken.add(snapshot.total());
            LockSupport.parkNanos(2_000_000);
        };
        Runnable race = () -> Race.run(
                Race.THREADS,
                thread -> {
                    Random random = new Random(thread);
                    for (int i = 0; i < (way == Way.USUAL ? 400_000 : 40_000) / Race.THREADS; i++) {
                        // Halves now and then make rows change their form under the race.
                        double value = random.nextInt(1_000) + (i % 500 == 0 ? 0.5 : 0);
                        subject.recorder().offer(skewed(keys, random), value);
                        offered.add(1, value);
                        watch.look();
                    }
                },
                drain,
                drain,
                () -> {
                    taken.add(subject.remove(skewed(keys, victims)));
                    LockSupport.parkNanos(50_000);
                },
                () -> {
                    subject.drainable().merge(subject.drainable().drain());
                    LockSupport.parkNanos(500_000);
                },
                () -> {
                    subject.stats();
                    LockSupport.parkNanos(50_000);
                });
        race.run();
        Race.until(() -> watch.look().containsAll(expected), race);
        Inside.validate(subject.drainable());
        drain.run();

        assertThat(watch.look().isEmpty()).isEqualTo(way == Way.DIRECT);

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
    @CsvSource({
        "LONGS, USUAL",
        "LONGS, OWNED",
        "LONGS, RESTLESS",
        "STRINGS, USUAL",
        "STRINGS, SHARED",
        "COLLIDING, SHARED"
    })
    void anOfferThatReturnedIsSeenFromAnyThreadWhileTheTableGrows(KeyKind kind, Way way) {
        KeyKind.Subject subject = kind.build(way.on(Aggregator.builder()).retainDrained());
        int keys = kind == KeyKind.COLLIDING ? 3_000 : way == Way.USUAL ? 60_000 : 15_000;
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
        Inside.validate(subject.drainable());
        assertThat(drained.sum()).isEqualTo(4L * keys);
        assertThat(subject.drainable().snapshot().asMap().values())
                .hasSize(keys)
                .allMatch(s -> s.count() == 4);
    }

    @ParameterizedTest
    @CsvSource({"PLAIN, USUAL", "PLAIN, SHARED", "ALL_WITH_SKETCH, DIRECT", "ALL_WITH_SKETCH, SHARED", "EXACT, USUAL"})
    void aReaderNeverSeesHalfAnEvent(StatisticSet statistics, Way way) {
        Aggregator<String> aggregator = way.on(statistics.builder()).build();
        LongAdder taken = new LongAdder();
        Race.run(
                4,
                thread -> IntStream.range(0, 50_000).forEach(i -> aggregator.offer("a", 7)),
                () -> assertAllSevens(aggregator.get("a")),
                () -> assertAllSevens(aggregator.snapshot().total()),
                () -> {
                    LockSupport.parkNanos(5_000_000);
                    taken.add(assertAllSevens(aggregator.remove("a")));
                });
        assertThat(taken.sum() + aggregator.get("a").count()).isEqualTo(200_000);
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
        // The table grows under the sub-rows.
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

    @ParameterizedTest
    @EnumSource
    void racingNewKeysNeverPassTheCap(Way way) {
        LongAggregator aggregator =
                way.on(Aggregator.builder()).maxKeys(1_000, WhenFull.REJECT).buildForLongKeys();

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
        Inside.validate(aggregator);
        assertThat(aggregator.size()).isEqualTo(1_000);
        assertThat(aggregator.drain().total().count()).isEqualTo(accepted.get()).isEqualTo(1_000L * Race.THREADS);
    }

    @ParameterizedTest
    @EnumSource(names = {"SHARED", "RESTLESS"})
    void keysThatWaitInLanesAlwaysFindTheirRoom(Way way) {
        LongAggregator aggregator =
                way.on(Aggregator.builder()).maxKeys(400, WhenFull.REJECT).buildForLongKeys();
        LaneWatch watch = Inside.watch(aggregator);
        LongAdder accepted = new LongAdder();
        LongAdder refused = new LongAdder();
        LongAdder taken = new LongAdder();
        Runnable drain = () -> {
            Snapshot<Long, Summary> drained = aggregator.drain();
            assertThat(drained.hasOverflow()).isFalse();
            assertThat(drained.size()).isLessThanOrEqualTo(400);
            taken.add(drained.total().count());
            LockSupport.parkNanos(1_000_000);
        };

        Race.until(
                () -> refused.sum() > 1_000,
                () -> Race.run(
                        4,
                        thread -> {
                            Random random = new Random(thread);
                            for (int i = 0; i < 5_000; i++) {
                                long[] keys = random.longs(i % 16 == 0 ? 20 : 1, 0, 2_000)
                                        .toArray();
                                try {
                                    if (keys.length == 1) {
                                        aggregator.increment(keys[0]);
                                    } else {
                                        aggregator.offerAll(keys, new double[keys.length], 0, keys.length);
                                    }
                                    accepted.add(keys.length);
                                } catch (IllegalStateException full) {
                                    refused.increment();
                                }
                                watch.look();
                            }
                        },
                        drain));
        Inside.validate(aggregator);
        drain.run();

        assertThat(watch.look()).contains(Seen.SHARED_LANE);
        assertThat(taken.sum()).isEqualTo(accepted.sum());
    }

    @ParameterizedTest
    @EnumSource
    void eachDrainIsACleanCutThroughAThreadsEvents(Way way) {
        LongAggregator aggregator = way.on(Aggregator.builder()).buildForLongKeys();
        int events = way == Way.USUAL ? 2_000_000 : 100_000;
        AtomicLong next = new AtomicLong();
        Runnable drain = () -> {
            Summary taken = aggregator.drain().total();
            if (taken.count() > 0) {
                assertThat(taken.min()).isEqualTo((double) next.get());
                assertThat(taken.max()).isEqualTo((double) next.addAndGet(taken.count()) - 1);
            }
        };

        Race.run(
                1,
                thread -> IntStream.range(0, events).forEach(i -> aggregator.offer(i % 3 == 0 ? 0 : i % 97, i)),
                drain);
        drain.run();

        assertThat(next).hasValue(events);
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
        assertThat(aggregator.stats().bytes()).isLessThan(2_500_000);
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
        assertThat(aggregator.stats().bytes()).isLessThan(2_500_000);
    }
}
