package dev.upsum;

import static dev.upsum.NaiveEvent.assertSummarizes;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded events, clock steps and random ranges around the epoch, against one list of events. */
class TimeSeriesModelTest {
    @ParameterizedTest
    @EnumSource
    void anySequenceOfOperationsAgreesWithTheModel(StatisticSet statistics) {
        for (int seed = 0; seed < Integer.getInteger("seeds", 16); seed++) {
            try {
                new Trial(statistics, seed).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("with seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    private record Held(Object key, NaiveEvent event) {}

    private static final class Trial {
        private static final Object OVERFLOW = new Object();

        private final StatisticSet statistics;
        private final Random random;
        private final SettableClock clock = new SettableClock();
        private final int width;
        private final boolean retainsDrained;
        private final boolean expires;
        private final int maxPairs;
        private final boolean exact;
        private final TimeSeriesAggregator<Object> series;

        private final List<Held> held = new ArrayList<>();
        private long calls;
        private final Set<Long> drainedCalls = new HashSet<>();
        private long closedBy = Long.MIN_VALUE;
        private long corrections;
        private long expired;

        Trial(StatisticSet statistics, int seed) {
            this.statistics = statistics;
            random = new Random(31L * seed + statistics.name().hashCode());
            width = new int[] {1, 7, 60_000}[seed % 3];
            retainsDrained = (seed & 1) != 0;
            expires = (seed & 2) != 0;
            maxPairs = (seed & 4) != 0 ? 25 : Integer.MAX_VALUE;
            clock.set(Instant.ofEpochMilli(-10L * width));
            AggregatorBuilder builder = statistics.builder().clock(clock).maxKeys(maxPairs, WhenFull.FOLD);
            builder = Way.of(seed).on(builder);
            TimeBuckets buckets = TimeBuckets.of(Duration.ofMillis(width));
            series = (retainsDrained ? builder.retainDrained() : builder)
                    .buildTimeSeries(expires ? buckets.retain(Duration.ofMillis(6L * width)) : buckets);
            exact = series.get("").statistics().hasExactQuantiles();
        }

        void run() {
            for (int step = 0; step < 500; step++) {
                int choice = random.nextInt(200);
                if (choice < 150) {
                    offer(series, someKey());
                } else if (choice < 155) {
                    merge();
                } else if (choice < 165) {
                    moveClock();
                } else if (choice < 192) {
                    query();
                } else if (choice < 197) {
                    drainBefore(someTime().toEpochMilli());
                } else if (choice < 199) {
                    Object key = someKey();
                    assertSummarizes(series.remove(key), events(h -> h.key.equals(key)));
                    held.removeIf(h -> h.key.equals(key));
                } else {
                    drain();
                }
            }
            assertHolds(series.snapshot(), held, this::pairOf);
            assertThat(series.stats().expired()).isEqualTo(expired);
            assertThat(series.stats().corrections()).isEqualTo(corrections);
            Inside.validate(series);
            drain();
            Inside.validate(series);
        }

        private Object someKey() {
            return KeyKind.COLLIDING.key(12 * random.nextInt(4));
        }

        /** Often on a bucket's edge, or next to one. */
        private Instant someTime() {
            long millis = clock.millis() + random.nextInt(-9 * width, 3 * width);
            return Instant.ofEpochMilli(random.nextBoolean() ? millis : floor(millis, width) + random.nextInt(-1, 2));
        }

        private static long floor(long millis, long step) {
            return Math.floorDiv(millis, step) * step;
        }

        private long bucketOf(Held h) {
            return floor(h.event.time().toEpochMilli(), width);
        }

        private Bucket<Object> pairOf(Held h) {
            return new Bucket<>(h.key, Instant.ofEpochMilli(bucketOf(h)));
        }

        private boolean isExpired(Held h) {
            return expires && bucketOf(h) + width <= clock.millis() - 6L * width;
        }

        private List<Bucket<Object>> pairs() {
            return held.stream()
                    .filter(h -> !h.key.equals(OVERFLOW))
                    .map(this::pairOf)
                    .distinct()
                    .toList();
        }

        private void offer(TimeSeriesAggregator<Object> target, Object key) {
            boolean now = random.nextInt(4) == 0;
            Instant time = now ? clock.instant() : someTime().plusNanos(random.nextInt(2) * 999_999L);
            Held offered = new Held(key, NaiveEvent.random(random, false, statistics.countsIds(), time, calls++));
            offered.event.offerTo(now ? target : target.at(time), key);
            if (isExpired(offered)) {
                expired++;
                return;
            }
            List<Bucket<Object>> pairs = maxPairs == Integer.MAX_VALUE ? List.of() : pairs();
            boolean fits = pairs.size() < maxPairs || pairs.contains(pairOf(offered));
            held.add(fits ? offered : new Held(OVERFLOW, offered.event));
        }

        /** Under a cap, which of several new pairs get in is not promised, so there it merges one event. */
        private void merge() {
            TimeSeriesAggregator<Object> other =
                    statistics.builder().clock(clock).buildTimeSeries(TimeBuckets.of(Duration.ofMillis(width)));
            for (int events = maxPairs == Integer.MAX_VALUE ? 20 : 1; events > 0; events--) {
                offer(other, someKey());
            }
            series.merge(other.drain());
        }

        private void moveClock() {
            clock.advance(Duration.ofMillis(random.nextInt(-width, 3 * width)));
            expired += held.stream().filter(this::isExpired).count();
            held.removeIf(this::isExpired);
            assertThat(series.size()).isEqualTo(pairs().size());
        }

        private void query() {
            Object key = someKey();
            Instant one = someTime();
            Instant other = someTime();
            Instant from = one.isBefore(other) ? one : other;
            Instant to = one.isBefore(other) ? other : one;
            Predicate<Held> inRange = in(from.toEpochMilli(), to.toEpochMilli());
            Predicate<Held> mine = h -> h.key.equals(key);
            switch (random.nextInt(5)) {
                case 0 -> assertSummarizes(series.get(key, from, to), events(mine.and(inRange)));
                case 1 ->
                    assertHolds(
                            series.snapshot(from, to),
                            held.stream().filter(inRange).toList(),
                            Held::key);
                case 2 -> {
                    int window = random.nextInt(1, 8 * width);
                    Predicate<Held> recent = in(clock.millis() + 1 - window, clock.millis() + 1);
                    assertSummarizes(series.trailing(key, Duration.ofMillis(window)), events(mine.and(recent)));
                }
                case 3 ->
                    assertHolds(
                            series.snapshot(from, to, each -> !each.equals(key)),
                            held.stream()
                                    .filter(inRange.and(mine.negate()).and(h -> !h.key.equals(OVERFLOW)))
                                    .toList(),
                            Held::key);
                default -> chart(key, from, to, mine.and(inRange));
            }
        }

        private void chart(Object key, Instant from, Instant to, Predicate<Held> wanted) {
            long step = (long) width * random.nextInt(1, 4);
            NavigableMap<Instant, Summary> points = series.series(key, from, to, Duration.ofMillis(step));
            points.forEach((start, summary) -> {
                assertSummarizes(summary, events(wanted.and(h -> floor(bucketOf(h), step) == start.toEpochMilli())));
                assertThat(points.higherKey(start)).isIn(start.plusMillis(step), null);
                assertThat(start).isBefore(to).isAfter(from.minusMillis(step));
            });
            assertThat(points.values().stream().mapToLong(Summary::count).sum())
                    .isEqualTo(events(wanted).size());
        }

        private Predicate<Held> in(long from, long to) {
            return h -> {
                long millis = exact ? h.event.time().toEpochMilli() : bucketOf(h);
                return millis >= from && millis < to;
            };
        }

        private void drain() {
            assertTakes(series.drain(), h -> true);
        }

        private void drainBefore(long millis) {
            assertTakes(series.drainBefore(Instant.ofEpochMilli(millis)), h -> bucketOf(h) + width <= millis);
            closedBy = Math.max(closedBy, millis);
        }

        private void assertTakes(Snapshot<Bucket<Object>, Summary> drained, Predicate<Held> due) {
            List<Held> fresh = held.stream()
                    .filter(due)
                    .filter(h -> drainedCalls.add(h.event.call()))
                    .toList();
            assertHolds(drained, fresh, this::pairOf);
            corrections +=
                    fresh.stream().filter(h -> bucketOf(h) + width <= closedBy).count();
            if (!retainsDrained) {
                held.removeIf(due);
            }
        }

        private List<NaiveEvent> events(Predicate<Held> wanted) {
            return held.stream().filter(wanted).map(Held::event).toList();
        }

        private static <K> void assertHolds(Snapshot<K, Summary> snapshot, List<Held> all, Function<Held, K> keyOf) {
            Map<K, List<NaiveEvent>> expected = all.stream()
                    .filter(h -> !h.key.equals(OVERFLOW))
                    .collect(groupingBy(keyOf, mapping(Held::event, toList())));
            assertThat(snapshot.asMap().keySet()).isEqualTo(expected.keySet());
            expected.forEach((key, events) -> assertSummarizes(snapshot.asMap().get(key), events));
            assertSummarizes(
                    snapshot.overflow(),
                    all.stream()
                            .filter(h -> h.key.equals(OVERFLOW))
                            .map(Held::event)
                            .toList());
        }
    }
}
