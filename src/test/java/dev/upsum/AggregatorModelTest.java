package dev.upsum;

import static dev.upsum.NaiveEvent.assertSummarizes;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded sequences of every operation, against lists of events in a map. */
class AggregatorModelTest {
    static Stream<Arguments> settings() {
        return Arrays.stream(KeyKind.values())
                .flatMap(keys -> Arrays.stream(StatisticSet.values()).map(set -> Arguments.of(keys, set)));
    }

    @ParameterizedTest
    @MethodSource("settings")
    void anySequenceOfOperationsAgreesWithTheModel(KeyKind keys, StatisticSet statistics) {
        for (int seed = 0; seed < Integer.getInteger("seeds", 12); seed++) {
            try {
                new Trial(keys, statistics, seed).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("with seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    private static final class Trial {
        private static final Object OVERFLOW = new Object();

        private final KeyKind keys;
        private final StatisticSet statistics;
        private final Random random;
        private final SettableClock clock = new SettableClock();
        private final boolean retains;
        private final int keyCount;
        private final int maxKeys;
        private final KeyKind.Subject subject;

        private final Map<Object, List<NaiveEvent>> visible = new HashMap<>();
        private final Map<Object, List<NaiveEvent>> undrained = new HashMap<>();
        private boolean wholeOnly = true;
        private long calls;
        private long folded;

        // Checked late, to show that the operations after it do not reach into it.
        private Snapshot<Object, Summary> earlier;
        private Map<Object, List<NaiveEvent>> earlierEvents;

        Trial(KeyKind keys, StatisticSet statistics, int seed) {
            this.keys = keys;
            this.statistics = statistics;
            random = new Random(31L * seed + statistics.name().hashCode());
            retains = seed % 2 == 1;
            keyCount = new int[] {3, 40, 400}[seed % 3];
            boolean capped = seed % 4 >= 2;
            maxKeys = capped ? keyCount / 3 : Integer.MAX_VALUE;
            AggregatorBuilder builder = statistics.builder().clock(clock);
            builder = Way.of(seed).on(builder);
            builder = retains ? builder.retainDrained() : builder;
            subject = keys.build(capped ? builder.maxKeys(maxKeys, WhenFull.FOLD) : builder);
        }

        void run() {
            for (int step = 0; step < 400; step++) {
                wholeOnly = step < 200;
                clock.advance(Duration.ofMillis(random.nextInt(3) / 2));
                int choice = random.nextInt(200);
                if (choice < 140) {
                    offer();
                } else if (choice < 150) {
                    offerAll();
                } else if (choice < 170) {
                    Object key = someKey();
                    assertSummarizes(subject.get(key), visible.getOrDefault(key, List.of()));
                } else if (choice < 194) {
                    remove();
                } else if (choice < 198) {
                    merge();
                } else if (choice == 198) {
                    snapshot();
                } else {
                    drain();
                }
                // Not at every step, as a read empties the lanes.
                if (step % 7 == 0) {
                    assertThat(subject.size()).isEqualTo(heldKeys());
                }
            }
            Inside.validate(subject.drainable());
            snapshot();
            drain();
            snapshot();
            assertHolds(earlier, earlierEvents);
            assertThat(subject.stats().folded()).isEqualTo(folded);
            Inside.validate(subject.drainable());
        }

        private Object someKey() {
            return keys.key(random.nextInt(keyCount));
        }

        private NaiveEvent someEvent() {
            return NaiveEvent.random(random, wholeOnly, statistics.countsIds(), clock.instant(), calls++);
        }

        private int heldKeys() {
            return visible.size() - (visible.containsKey(OVERFLOW) ? 1 : 0);
        }

        private void expect(Object key, NaiveEvent event) {
            boolean fits = visible.containsKey(key) || heldKeys() < maxKeys;
            folded += fits ? 0 : 1;
            visible.computeIfAbsent(fits ? key : OVERFLOW, k -> new ArrayList<>())
                    .add(event);
            undrained
                    .computeIfAbsent(fits ? key : OVERFLOW, k -> new ArrayList<>())
                    .add(event);
        }

        private void offer() {
            Object key = someKey();
            NaiveEvent event = someEvent();
            event.offerTo(subject.recorder(), key);
            expect(key, event);
        }

        private void offerAll() {
            Object[] batch =
                    Stream.generate(this::someKey).limit(random.nextInt(4, 70)).toArray();
            double[] values = random.ints(batch.length, -99, 99)
                    .mapToDouble(value -> wholeOnly ? value : value / 4.0)
                    .toArray();
            int from = random.nextInt(3);
            int to = batch.length - random.nextInt(3);
            subject.batches().offerAll(batch, values, from, to);
            for (int i = from; i < to; i++) {
                expect(batch[i], new NaiveEvent(values[i], null, clock.instant(), calls++));
            }
        }

        private void remove() {
            Object key = someKey();
            assertSummarizes(subject.remove(key), visible.getOrDefault(key, List.of()));
            visible.remove(key);
            undrained.remove(key);
        }

        /** Under a cap, which of several new keys get in is not promised, so there it merges one key. */
        private void merge() {
            KeyKind.Subject other = keys.build(statistics.builder().clock(clock));
            Object key = someKey();
            for (int events = random.nextInt(30); events > 0; events--) {
                key = maxKeys < keyCount ? key : someKey();
                NaiveEvent event = someEvent();
                event.offerTo(other.recorder(), key);
                expect(key, event);
            }
            subject.drainable().merge(other.drainable().drain());
        }

        private void snapshot() {
            check(subject.drainable().snapshot(), visible);
        }

        private void drain() {
            check(subject.drainable().drain(), undrained);
            undrained.clear();
            if (!retains) {
                visible.clear();
            }
        }

        private void check(Snapshot<Object, Summary> snapshot, Map<Object, List<NaiveEvent>> events) {
            if (earlier != null) {
                assertHolds(earlier, earlierEvents);
            }
            earlier = snapshot;
            earlierEvents = new HashMap<>();
            events.forEach((key, list) -> earlierEvents.put(key, List.copyOf(list)));
            assertSummarizes(snapshot.overflow(), events.getOrDefault(OVERFLOW, List.of()));
        }

        private static void assertHolds(Snapshot<Object, Summary> snapshot, Map<Object, List<NaiveEvent>> events) {
            assertThat(snapshot.size()).isEqualTo(events.size() - (events.containsKey(OVERFLOW) ? 1 : 0));
            events.forEach((key, list) -> assertSummarizes(
                    key.equals(OVERFLOW)
                            ? snapshot.overflow()
                            : snapshot.asMap().get(key),
                    list));
            assertSummarizes(
                    snapshot.total(),
                    events.values().stream().flatMap(List::stream).toList());
        }
    }
}
