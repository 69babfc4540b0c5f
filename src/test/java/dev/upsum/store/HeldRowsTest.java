package dev.upsum.store;

import static java.time.ZoneOffset.UTC;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.DrainLease;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.WhenFull;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Selections of an aggregator, beside a list of its events. Joined text shows the order in which rows merge. */
class HeldRowsTest {
    record Key(String tenant, String model) {}

    record ByModel(String model) {}

    record Event(Key key, Instant hour, String text) {}

    private final CustomTimeSeries<Key, CharSequence, String> series =
            Aggregator.builder().buildTimeSeries(TimeBuckets.hours(UTC), Aggregates.joining(",", 1_000));
    private final Selection<Bucket<Key>, String> all =
            Selection.of(series, KeyCodec.bucketed(KeyCodec.ofRecord(Key.class)));
    private final List<Event> events = new ArrayList<>();

    @BeforeEach
    void offerInAnyOrder() {
        for (int hour = 0; hour < 6; hour++) {
            for (Key key : List.of(new Key("acme", "small"), new Key("acme", null), new Key("other", "small"))) {
                events.add(new Event(key, hour(hour), key.tenant + key.model + hour));
            }
        }
        List<Event> shuffled = new ArrayList<>(events);
        Collections.shuffle(shuffled, new Random(1));
        shuffled.forEach(event -> series.offer(event.key, event.text, event.hour.plusSeconds(7)));
    }

    @Test
    void answersAsTheEventsDo() {
        Selection<Bucket<Key>, String> some = all.where("tenant", "acme").between(hour(1), hour(4));
        events.removeIf(event ->
                !event.key.tenant.equals("acme") || event.hour.isBefore(hour(1)) || event.hour.isAfter(hour(3)));
        Map<Bucket<Key>, String> rows = new HashMap<>();
        some.forEach(rows::put);

        assertThat(rows).isEqualTo(by(event -> new Bucket<>(event.key, event.hour)));
        assertThat(some.groupBy(ByModel.class).asMap()).isEqualTo(by(event -> new ByModel(event.key.model)));
        events.removeIf(event -> event.key.model != null);
        assertThat(some.where("model", null).series())
                .isEqualTo(by(Event::hour))
                .isUnmodifiable();
        assertThat(some.where("model", null).total()).isEqualTo("acmenull1,acmenull2,acmenull3");
    }

    @Test
    void deletesUnlessAnotherDoesTheDraining() {
        DrainLease<Bucket<Key>, String> lease = DrainLease.acquire(series);
        assertThatIllegalStateException().isThrownBy(all.where("tenant", "acme")::delete);
        lease.close();

        assertThat(all.where("tenant", "acme").delete()).isEqualTo(12);
        events.removeIf(event -> event.key.tenant.equals("acme"));
        assertThat(all.series()).isEqualTo(by(Event::hour));
    }

    @Test
    void aDeleteAlsoTakesTheKeysOfUndeliveredBatchesAndCountsEachOnce(@TempDir Path directory) throws IOException {
        Aggregator<String> usage = Aggregator.builder().build();
        Journal journal = Journal.open(usage, directory, SnapshotCodec.of(KeyCodec.strings()));
        try (journal) {
            try (DrainLease<String, Summary> lease = DrainLease.acquire(usage)) {
                List.of("acme", "only in the batch").forEach(usage::increment);
                lease.drain();
            }
            usage.increment("acme");

            Selection<String, Summary> rows = Selection.of(usage, KeyCodec.strings());

            assertThat(rows.where("key", "acme").delete()).isOne();
            assertThat(rows.where("key", "only in the batch").delete()).isOne();
            assertThat(rows.where("key", "only in the batch").delete()).isZero();
        }
    }

    @Test
    void aDeleteDoesNotCountRowsThatHaveExpired() {
        AtomicReference<Instant> now = new AtomicReference<>(hour(0));
        TimeSeriesAggregator<String> brief = Aggregator.builder()
                .clock(now::get)
                .buildTimeSeries(TimeBuckets.hours(UTC).retain(Duration.ofHours(1)));
        brief.increment("acme");
        now.set(hour(3));

        assertThat(Selection.of(brief, KeyCodec.bucketed(KeyCodec.strings()))
                        .where("key", "acme")
                        .delete())
                .isZero();
        assertThat(brief.stats().expired()).isOne();
    }

    @Test
    void refusesBucketsThatTheAggregatorKnowsNothingOf() {
        Aggregator<Bucket<String>> noSeries = Aggregator.builder().build();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Selection.of(noSeries, KeyCodec.bucketed(KeyCodec.strings())))
                .withMessageContaining("buildTimeSeries");
    }

    @Test
    void refusesWhatAStoreDoes() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> all.between(hour(0), hour(1).plusSeconds(1)))
                .withMessageContaining("cuts a bucket");
        assertThatIllegalStateException().isThrownBy(all::delete).withMessageContaining("no condition");
    }

    @Test
    void aConditionLeavesTheOverflowOut() {
        Aggregator<String> capped =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).build();
        List.of("held", "folded").forEach(capped::increment);
        Selection<String, Summary> rows = Selection.of(capped, KeyCodec.strings());

        assertThat(rows.total().count()).isEqualTo(2);
        assertThat(rows.where("key", "held").total().count()).isOne();
    }

    private <G> Map<G, String> by(Function<Event, G> group) {
        return events.stream().collect(groupingBy(group, mapping(Event::text, joining(","))));
    }

    private static Instant hour(int number) {
        return Instant.ofEpochSecond(number * 3600L);
    }
}
