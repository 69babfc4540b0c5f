package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.internal.state.FullHeap;
import dev.upsum.internal.table.Shard;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The heap fills, the stack overflows, or a reader will not stop. */
class UnderPressureTest {
    @Test
    void aTableOfOverAThirdOfTheHeapIsDrainedWhole() throws Exception {
        assertThat(ChildJvm.run(256, LargeDrain.class)).isEqualTo("1800000 1800000 1800000");
    }

    static final class LargeDrain {
        public static void main(String[] arguments) {
            LongAggregator aggregator =
                    Aggregator.builder().maxKeys(2_000_000, WhenFull.FOLD).buildForLongKeys();
            // The later rounds keep the index, which takes the table's size again.
            for (int round = 0; round < 3; round++) {
                IntStream.range(0, 1_800_000).forEach(aggregator::increment);
                System.out.print(aggregator.drain().total().count() + " ");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"LONGS, DIRECT, false", "LONGS, OWNED, true", "STRINGS, SHARED, false", "COLLIDING, DIRECT, true"})
    void callsThatRunOutOfMemoryChangeNothing(KeyKind kind, Way way, String retains) throws Exception {
        assertThat(ChildJvm.run(FullHeap.JVM_OPTIONS, NoMemory.class, kind.name(), way.name(), retains))
                .isEqualTo("exact");
    }

    static final class NoMemory {
        private static final int STEPS = 600;

        public static void main(String[] arguments) {
            KeyKind kind = KeyKind.valueOf(arguments[0]);
            AggregatorBuilder builder = Way.valueOf(arguments[1]).on(StatisticSet.ALL_WITH_SKETCH.builder());
            boolean retains = Boolean.parseBoolean(arguments[2]);
            Object[] keys = IntStream.range(0, 12).mapToObj(kind::key).toArray();
            Snapshot<?, ?>[] drains = new Snapshot<?, ?>[STEPS];
            KeyKind.Subject[] subject = new KeyKind.Subject[1];
            IntConsumer step = i -> {
                if (isDrain(i)) {
                    drains[i] = subject[0].drainable().drain();
                } else {
                    subject[0].recorder().offerWithId(keys[keyOf(i)], valueOf(i), (long) i);
                }
            };
            // Once with room, to link every call.
            subject[0] = kind.build(retains ? builder.retainDrained() : builder);
            IntStream.range(0, STEPS).forEach(step);
            Arrays.fill(drains, null);
            subject[0] = kind.build(builder);

            boolean[] succeeded = FullHeap.attempt(STEPS, step);

            Inside.validate(subject[0].drainable());
            Summary taken = subject[0].drainable().drain().total();
            SummaryAccumulator expected = builder.buildAccumulator();
            for (int i = 0; i < STEPS; i++) {
                if (succeeded[i] && isDrain(i)) {
                    taken = taken.combine((Summary) drains[i].total());
                } else if (succeeded[i]) {
                    expected.offerWithId(valueOf(i), (long) i);
                }
            }
            assertThat(IntStream.range(0, STEPS).filter(i -> !succeeded[i] && isDrain(i)))
                    .isNotEmpty();
            assertThat(IntStream.range(0, STEPS).filter(i -> !succeeded[i] && !isDrain(i)))
                    .isNotEmpty();
            assertThat(Summary.fromBytes(taken.toBytes()))
                    .returns(expected.summary().count(), Summary::count)
                    .returns(expected.summary().sumAsLong(), Summary::sumAsLong)
                    .returns(expected.summary().hllBytes(), Summary::hllBytes)
                    .returns(SummaryParts.bins(expected.summary()), SummaryParts::bins);
            System.out.println("exact");
        }

        private static boolean isDrain(int step) {
            return step % 150 == 149;
        }

        private static int keyOf(int step) {
            return step % 2 == 0 ? 0 : step / 2 % 12;
        }

