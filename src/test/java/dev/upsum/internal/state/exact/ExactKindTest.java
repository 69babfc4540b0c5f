package dev.upsum.internal.state.exact;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Allocations;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openjdk.jol.info.GraphLayout;

class ExactKindTest {
    private static final ExactKind PLAIN = new ExactKind(false, false);
    private static final ExactKind FULL = new ExactKind(true, true);

    private static final List<ToDoubleFunction<Random>> DISTRIBUTIONS = List.of(
            random -> random.nextInt(100_000_000),
            random -> Math.exp(3 * random.nextGaussian()),
            random -> random.nextInt(5) - 2,
            random -> 7,
            random -> random.nextBoolean() ? 0.0 : -0.0,
            random -> 1e9 + random.nextDouble() * 1e-3,
            random -> (random.nextBoolean() ? -1e9 : 1e9) + random.nextDouble(),
            random -> random.nextInt(10_000) == 0 ? 1e30 : 20 + random.nextDouble(),
            random -> random.nextInt(3) == 0 ? Double.MAX_VALUE * (random.nextInt(3) - 1) : random.nextGaussian(),
            random -> Double.MIN_VALUE * random.nextInt(1000));

    private record Event(double value, int residual, long millis, int nanos, boolean hasId, long id) {}

    @Test
    void ranksMatchASortedArrayForAnyDistributionAndSplit() {
        Random random = new Random(1);
        for (ToDoubleFunction<Random> distribution : DISTRIBUTIONS) {
            for (int largestPart : new int[] {1, 100, 3_000, 40_000}) {
                double[] values = new double[1 + random.nextInt(20 * largestPart + 2_000) % 120_000];
                Arrays.setAll(values, i -> distribution.applyAsDouble(random));
                Object all = null;
                for (int next = 0; next < values.length; ) {
                    Object part = null;
                    for (int end = Math.min(values.length, next + 1 + random.nextInt(largestPart)); next < end; ) {
                        part = addValue(part, values[next++]);
                    }
                    all = all == null ? PLAIN.copy(part) : PLAIN.merge(all, part);
                }
                assertRanks(PLAIN, all, values, random);
            }
        }
    }

    @Test
    void copiesMergesAndCutsAgreeWithAListOfEvents() {
        Random random = new Random(2);
        for (long timeSpan : new long[] {1, 50, 60_000, 70_000, 1L << 32, 1L << 40}) {
            List<Object> states = new ArrayList<>();
            List<List<Event>> models = new ArrayList<>();
            models.add(events(random, 10, timeSpan));
            states.add(addAll(null, models.get(0)));
            for (int step = 0; step < 40; step++) {
                int target = random.nextInt(states.size());
                int other = random.nextInt(states.size());
                List<Event> model = models.get(target);
                switch (random.nextInt(5)) {
                    case 0 -> {
                        states.add(FULL.copy(states.get(target)));
                        models.add(new ArrayList<>(model));
                    }
                    case 1 -> {
                        if (other != target) {
                            states.set(target, FULL.merge(states.get(target), states.get(other)));
                            model.addAll(models.get(other));
                        }
                    }
                    case 2 -> {
                        long from = model.get(random.nextInt(model.size())).millis();
                        long to = from + 1 + random.nextLong(timeSpan);
                        states.add(FULL.between(states.get(target), from, to));
                        models.add(new ArrayList<>(model.stream()
                                .filter(event -> event.millis() >= from && event.millis() < to)
                                .toList()));
                    }
                    default -> {
                        List<Event> more = events(random, 1 + random.nextInt(1 << random.nextInt(15)), timeSpan);
                        states.set(target, addAll(states.get(target), more));
                        model.addAll(more);
                    }
                }
            }
            for (int i = 0; i < states.size(); i++) {
                assertThat(replayed(states.get(i))).isEqualTo(models.get(i));
                double[] values =
                        models.get(i).stream().mapToDouble(Event::value).toArray();
                assertRanks(FULL, states.get(i), values, random);
            }
        }
    }

    @Test
    void aCutWithNoEventsIsNull() {
        Object state = addAll(null, List.of(new Event(1, 0, 10, 0, false, 0), new Event(2, 0, 20, 0, false, 0)));

        assertThat(FULL.between(state, 11, 20)).isNull();
    }

    @Test
    void manyThreadsMayAskOneStateAtOnce() {
        Object state = null;
        for (int i = 0; i < 50_000; i++) {
            state = addValue(state, i * 7919 % 50_000 + 1);
        }
        Object frozen = state;

        assertThat(IntStream.rangeClosed(1, 500)
                        .parallel()
                        .map(i -> (int) PLAIN.valuesAt(frozen, new long[] {100L * i})[0] - 100 * i))
                .containsOnly(0);
    }

    @Test
    void combiningOneEventAtATimeKeepsMemoryPerValueSmall() {
        Object all = addValue(null, 0);
        for (int i = 1; i < 20_000; i++) {
            all = PLAIN.merge(PLAIN.copy(all), addValue(null, i));
        }

        assertThat(PLAIN.heapBytes(all)).isLessThan(20_000 * 10);
    }

