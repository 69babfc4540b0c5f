package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.internal.state.FullHeap;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A call on an accumulator that runs out of stack or heap is wholly in or wholly out. */
class AccumulatorUnderPressureTest {
    private static final int HELD = 100;
    private static final int EXACT_VALUES = 1_000;

    @Test
    void aFullStackLeavesNoHalfOfAnEvent() throws Exception {
        assertThat(ChildJvm.run(List.of("-Xint"), NoStack.class)).isEqualTo("whole");
    }

    @Test
    void aMergeThatRunsOutOfMemoryChangesNothing() throws Exception {
        assertThat(ChildJvm.run(FullHeap.JVM_OPTIONS, NoMemory.class)).isEqualTo("whole");
    }

    @ParameterizedTest
    @EnumSource
    void eventsThatWaitForRoomOnTheStackAreInEveryReadAndBeforeEveryMerge(StatisticSet statistics) {
        AggregatorBuilder settings = statistics.builder().clock(InstantSource.fixed(Instant.EPOCH));
        SummaryAccumulator accumulator = settings.buildAccumulator();
        LongAggregator oneByOne = Way.DIRECT.on(settings).buildForLongKeys();
        Random random = new Random(3);
        for (int i = 0; i < 500; i++) {
            long value = random.nextLong(1L << random.nextInt(1, 20));
            if (random.nextInt(40) == 0) {
                SummaryAccumulator part = settings.buildAccumulator();
                part.offer(value);
                accumulator.merge(part.summary());
            } else {
                accumulator.offer(value);
            }
            oneByOne.offer(1, value);

            Summary found = accumulator.summary();
            Summary expected = oneByOne.get(1);
            assertThat(found).returns(i + 1L, Summary::count).returns(expected.sumAsLong(), Summary::sumAsLong);
            if (statistics.name().matches("LAST|ALL.*")) {
                assertThat(found.lastValue()).isEqualTo((double) value);
            }
            if (statistics.name().matches(".*(SKETCH|EXACT)")) {
                assertThat(found.quantile(0.5)).isEqualTo(expected.quantile(0.5));
            }
        }
    }

    @Test
    void fractionsThatWaitGiveTheBytesOfAddingOneByOne() {
        AggregatorBuilder settings = Aggregator.builder().variance().quantiles();
        SummaryAccumulator accumulator = settings.buildAccumulator();
        LongAggregator oneByOne = Way.DIRECT.on(settings).buildForLongKeys();
        new Random(5).doubles(200).forEach(value -> {
            accumulator.offer(value);
            oneByOne.offer(1, value);

            assertThat(accumulator.summary().toBytes())
                    .isEqualTo(oneByOne.get(1).toBytes());
        });
    }

    private static SummaryAccumulator holding(StatisticSet statistics, long value) {
        AggregatorBuilder settings = statistics == StatisticSet.EXACT
                ? Aggregator.builder().exactQuantiles(EXACT_VALUES)
                : statistics.builder();
        SummaryAccumulator accumulator = settings.buildAccumulator();
        accumulator.offer(value);
        return accumulator;
    }

    /** It holds {@link #HELD} once, and otherwise only {@code added}. */
    private static void assertWhole(Summary summary, StatisticSet statistics, double added) {
        double others = (double) summary.count() - 1;
        assertThat(summary.sum()).as("%s", statistics).isEqualTo(HELD + others * added);
        // Reading stored bytes checks that a sketch holds exactly as many events as the count says.
        assertThat(Summary.fromBytes(summary.toBytes()).count()).isEqualTo(summary.count());
        if (statistics == StatisticSet.VARIANCE || statistics.name().startsWith("ALL")) {
            assertThat(summary.populationVariance())
                    .as("%s", statistics)
                    .isCloseTo(others * Math.pow((HELD - added) / (others + 1), 2), withinPercentage(1e-7));
        }
    }

    static final class NoStack {
        public static void main(String[] arguments) throws Exception {
            for (StatisticSet statistics : StatisticSet.values()) {
                SummaryAccumulator part = statistics.builder().buildAccumulator();
                part.offer(2.5);
                Summary fraction = part.summary();
                check(statistics, into -> into.offer(2.5));
                check(statistics, into -> into.merge(fraction));
            }
            System.out.println("whole");
        }

        private static void check(StatisticSet statistics, Consumer<SummaryAccumulator> call) throws Exception {
            // No class is to be initialized on a full stack.
            SummaryAccumulator unhurried = holding(statistics, HELD);
            IntStream.range(0, 200).forEach(i -> call.accept(unhurried));
            SummaryAccumulator tested = holding(statistics, HELD);

            int returned = FullStack.attempt(100, () -> call.accept(tested));

            assertThat(tested.summary().count()).isEqualTo(1 + returned);
            assertWhole(tested.summary(), statistics, 2.5);
            if (statistics == StatisticSet.EXACT) {
                IntStream.range(1 + returned, EXACT_VALUES).forEach(tested::offer);
                assertThatIllegalStateException().isThrownBy(() -> tested.offer(1));
            }
        }
    }

    static final class NoMemory {
        private static final int STEPS = 40;
        private static final int MERGED = 100;

        public static void main(String[] arguments) {
            for (StatisticSet statistics : List.of(StatisticSet.ALL_WITH_SKETCH, StatisticSet.ALL_WITH_EXACT)) {
                SummaryAccumulator part = statistics.builder().buildAccumulator();
                IntStream.range(0, MERGED).forEach(id -> part.offerWithId(7, id));
                Summary sevens = part.summary();
                holding(statistics, HELD).merge(sevens);
                List<SummaryAccumulator> targets = Stream.generate(() -> holding(statistics, HELD))
                        .limit(STEPS)
                        .toList();

                boolean[] succeeded =
                        FullHeap.attempt(STEPS, step -> targets.get(step).merge(sevens));

                assertThat(succeeded).contains(true, false);
                for (int step = 0; step < STEPS; step++) {
                    Summary summary = targets.get(step).summary();
                    assertThat(summary.count()).isEqualTo(succeeded[step] ? 1 + MERGED : 1);
                    assertWhole(summary, statistics, 7);
                }
            }
            System.out.println("whole");
        }
    }
}
