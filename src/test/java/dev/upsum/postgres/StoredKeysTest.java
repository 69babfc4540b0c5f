package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.WhenFull;
import dev.upsum.flush.Batch;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StoredKeysTest {
    private final TestDatabase database = TestDatabase.plain();

    /** Gives the i-th key the value i + 1, twice over, and reads each back in every way. */
    private <K> void assertEachKeepsItsOwnRow(String table, KeyCodec<K> codec, List<K> keys) {
        Aggregator<K> aggregator = Aggregator.builder().build();
        PostgresStore<K> store = PostgresStore.builder(database.dataSource, table, codec)
                .createTable()
                .open(aggregator);
        for (int flush = 0; flush < 2; flush++) {
            for (int i = 0; i < keys.size(); i++) {
                aggregator.offer(keys.get(i), i + 1);
            }
            store.write(Batch.of(aggregator.drain()));
        }
        Snapshot<K, Summary> stored = store.snapshot();
        assertThat(stored.asMap().keySet()).containsExactlyInAnyOrderElementsOf(keys);
        for (int i = 0; i < keys.size(); i++) {
            assertThat(store.get(keys.get(i)).sumAsLong()).isEqualTo(2L * (i + 1));
            assertThat(stored.asMap().get(keys.get(i)).sumAsLong()).isEqualTo(2L * (i + 1));
        }
        assertThat(store.top(1, Rank.SUM).get(0).getKey()).isEqualTo(keys.get(keys.size() - 1));
    }

    private static String randomText(int seed, int length, char first, int choices) {
        StringBuilder text = new StringBuilder();
        new Random(seed).ints(length, 0, choices).forEach(i -> text.append((char) (first + i)));
        return text.toString();
    }

    @Test
    void loneSurrogatesAreNotAddedToEachOtherOrToAQuestionMark() {
        assertEachKeepsItsOwnRow(
                "t",
                KeyCodec.strings(),
                List.of("\uD800", "\uD801", "?", "\uFFFD", "\uDC00\uD800", "😀", "%D800", "1=%D800"));
    }

    @Test
    void keysThatTextOrAnIndexCannotHoldAreStoredBesideTheOthers() {
        String huge = randomText(1, 4_000, '一', 20_000);
        assertEachKeepsItsOwnRow(
                "t",
                KeyCodec.strings(),
                List.of(
                        "ok",
                        "a\0b",
                        "a\0c",
                        "\0,2=\\x%",
                        huge,
                        huge + "x",
                        randomText(2, 2_048, '!', 90),
                        randomText(2, 2_049, '!', 90)));

        assertThat(database.rows("SELECT count FROM t WHERE key = 'ok'")).containsExactly("2");
        assertThat(database.rows("SELECT key, sum FROM t WHERE escaped_key = '1=a%0000b'"))
                .containsExactly("null|4");
    }

    @Test
    void textStaysText() {
        String injection = "'); DROP TABLE t; --";
        assertEachKeepsItsOwnRow(
                "Order \"Totals\"",
                KeyCodec.strings(),
                List.of(injection, "", "NULL", "overflow", "{a,\"b\"}", "\\", " x "));
        assertEachKeepsItsOwnRow("it's; \\ ? {fn} %s $1 #.x", KeyCodec.strings(), List.of("a"));

        assertThat(database.rows("SELECT key FROM \"Order \"\"Totals\"\"\" WHERE sum = 2"))
                .containsExactly(injection);
    }

    @Test
    void plainKeysKeepTheirWholeRange() {
        assertEachKeepsItsOwnRow("longs", KeyCodec.longs(), List.of(0L, -1L, Long.MIN_VALUE, Long.MAX_VALUE));
        assertEachKeepsItsOwnRow("ints", KeyCodec.ints(), List.of(0, Integer.MIN_VALUE, Integer.MAX_VALUE));
        assertEachKeepsItsOwnRow("uuids", KeyCodec.uuids(), List.of(new UUID(0, 0), new UUID(-1, -1)));
    }

    record Route(String origin, String destination) {}

    record Trip(Route route, DayOfWeek day, Boolean late, LocalDate date, Instant time) {}

    @Test
    void nullFieldsAndTimesOutOfRangeStayDistinct() {
        List<Trip> trips = new ArrayList<>(List.of(
                new Trip(null, null, null, null, null),
                new Trip(new Route(null, null), null, null, null, null),
                new Trip(new Route("\0", null), null, null, null, null),
                new Trip(new Route(null, "\0"), null, null, null, null),
                new Trip(new Route("\0", "\0"), DayOfWeek.FRIDAY, true, LocalDate.MAX, Instant.MIN),
                new Trip(
                        new Route(randomText(1, 680, '!', 90), randomText(2, 680, '!', 90)), null, false, null, null)));
        for (String date : List.of("0000-12-31", "0001-01-01", "1582-10-10", "9999-12-31", "+10000-01-01")) {
            trips.add(new Trip(null, null, null, LocalDate.parse(date), null));
            trips.add(new Trip(null, null, null, null, Instant.parse(date + "T00:00:00Z")));
        }
        for (long nanos : new long[] {0, 1, 1_000, -1_000}) {
            trips.add(new Trip(null, null, null, null, Instant.EPOCH.plusNanos(nanos)));
        }
        assertEachKeepsItsOwnRow("trips", KeyCodec.ofRecord(Trip.class), trips);

        assertThat(database.rows("SELECT day, late FROM trips WHERE day IS NOT NULL"))
                .containsExactly("FRIDAY|t");
    }

    record Clash(int count, String order, int key_count, int xmin, int MIN, int sum_text, int k0, String escaped_key) {}

    @Test
    void fieldsMayBeNamedLikeStatisticsAndKeywords() {
        assertEachKeepsItsOwnRow("t", KeyCodec.ofRecord(Clash.class), List.of(new Clash(5, "x", 6, 7, 8, 9, 10, "y")));

        assertThat(database.rows(
                        "SELECT key_count, \"order\", key_key_count, key_xmin, \"MIN\", key_escaped_key, count FROM t"))
                .containsExactly("5|x|6|7|8|y|2");
    }

    @Test
    void theOverflowIsStoredAndIsNoKey() {
        Aggregator<String> capped =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).build();
        PostgresStore<String> store = PostgresStore.builder(database.dataSource, "t", KeyCodec.strings())
                .createTable()
                .open(capped);
        for (int flush = 0; flush < 2; flush++) {
            capped.offer("overflow", 1);
            capped.offer("b", 10);
            capped.offer("c", 100);
            store.write(Batch.of(capped.drain()));
        }
        assertThat(store.snapshot().overflow().sumAsLong()).isEqualTo(220);
        assertThat(store.snapshot().total().sumAsLong()).isEqualTo(222);
        assertThat(store.top(5, Rank.SUM)).extracting(Map.Entry::getKey).containsExactly("overflow");
        assertThat(database.value("SELECT count(*), sum(sum) FROM t")).isEqualTo("2|222");
    }

    @Test
    void aLargeBatchIsStoredWhole() {
        LongAggregator many = Aggregator.builder().buildForLongKeys();
        PostgresStore<Long> store = PostgresStore.builder(database.dataSource, "t", KeyCodec.longs())
                .createTable()
                .open(many);
        for (long key = 1; key <= 70_000; key++) {
            many.offer(key, key);
        }
        store.write(Batch.of(many.drain()));

        assertThat(database.value("SELECT count(*) FROM t WHERE sum = key AND count = 1"))
                .isEqualTo("70000");
        assertThat(store.snapshot().size()).isEqualTo(70_000);
    }

    @Test
    void wholeSecondsTravelAsNumbersAndArriveExactly() {
        record At(Instant time) {}
        List<Instant> times = Stream.of("0001-01-01T00:00:01Z", "1969-12-31T23:59:59Z", "9999-12-31T23:59:59Z")
                .map(Instant::parse)
                .toList();
        Aggregator<At> events = Aggregator.builder().build();
        times.forEach(time -> events.increment(new At(time)));
        TestDatabase own = TestDatabase.plain();

        PostgresStore.builder(own.dataSource, "t", KeyCodec.ofRecord(At.class))
                .createTable()
                .open(events)
                .write(Batch.of(events.drain()));

        assertThat(Wire.TIME.suiting(times)).isEqualTo(Wire.SECONDS);
        assertThat(own.rows("SELECT extract(epoch FROM time) FROM t ORDER BY 1"))
                .containsExactly("-62135596799.000000", "-1.000000", "253402300799.000000");
    }
}
