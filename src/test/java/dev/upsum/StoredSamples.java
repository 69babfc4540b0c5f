package dev.upsum;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * Made-up snapshots that between them use every part of the stored form. The files in {@code format-1} hold the same
 * events, and are never rewritten: add a sample rather than change one.
 */
final class StoredSamples {
    static final Instant NOON = Instant.parse("2024-02-29T12:00:00Z");

    private static final StateCodec<String> STRINGS = StateCodec.of(KeyCodec.strings());

    record Shelf(String aisle, int row) {}

    record Sale(long id, UUID buyer, DayOfWeek day, Boolean paid, LocalDate date, Instant at, Shelf shelf) {}

    record Sample<K, V>(String name, SnapshotCodec<K, V> codec, Snapshot<K, V> snapshot) {
        byte[] fixture() {
            return StoredSamples.fixture(name);
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static final List<Sample<?, ?>> ALL = List.of(
            sums(),
            sketches(),
            records(),
            exactSeries(),
            ids("int-ids", Distinct.intIds().withLog2m(5).withSparse(false)),
            ids("long-ids", Distinct.longIds().withExplicitThreshold(0).withRegisterWidth(4)),
            custom("list", Aggregates.list(100, STRINGS)),
            custom("joining", Aggregates.joining(", ", 100)),
            custom("distinct", Aggregates.distinct(100, STRINGS)),
            custom("value-at-min", Aggregates.valueAtMin(Comparator.naturalOrder(), STRINGS)),
            custom("value-at-max", Aggregates.valueAtMax(Comparator.naturalOrder(), STRINGS)),
            custom("largest", Aggregates.largest(2, Comparator.naturalOrder(), STRINGS)),
            measures(),
            custom("most-frequent", Aggregates.mostFrequent(2, STRINGS)),
            custom("heaviest", Aggregates.heaviest(2, (String word) -> word, String::length, STRINGS)));

    private StoredSamples() {}

    static byte[] fixture(String name) {
        try (InputStream stream = StoredSamples.class.getResourceAsStream("format-1/" + name + ".upsum")) {
            return stream.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A payload in one frame with a valid checksum, built from docs/format.md and not by the code under test. */
    static byte[] framed(byte[] payload) {
        ByteBuffer bytes = ByteBuffer.allocate(payload.length + 12)
                .put(new byte[] {'U', 'P', 'S', 1})
                .putInt(0x8000_0000 | payload.length)
                .put(payload);
        CRC32C checksum = new CRC32C();
        checksum.update(bytes.array(), 0, bytes.position());
        return bytes.putInt((int) checksum.getValue()).array();
    }

    static byte[] payloadOf(byte[] oneFrame) {
        return Arrays.copyOfRange(oneFrame, 8, oneFrame.length - 4);
    }

    static Summary summary() {
        Aggregator<String> one = Aggregator.builder()
                .variance()
                .last()
                .distinct(Distinct.values())
                .quantiles()
                .clock(InstantSource.fixed(NOON))
                .build();
        for (double value : new double[] {4, -2, 0, 9.5, 4}) {
            one.offer("key", value);
        }
        return one.get("key");
    }

    private static Sample<Long, Summary> sums() {
        LongAggregator sums = Aggregator.builder().maxKeys(4, WhenFull.FOLD).buildForLongKeys();
        for (int i = 0; i < 3; i++) {
            sums.offer(0, i - 5L);
            sums.offer(-1, Long.MAX_VALUE - i);
            sums.offer(Long.MIN_VALUE, 0.1 * i);
            sums.offer(Long.MAX_VALUE, 1e308);
            sums.offer(77, 7L);
        }
        return new Sample<>("sums", SnapshotCodec.of(KeyCodec.longs()), sums.snapshot());
    }

    private static Sample<String, Summary> sketches() {
        Aggregator<String> all = Aggregator.builder()
                .variance()
                .last()
                .distinct(Distinct.textIds().withLog2m(7))
                .quantiles(0.05)
                .clock(InstantSource.fixed(NOON))
                .build();
        all.offer("", 1e-310);
        for (int i = 0; i < 200; i++) {
            all.offerWithId("explicit \uD800", i % 5 - 2, "id" + i % 3);
            all.offerWithId("sparse é", i / 8.0, "id" + i % 20);
            all.offerWithId("full \uD83D\uDE00", (double) i * i, "id" + i);
        }
        return new Sample<>("sketches", SnapshotCodec.of(KeyCodec.strings()), all.snapshot());
    }

    private static Sample<Sale, Summary> records() {
        Aggregator<Sale> sales = Aggregator.builder().exactQuantiles(100).build();
        Sale full = new Sale(-9, new UUID(1, -2), DayOfWeek.FRIDAY, true, LocalDate.EPOCH, NOON, new Shelf("A", 3));
        sales.offer(full, 2.5);
        sales.offer(full, -1L);
        sales.offer(new Sale(0, null, null, null, null, null, null), 8L);
        return new Sample<>("records", SnapshotCodec.of(KeyCodec.ofRecord(Sale.class)), sales.snapshot());
    }

    private static Sample<Bucket<UUID>, Summary> exactSeries() {
        TimeSeriesAggregator<UUID> series = Aggregator.builder()
                .last()
                .distinct(Distinct.longIds())
                .exactQuantiles(100)
                .buildTimeSeries(TimeBuckets.days(ZoneId.of("Asia/Kolkata")));
        for (int i = 0; i < 4; i++) {
            Recorder<UUID> then = series.at(NOON.plus(Duration.ofHours(5L * i)).plusNanos(i));
            then.offerWithId(new UUID(0, 1), i + 0.5, i);
            then.offer(new UUID(0, 1), (1L << 53) + 1);
        }
        return new Sample<>("exact-series", SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.uuids())), series.snapshot());
    }

    private static Sample<Integer, Summary> ids(String name, Distinct distinct) {
        Aggregator<Integer> visitors = Aggregator.builder().distinct(distinct).build();
        for (int i = 0; i < 30; i++) {
            visitors.offerWithId(-i / 28, 1, i);
        }
        return new Sample<>(name, SnapshotCodec.of(KeyCodec.ints()), visitors.snapshot());
    }

    private static Sample<Bucket<String>, Totals> measures() {
        Aggregate<Long, ?, Totals> every = Aggregates.allOf(
                Measure.countIf("odd", (Long n) -> n % 2 != 0),
                Measure.sumLong("sum", (Long n) -> n),
                Measure.sumDecimal("decimal", 9, (Long n) -> BigDecimal.valueOf(n, -10)),
                Measure.maxLong("max", (Long n) -> n).where(n -> n < 0),
                Measure.minLong("min", (Long n) -> n),
                Measure.first("first", (Long n) -> n / 4.0, n -> NOON.plusNanos(n % 1000)),
                Measure.last("last", (Long n) -> n / 4.0, n -> NOON.plusNanos(n % 1000)),
                Measure.summary("summary", Aggregator.builder().variance().quantiles(), (Long n) -> (double) (n % 100)),
                Measure.summary("exact", Aggregator.builder().exactQuantiles(100), (Long n) -> (double) (n % 100)),
                Measure.distinctText("texts", (Long n) -> "id" + n % 2),
                Measure.distinctLong("longs", 4, (Long n) -> n),
                Measure.of("list é", Aggregates.list(100, STRINGS), (Long n) -> n < 0 ? "below" : null));
        CustomTimeSeries<String, Long, Totals> series = Aggregator.builder()
                .maxKeys(2, WhenFull.FOLD)
                .buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)), every);
        for (long i = 1; i <= 3; i++) {
            series.offer("wide", Long.MAX_VALUE - i, NOON);
            series.offer("negative", -i, NOON);
        }
        series.offer("folded", 0L, NOON);
        return new Sample<>(
                "measures", SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()), every), series.snapshot());
    }

    private static <R> Sample<String, R> custom(String name, Aggregate<? super String, ?, R> aggregate) {
        CustomAggregator<String, ? super String, R> words =
                Aggregator.builder().maxKeys(2, WhenFull.FOLD).buildCustom(aggregate);
        for (String word : List.of("", "pear", "fig", "pear")) {
            words.offer("fruit", word);
        }
        words.offer("blank", "");
        words.offer("folded", "plum");
        return new Sample<>(name, SnapshotCodec.of(KeyCodec.strings(), aggregate), words.snapshot());
    }
}
