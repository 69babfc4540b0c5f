package dev.upsum.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.ChildJvm;
import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.state.exact.ExactKind;
import dev.upsum.internal.state.hll.HllKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SketchesOutOfMemoryTest {
    private static Object sketch;

    private record Event(double value, int residual, long millis, int nanos, boolean hasId, long id) {}

    @ParameterizedTest
    @ValueSource(strings = {"busy bins", "scattered bins", "covered outliers", "exact values", "distinct ids"})
    void anAddThatRunsOutOfMemoryChangesNothing(String scenario) throws IOException, InterruptedException {
        assertThat(ChildJvm.run(FullHeap.JVM_OPTIONS, SketchesOutOfMemoryTest.class, scenario))
                .isEqualTo("agrees");
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        switch (arguments[0]) {
            case "busy bins" -> bins(1_000, i -> i < 30 ? i + 1 : 5);
            case "scattered bins" -> bins(250, i -> Math.scalb(random.nextDouble(-1, 1), random.nextInt(-99, 99)));
            // A busy outlier, which a widening window then takes in.
            case "covered outliers" -> bins(1_000, i -> i < 200 ? 1 : i < 600 ? 500 : Math.pow(1.02, i - 600));
            case "exact values" -> exactValues(random);
            default -> distinctIds();
        }
        System.out.println("agrees");
    }

    private static void bins(int events, IntToDoubleFunction valueOfEvent) {
        BinsKind kind = new BinsKind(0.01);
        double[] values = IntStream.range(0, events).mapToDouble(valueOfEvent).toArray();

        int[] added = addUnderPressure(events, i -> sketch = kind.add(sketch, values[i]));

        Map<Integer, Long> expected = new TreeMap<>();
        for (int i : added) {
            kind.forEachBin(kind.add(null, values[i]), (bin, count) -> expected.merge(bin, count, Long::sum));
        }
        List<Map.Entry<Integer, Long>> held = new ArrayList<>();
        kind.forEachBin(sketch, (bin, count) -> held.add(Map.entry(bin, count)));
        assertThat(held).containsExactlyElementsOf(expected.entrySet());
    }

    private static void exactValues(Random random) {
        ExactKind kind = new ExactKind(true, true);
        Event[] events = new Event[250];
        // Later events need wider records.
        Arrays.setAll(events, i -> {
            boolean hasId = i > 40 && random.nextBoolean();
            return new Event(random.nextInt(100), 0, (long) i * i * i, i / 120, hasId, hasId ? i : 0);
        });

        int[] added = addUnderPressure(events.length, i -> {
            Event e = events[i];
            sketch = kind.add(sketch, e.value(), e.residual(), e.millis(), e.nanos(), e.hasId(), e.id());
        });

        List<Event> expected = Arrays.stream(added).mapToObj(i -> events[i]).toList();
        List<Event> held = new ArrayList<>();
        kind.replay(
                sketch,
                (value, residual, millis, nanos, hasId, id) ->
                        held.add(new Event(value, residual, millis, nanos, hasId, id)));
        assertThat(held).isEqualTo(expected);
        assertThat(kind.valuesAt(
                        sketch,
                        IntStream.rangeClosed(1, added.length).asLongStream().toArray()))
                .isEqualTo(expected.stream().mapToDouble(Event::value).sorted().toArray());
    }

    private static void distinctIds() {
        HllKind kind = new HllKind(11, 5, 16, true);

        int[] added = addUnderPressure(300, i -> sketch = kind.add(sketch, HllKind.hashInt(i)));

        Object expected = null;
        for (int i : added) {
            expected = kind.add(expected, HllKind.hashInt(i));
        }
        assertThat(kind.toHllBytes(sketch)).isEqualTo(kind.toHllBytes(expected));
    }

    /** Returns the events whose add returned. */
    private static int[] addUnderPressure(int events, IntConsumer add) {
        boolean[] succeeded = FullHeap.attempt(events, add);
        int[] added = IntStream.range(0, events).filter(i -> succeeded[i]).toArray();
        assertThat(added.length).isBetween(events / 3, events - 1);
        return added;
    }
}
