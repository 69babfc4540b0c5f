package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random calls on a series of measures, by every way and with every kind, against a list of the events. */
class MeasuresModelTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final Duration RETENTION = Duration.ofMinutes(3);

    private record Offered(String key, Instant start, Call call) {
        Bucket<String> bucket() {
            return new Bucket<>(key, start);
        }
    }

    private final SettableClock clock = new SettableClock();
    private final List<Offered> held = new ArrayList<>();
    private final List<Offered> undrained = new ArrayList<>();
    private long expired;

    private Random random;
    private MeasureSet set;
    private boolean retains;
    private CustomTimeSeries<String, Call, Totals> series;

    static IntStream seeds() {
        return IntStream.range(0, 50);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aSeriesAnswersAsAListOfItsEventsDoes(int seed) {
        random = new Random(seed);
        set = MeasureSet.of(seed / 5);
        retains = seed >= 25;
        AggregatorBuilder builder = Way.of(seed).on(Aggregator.builder().clock(clock));
        series = (retains ? builder.retainDrained() : builder)
                .buildTimeSeries(TimeBuckets.of(MINUTE).retain(RETENTION), set.aggregate());

        for (int step = 0; step < 120; step++) {
            switch (random.nextInt(12)) {
                case 0 -> drain();
                case 1 -> remove();
                case 2 -> mergeStored();
                case 3 -> passTime();
                case 4 -> refuse();
                case 5, 6 -> readRange();
                default -> offerMany();
            }
        }
        assertRows(series.snapshot(), held);
        assertThat(series.stats().expired()).isEqualTo(expired);
        Inside.validate(series);
    }

    private String someKey() {
        return "key" + (random.nextBoolean() ? 0 : random.nextInt(9));
    }

    private Offered someEvent() {
        return new Offered(
                someKey(),
                clock.instant().minus(MINUTE.multipliedBy(random.nextInt(3) > 0 ? 0 : random.nextInt(6))),
                Call.random(random));
    }

    private boolean isOver(Offered event) {
        return !event.start.plus(MINUTE).plus(RETENTION).isAfter(clock.instant());
    }

    private void note(Offered event) {
        if (isOver(event)) {
            expired++;
        } else {
            held.add(event);
            undrained.add(event);
        }
    }

    private void offerMany() {
        for (int i = random.nextInt(120); i >= 0; i--) {
            Offered event = someEvent();
            if (event.start.equals(clock.instant()) && random.nextBoolean()) {
                series.offer(event.key, event.call);
            } else {
                series.offer(event.key, event.call, event.start.plusMillis(random.nextInt(60_000)));
            }
            note(event);
        }
    }

    private void refuse() {
        Call tooFine = new Call(true, 1, new BigDecimal("1E-10"), 1, "new", 1, Instant.EPOCH, "/new");
        assertThatIllegalArgumentException().isThrownBy(() -> series.offer(someKey(), tooFine));
    }

    /** From an aggregator that lists its measures in another order, by way of bytes. */
    private void mergeStored() {
        List<Measure<Call, ?>> shuffled = new ArrayList<>(set.measures());
        Collections.shuffle(shuffled, random);
        CustomTimeSeries<String, Call, Totals> other =
                Aggregator.builder().buildTimeSeries(TimeBuckets.of(MINUTE), Aggregates.allOf(shuffled));
        for (int i = random.nextInt(150); i > 0; i--) {
            Offered event = someEvent();
            other.offer(event.key, event.call, event.start);
            note(event);
        }
        SnapshotCodec<Bucket<String>, Totals> codec =
                SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()), set.aggregate());
        Snapshot<Bucket<String>, Totals> part = other.drain();
        series.merge(random.nextBoolean() ? part : codec.fromBytes(codec.toBytes(part)));
    }

    private void passTime() {
        clock.advance(MINUTE);
        expired += held.stream().filter(this::isOver).count();
        forget(this::isOver);
    }

    private void forget(Predicate<Offered> gone) {
        held.removeIf(gone);
        undrained.removeIf(gone);
    }

    private void drain() {
        assertRows(series.drain(), undrained);
        undrained.clear();
        held.removeIf(event -> !retains);
    }

    private void remove() {
        String key = someKey();
        set.assertHolds(series.remove(key), inTimeOrder(event -> event.key.equals(key)));
        forget(event -> event.key.equals(key));
    }

    private void readRange() {
        String key = someKey();
        Instant from = clock.instant().minusSeconds(random.nextInt(300));
        Instant to = from.plusSeconds(random.nextInt(300));
        Predicate<Offered> wanted =
                event -> event.key.equals(key) && !event.start.isBefore(from) && event.start.isBefore(to);
        Totals found = series.get(key, from, to);

        set.assertHolds(found, inTimeOrder(wanted));
        assertThat(series.snapshot(from, to).asMap().get(key)).isEqualTo(found.count() == 0 ? null : found);
        series.series(key, from, to)
                .forEach((start, point) ->
                        set.assertHolds(point, inTimeOrder(wanted.and(event -> event.start.equals(start)))));
    }

    private List<Call> inTimeOrder(Predicate<Offered> wanted) {
        return held.stream()
                .filter(wanted)
                .sorted(Comparator.comparing(Offered::start))
                .map(Offered::call)
                .toList();
    }

    private void assertRows(Snapshot<Bucket<String>, Totals> snapshot, List<Offered> events) {
        Map<Bucket<String>, List<Call>> expected = events.stream()
                .collect(
                        Collectors.groupingBy(Offered::bucket, Collectors.mapping(Offered::call, Collectors.toList())));
        assertThat(snapshot.asMap().keySet()).isEqualTo(expected.keySet());
        snapshot.asMap().forEach((bucket, totals) -> set.assertHolds(totals, expected.get(bucket)));
    }
}
