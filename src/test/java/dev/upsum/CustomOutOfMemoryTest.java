package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.state.FullHeap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CustomOutOfMemoryTest {
    private static final int STEPS = 40;
    private static final int HELD = 10;
    private static final int MERGED = 100;

    @ParameterizedTest
    @ValueSource(strings = {"merge", "retained merge", "folded merge", "joining", "largest"})
    void aKeyStaysWholeWhenMemoryRunsOut(String scenario) throws IOException, InterruptedException {
        assertThat(ChildJvm.run(FullHeap.JVM_OPTIONS, CustomOutOfMemoryTest.class, scenario))
                .isEqualTo("whole");
    }

    public static void main(String[] arguments) {
        switch (arguments[0]) {
            case "merge" -> merges(Aggregator.builder(), 0);
            case "retained merge" -> merges(Aggregator.builder().retainDrained(), 0);
            case "folded merge" -> merges(Aggregator.builder().maxKeys(3, WhenFull.FOLD), 1);
            case "joining" -> joining();
            default -> largest(Aggregates.largest(1, Comparator.<Integer>naturalOrder()));
        }
        System.out.println("whole");
    }

    private static void merges(AggregatorBuilder builder, int firstKey) {
        Aggregate<Integer, ?, Set<Integer>> distinct = Aggregates.distinct(1_000);
        CustomAggregator<Integer, Integer, Set<Integer>> source =
                Aggregator.builder().buildCustom(distinct);
        List<CustomAggregator<Integer, Integer, Set<Integer>>> targets = new ArrayList<>();
        for (int step = 0; step < STEPS; step++) {
            targets.add(builder.buildCustom(distinct));
            IntStream.range(0, HELD)
                    .forEach(value -> targets.get(targets.size() - 1).offer(0, value));
        }
        // Several keys, so that the merge as a whole needs more memory than its rehearsal.
        for (int key = 0; key < 4; key++) {
            for (int value = 0; value < MERGED; value++) {
                source.offer(firstKey + key, HELD + key * MERGED + value);
            }
        }
        Snapshot<Integer, Set<Integer>> partial = source.drain();
        // Into a held key too: the JVM throws InternalError if it has no room to link a lambda.
        CustomAggregator<Integer, Integer, Set<Integer>> warmUp = builder.buildCustom(distinct);
        warmUp.offer(0, 0);
        warmUp.merge(partial);

        boolean[] succeeded = FullHeap.attempt(STEPS, step -> targets.get(step).merge(partial));

        assertThat(succeeded).contains(true, false);
        for (CustomAggregator<Integer, Integer, Set<Integer>> target : targets) {
            Set<Integer> held = target.snapshot().total();
            assertThat(held.size() % MERGED).isEqualTo(HELD);
            assertThat(target.drain().total()).isEqualTo(held);
        }
    }

    private static void joining() {
        CustomAggregator<Integer, CharSequence, String> joined =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 10));
        IntStream.range(0, STEPS).forEach(key -> joined.offer(key, "a"));
        String text = "x".repeat(2_000);

        boolean[] succeeded = FullHeap.attempt(STEPS, key -> joined.offer(key, text));

        assertThat(succeeded).contains(true, false);
        for (int key = 0; key < STEPS; key++) {
            assertThat(joined.get(key)).isEqualTo(succeeded[key] ? "a," + text : "a");
        }
    }

    private static <S> void largest(Aggregate<Integer, S, List<Integer>> top) {
        int steps = 200;
        List<S> states = IntStream.range(0, steps)
                .mapToObj(step -> top.add(top.add(top.create(), 0), 1))
                .toList();
        byte[][] kept = new byte[steps][];

        // An add frees what it takes, so each step keeps a little.
        boolean[] succeeded = FullHeap.attempt(steps, step -> {
            kept[step] = new byte[0];
            top.add(states.get(step), 2);
        });

        assertThat(succeeded).contains(true, false);
        assertThat(states).allSatisfy(state -> assertThat(top.finish(state)).hasSize(1));
    }
}