    @Test
    @Tag("optimized")
    void reportedBytesFollowAddsMergesAndCutsWithoutAWalk() {
        Random random = new Random(5);
        Object added = addAll(null, events(random, 50_000, 1_000));
        Object merged = FULL.merge(FULL.copy(added), addAll(null, events(random, 30_000, 1_000)));

        for (Object state : List.of(added, FULL.copy(added), merged, FULL.between(merged, 0, 500))) {
            assertThat(FULL.heapBytes(state))
                    .isCloseTo(GraphLayout.parseInstance(state).totalSize(), withinPercentage(1));
            assertThat(Allocations.onceWarm(50, () -> FULL.heapBytes(state))).isZero();
        }
    }

    @Test
    void storedEventsComeBackWithEqualInstantsInOrder() {
        List<Event> events = events(new Random(3), 5_000, 50);

        Object restored = FULL.read(new ByteInput(bytes(FULL, addAll(null, events))), events.size());

        events.sort(Comparator.comparingLong(Event::millis).thenComparingInt(Event::nanos));
        assertThat(replayed(restored)).isEqualTo(events);
    }

    @Test
    void orderOfArrivalChangesNeitherEqualityNorBytes() {
        ExactKind kind = new ExactKind(true, false);
        Random random = new Random(4);
        List<Event> events = events(random, 3_000, 50);
        List<Object> states = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            Collections.shuffle(events, random);
            Object state = null;
            for (Event e : events) {
                state = kind.add(state, e.value(), e.residual(), e.millis(), 0, e.hasId(), e.id());
            }
            states.add(state);
        }

        assertThat(kind.same(states.get(0), states.get(1))).isTrue();
        assertThat(bytes(kind, states.get(0))).isEqualTo(bytes(kind, states.get(1)));
        assertThat(kind.same(addValue(states.get(0), 1), addValue(states.get(1), 2)))
                .isFalse();
    }

    @Test
    void impossibleStoredEventsAreRefused() {
        assertRefused(2, 0, 1, out -> {}, "1 exact values are stored for 2 events");
        assertRefused(1, 0, Double.NaN, out -> {}, "NaN");
        assertRefused(1, 16, 1, out -> {}, "fields 16");
        assertRefused(1, 2, 5, out -> out.writeSigned(1), "no long is 1 away");
        assertRefused(1, 4, 5, out -> out.writeUnsigned(1_000_000), "1000000 nanoseconds");
        assertRefused(1, 8, 5, out -> out.writeByte(2), "2 ids");

        ByteOutput huge = new ByteOutput();
        huge.writeUnsigned(1_000_000_000);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> FULL.read(new ByteInput(huge.toByteArray()), 1_000_000_000));
    }

    private static void assertRefused(long count, int fields, double value, Consumer<ByteOutput> rest, String reason) {
        ByteOutput out = new ByteOutput();
        out.writeUnsigned(1);
        out.writeByte(fields);
        out.writeDouble(value);
        rest.accept(out);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> FULL.read(new ByteInput(out.toByteArray()), count))
                .withMessageContaining(reason);
    }

    private static void assertRanks(ExactKind kind, Object state, double[] values, Random random) {
        Arrays.sort(values);
        long[] ranks = LongStream.concat(LongStream.of(1, values.length), random.longs(40, 1, values.length + 1L))
                .toArray();
        double[] expected =
                Arrays.stream(ranks).mapToDouble(rank -> values[(int) rank - 1]).toArray();
        assertThat(kind.valuesAt(state, ranks)).isEqualTo(expected);
    }

    /** Some batches lack a field altogether, so that blocks of different shapes meet. */
    private static List<Event> events(Random random, int count, long timeSpan) {
        boolean residuals = random.nextBoolean();
        boolean nanos = random.nextBoolean();
        boolean ids = random.nextBoolean();
        List<Event> events = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            boolean huge = residuals && random.nextInt(10) == 0;
            boolean hasId = ids && random.nextBoolean();
            events.add(new Event(
                    huge ? 0x1.8p62 : random.nextInt(1000) - 500,
                    huge ? random.nextInt(1025) - 512 : 0,
                    random.nextLong(timeSpan) - 25,
                    nanos ? random.nextInt(3) * 499_999 : 0,
                    hasId,
                    hasId ? random.nextLong(-2, 3) : 0));
        }
        return events;
    }

    private static Object addValue(Object state, double value) {
        return PLAIN.add(state, value, 0, ExactKind.UNTIMED, 0, false, 0);
    }

    private static Object addAll(Object start, List<Event> events) {
        Object state = start;
        for (Event e : events) {
            state = FULL.add(state, e.value(), e.residual(), e.millis(), e.nanos(), e.hasId(), e.id());
        }
        return state;
    }

    private static List<Event> replayed(Object state) {
        List<Event> events = new ArrayList<>();
        FULL.replay(
                state,
                (value, residual, millis, nanos, hasId, id) ->
                        events.add(new Event(value, residual, millis, nanos, hasId, id)));
        return events;
    }

    private static byte[] bytes(ExactKind kind, Object state) {
        ByteOutput out = new ByteOutput();
        kind.write(state, out);
        return out.toByteArray();
    }
}