        private static long valueOf(int step) {
            return 1L << (step % 40);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-Xmixed", "-XX:TieredStopAtLevel=1"})
    void aStackOverflowLeavesNoLockHeldAndNoEventHalfCounted(String compiler) throws Exception {
        assertThat(ChildJvm.run(List.of("-Xmx256m", compiler), NoStack.class)).isEqualTo("exact");
    }

    static final class NoStack {
        private final KeyKind.Subject subject;
        private final Object[] keys;
        private final boolean hasIds;
        private final Snapshot<?, ?>[] drains = new Snapshot<?, ?>[4_096];
        private int drainCount;
        private int attempted;
        private int returned;

        NoStack(KeyKind kind, StatisticSet statistics, Way way) {
            this.subject = kind.build(
                    way.on(statistics.builder()).maxKeys(way == Way.SHARED ? 40 : Long.MAX_VALUE, WhenFull.FOLD));
            this.keys = IntStream.range(0, 64).mapToObj(kind::key).toArray();
            this.hasIds = statistics.countsIds();
        }

        public static void main(String[] arguments) throws Exception {
            for (Way way : List.of(Way.DIRECT, Way.SHARED, Way.OWNED, Way.RESTLESS)) {
                for (StatisticSet statistics :
                        List.of(StatisticSet.PLAIN, StatisticSet.SKETCH, StatisticSet.ALL_WITH_SKETCH)) {
                    new NoStack(KeyKind.LONGS, statistics, way).check();
                    new NoStack(KeyKind.COLLIDING, statistics, way).check();
                }
            }
            System.out.println("exact");
        }

        private void check() throws Exception {
            IntStream.range(0, 300).forEach(this::call);
            for (int round = 0; round < 4; round++) {
                FutureTask<Void> overflowing = new FutureTask<>(this::recurse, null);
                Thread thread = new Thread(null, overflowing, "deep", 200_000);
                thread.setDaemon(true);
                thread.start();
                overflowing.get(60, TimeUnit.SECONDS);
            }
            Race.run(1, thread -> Inside.validate(subject.drainable()));
            Summary all = subject.drainable().drain().total();
            for (int i = 0; i < drainCount; i++) {
                all = all.combine((Summary) drains[i].total());
            }

            assertThat(returned).isLessThan(attempted);
            assertThat(all.count()).isBetween((long) returned, (long) attempted);
            assertThat(all.sumAsLong()).isEqualTo(7 * all.count());
            // Reading stored bytes checks that a sketch holds exactly as many events as the count says.
            assertThat(Summary.fromBytes(all.toBytes())).isEqualTo(all);
        }

        /** Calls at every depth on the way back up, and so overflows at each point of a call in turn. */
        @SuppressWarnings("InfiniteRecursion")
        private int recurse() {
            int height = 0;
            try {
                height = recurse() + 1;
                if (height < 600) {
                    call(height);
                }
            } catch (StackOverflowError expected) {
                // The next frame up tries again.
            }
            return height;
        }

        private void call(int number) {
            if (number % 13 == 0) {
                drains[drainCount] = subject.drainable().drain();
                drainCount++;
            } else if (number % 7 == 0) {
                subject.get(keys[0]);
            }
            Object key = keys[number % 2 == 0 ? 0 : number % keys.length];
            attempted++;
            if (hasIds) {
                subject.recorder().offerWithId(key, 7L, (long) attempted);
            } else {
                subject.recorder().offer(key, 7L);
            }
            returned++;
        }
    }

    /** Lets a test hold a reader or a merge inside the aggregator. */
    private static final class Slow implements Aggregate<Long, Long, Long> {
        volatile Runnable inCombine = () -> {};

        @Override
        public Long create() {
            return 0L;
        }

        @Override
        public Long add(Long state, Long value) {
            return state + value;
        }

        @Override
        public Long combine(Long into, Long from) {
            inCombine.run();
            return into + from;
        }

        @Override
        public Long finish(Long state) {
            return state;
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriterThatWaitsGoesBeforeTheNextReadOrMerge(boolean merges) throws Exception {
        Slow slow = new Slow();
        CustomAggregator<String, Long, Long> aggregator = Aggregator.builder().buildCustom(slow);
        aggregator.offer("key", 0L);
        Snapshot<String, Long> nothing = aggregator.snapshot();
        Runnable other = merges ? () -> aggregator.merge(nothing) : () -> aggregator.get("key");

        int overtaken = 0;
        for (int round = 0; round < 100; round++) {
            Thread writer = new Thread(() -> aggregator.offer("key", 1L));
            slow.inCombine = () -> {
                if (writer.getState() == Thread.State.NEW) {
                    writer.start();
                    Race.until(() -> writer.getState() == Thread.State.BLOCKED, () -> LockSupport.parkNanos(200_000));
                    LockSupport.parkNanos(1_000_000);
                }
            };
            other.run();
            other.run();
            overtaken += aggregator.get("key") == round ? 1 : 0;
            writer.join();
        }

        // A writer that the system does not wake within 2 ms is not waited for.
        assertThat(overtaken).isLessThan(30);
    }

    @Test
    void theStatsOfSketchesVisitNoRow() {
        LongAggregator aggregator = Aggregator.builder().quantiles().buildForLongKeys();
        IntStream.range(0, 100_000).forEach(aggregator::increment);
        long bytes = aggregator.stats().bytes();
        Shard someKeys = Inside.engine(aggregator).store.settings().shards()[0];

        synchronized (someKeys) {
            Race.run(1, thread -> assertThat(aggregator.stats().bytes()).isCloseTo(bytes, withinPercentage(10)));
        }
    }
}
