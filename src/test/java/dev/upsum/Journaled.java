package dev.upsum;

import dev.upsum.internal.journal.Disk;
import dev.upsum.internal.journal.JournaledBatches;
import dev.upsum.internal.journal.OpenJournal;
import dev.upsum.internal.journal.Sizes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One kind of aggregator for the journal's tests, with its codec and a way to offer it a random event. */
record Journaled<A extends AnyAggregator<K, V>, K, V>(
        String name, Builder<A> builder, SnapshotCodec<K, V> codec, Offer<A> offer, Removal<A> removal) {
    /** A few events fill a cell, make a checkpoint due, and take it several slices. */
    static final Sizes TINY = new Sizes(128, 1024, 1, 100, 8);

    static final TimeBuckets MINUTES = TimeBuckets.of(Duration.ofMinutes(1));

    private static final KeyCodec<Key> KEYS = KeyCodec.ofRecord(Key.class);

    record Key(String name, int number) {
        static Key of(int number) {
            // These two have one hash code.
            return new Key(number % 2 == 0 ? "Aa" : "BB", number / 2);
        }
    }

    interface Builder<A> {
        A build(AggregatorBuilder builder, TimeBuckets buckets);
    }

    interface Offer<A> {
        void to(A aggregator, int key, Instant time, Random random);
    }

    interface Removal<A> {
        Object from(A aggregator, int key);
    }

    static <K, V> OpenJournal open(AnyAggregator<K, V> aggregator, SnapshotCodec<K, V> codec, Disk disk, Sizes sizes)
            throws IOException {
        Core<K, V> core = Core.of(aggregator);
        return Journal.open(core, new JournalForms<>(core, codec), disk, sizes);
    }

    /** What a flusher would see of it, but for a spool's files. */
    static JournaledBatches batchesOf(Object aggregator, OpenJournal journal) {
        JournaledBatches.register(aggregator, journal, Path.of(""), "no codec");
        JournaledBatches batches = JournaledBatches.of(aggregator);
        JournaledBatches.unregister(journal);
        return batches;
    }

    static List<Journaled<?, ?, ?>> all() {
        return List.of(
                longs(),
                records("plain", builder -> builder),
                records(
                        "sketches",
                        builder ->
                                builder.quantiles().distinct(Distinct.values()).last()),
                series("series", AggregatorBuilder::quantiles),
                series("exact series", builder -> builder.exactQuantiles(300).last()),
                custom("list", Aggregates.list(40, MeasureSet.STRINGS), random -> "v" + random.nextInt(99)),
                custom("flat measures", MeasureSet.FLAT.aggregate(), Call::random),
                custom("exact measures", MeasureSet.EXACT.aggregate(), Call::random),
                customSeries(
                        "sums by time", new SumAggregate<>(String::length), random -> "x".repeat(random.nextInt(9))),
                customSeries(
                        "frequent items by time",
                        Aggregates.mostFrequent(9, MeasureSet.STRINGS),
                        random -> "v" + random.nextInt(9)),
                customSeries("sketch measures by time", MeasureSet.SKETCHES.aggregate(), Call::random),
                customSeries("striped measures by time", MeasureSet.COMMUTATIVE.aggregate(), Call::random),
                customSeries("ordered measures by time", MeasureSet.ORDERED.aggregate(), Call::random));
    }

    private static double[] values(int count, Random random) {
        return random.ints(count, -99, 99)
                .mapToDouble(n -> n == 7 ? Double.NaN : n / 4.0)
                .toArray();
    }

    private static Journaled<LongAggregator, Long, Summary> longs() {
        return new Journaled<>(
                "longs",
                (builder, buckets) -> builder.skipNonFinite().buildForLongKeys(),
                SnapshotCodec.of(KeyCodec.longs()),
                (to, key, time, random) -> {
                    if (random.nextInt(9) == 0) {
                        to.offerAll(random.longs(20, key, key + 6).toArray(), values(20, random), 1, 20);
                    } else {
                        to.offer(key, values(1, random)[0]);
                    }
                },
                LongAggregator::remove);
    }

    private static Key[] keys(int first, Random random) {
        return IntStream.range(0, 20)
                .mapToObj(i -> Key.of(first + random.nextInt(6)))
                .toArray(Key[]::new);
    }

    private static Journaled<Aggregator<Key>, Key, Summary> records(
            String name, Function<AggregatorBuilder, AggregatorBuilder> statistics) {
        return new Journaled<>(
                name,
                (builder, buckets) -> statistics.apply(builder).build(),
                SnapshotCodec.of(KEYS),
                (to, key, time, random) -> {
                    if (random.nextInt(9) == 0) {
                        to.offerAll(keys(key, random), values(20, random), 1, 20);
                    } else {
                        to.offer(Key.of(key), (long) random.nextInt());
                    }
                },
                (from, key) -> from.remove(Key.of(key)));
    }

    private static Journaled<TimeSeriesAggregator<Key>, Bucket<Key>, Summary> series(
            String name, Function<AggregatorBuilder, AggregatorBuilder> statistics) {
        return new Journaled<>(
                name,
                (builder, buckets) -> statistics.apply(builder).buildTimeSeries(buckets),
                SnapshotCodec.of(KeyCodec.bucketed(KEYS)),
                (to, key, time, random) -> {
                    if (random.nextInt(19) == 0) {
                        to.offerAll(keys(key, random), values(20, random), 1, 20);
                    } else {
                        to.at(time).offer(Key.of(key), values(1, random)[0]);
                    }
                },
                (from, key) -> from.remove(Key.of(key)));
    }

    private static <T, R> Journaled<CustomAggregator<Key, T, R>, Key, R> custom(
            String name, Aggregate<T, ?, R> aggregate, Function<Random, T> value) {
        return new Journaled<>(
                name,
                (builder, buckets) -> builder.buildCustom(aggregate),
                SnapshotCodec.of(KEYS, aggregate),
                (to, key, time, random) -> to.offer(Key.of(key), value.apply(random)),
                (from, key) -> from.remove(Key.of(key)));
    }

    private static <T, R> Journaled<CustomTimeSeries<Key, T, R>, Bucket<Key>, R> customSeries(
            String name, Aggregate<T, ?, R> aggregate, Function<Random, T> value) {
        return new Journaled<>(
                name,
                (builder, buckets) -> builder.buildTimeSeries(buckets, aggregate),
                SnapshotCodec.of(KeyCodec.bucketed(KEYS), aggregate),
                (to, key, time, random) -> to.offer(Key.of(key), value.apply(random), time),
                (from, key) -> from.remove(Key.of(key)));
    }

    @Override
    public String toString() {
        return name;
    }
}
