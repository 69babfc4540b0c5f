package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.state.FullHeap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A full heap or stack leaves each event in all of a row's measures or in none. */
class MeasuresUnderPressureTest {
    private static final List<MeasureSet> SETS =
            List.of(MeasureSet.FLAT, MeasureSet.SKETCHES, MeasureSet.EXACT, MeasureSet.COMMUTATIVE);

    private static List<Call> calls(int count) {
        Random random = new Random(3);
        return Stream.generate(() -> Call.random(random)).limit(count).toList();
    }

    @Test
    void aFullHeapLeavesNoEventHalfCounted() throws Exception {
        assertThat(ChildJvm.run(FullHeap.JVM_OPTIONS, Heap.class)).isEqualTo("whole");
    }

    @Test
    void aFullStackLeavesNoEventHalfCounted() throws Exception {
        assertThat(ChildJvm.run(HeadroomTest.ONLY_HEADROOM_COMPILED, Stack.class))
                .isEqualTo("whole");
    }

    static final class Heap {
        private static final List<Call> CALLS = calls(150);
        private static final List<Snapshot<String, Totals>> PARTS = new ArrayList<>();

        private static void add(CustomAggregator<String, Call, Totals> row, int i) {
            if (i % 25 < 22) {
                row.offer("key", CALLS.get(i));
            } else {
                row.merge(PARTS.get(i));
            }
        }

        public static void main(String[] arguments) {
            for (MeasureSet set : List.of(MeasureSet.SKETCHES, MeasureSet.COMMUTATIVE)) {
                Aggregate<Call, ?, Totals> aggregate = set.aggregate();
                CustomAggregator<String, Call, Totals> warm =
                        Way.DIRECT.on(Aggregator.builder()).buildCustom(aggregate);
                IntStream.range(0, CALLS.size()).forEach(i -> {
                    warm.offer("key", CALLS.get(i));
                    PARTS.add(i, warm.drain());
                });
                IntStream.range(0, CALLS.size()).forEach(i -> add(warm, i));
                CustomAggregator<String, Call, Totals> row =
                        Way.DIRECT.on(Aggregator.builder()).buildCustom(aggregate);

                boolean[] returned = FullHeap.attempt(CALLS.size(), i -> add(row, i));

                List<Call> taken = IntStream.range(0, CALLS.size())
                        .filter(i -> returned[i])
                        .mapToObj(CALLS::get)
                        .toList();
                assertThat(taken.size()).isBetween(25, CALLS.size() - 1);
                set.assertHolds(row.get("key"), taken);
                Inside.validate(row);
            }
            System.out.println("whole");
        }
    }

    static final class Stack {
        public static void main(String[] arguments) throws Exception {
            HeadroomTest.compileHeadroom();
            List<Call> before = calls(200);
            Call call =
                    new Call(true, Long.MAX_VALUE, Call.PLAIN.cost(), 1_000_000, "new", 9, Call.PLAIN.time(), "/new");
            for (MeasureSet set : SETS) {
                for (Way way : List.of(Way.DIRECT, Way.SHARED)) {
                    CustomAggregator<String, Call, Totals> row =
                            way.on(Aggregator.builder()).buildCustom(set.aggregate());
                    before.forEach(each -> row.offer("key", each));

                    int returned = FullStack.attempt(60, () -> row.offer("key", call));

                    List<Call> taken = new ArrayList<>(before);
                    taken.addAll(Collections.nCopies(returned, call));
                    set.assertHolds(row.get("key"), taken);
                }
            }
            System.out.println("whole");
        }
    }
}
