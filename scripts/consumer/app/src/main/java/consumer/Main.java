package consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import consumer.keys.Route;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Reaches every library behind Upsum, so that a class missing from the class path or the module graph shows here. */
public final class Main {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());

    /** The forms of a HyperLogLog sketch, each with its type code and a number of ids that leads to it. */
    private enum Form {
        EMPTY(1, 0),
        EXPLICIT(2, 100),
        SPARSE(3, 400),
        FULL(4, 100_000);

        final int typeCode;
        final int ids;

        Form(int typeCode, int ids) {
            this.typeCode = typeCode;
            this.ids = ids;
        }
    }

    private Main() {}

    public static void main(String[] args) throws IOException {
        for (Distinct ids : List.of(Distinct.textIds(), Distinct.longIds(), Distinct.intIds())) {
            distinctCounts(ids);
        }
        sketchedQuantiles();
        exactQuantiles();
        recordKeys();
        mixedAggregators();
        measures();
        spoolAndLog(Files.createTempDirectory(Path.of("."), "spool"));
    }

    private static void distinctCounts(Distinct ids) {
        Aggregator<String> visits = Aggregator.builder().distinct(ids).build();
        for (Form form : Form.values()) {
            for (int id = 1; id <= form.ids; id++) {
                if (ids.equals(Distinct.textIds())) {
                    visits.offerWithId(form.name(), id, "visitor-" + id);
                } else {
                    visits.offerWithId(form.name(), id, id);
                }
            }
        }
        visits.merge(CODEC.fromBytes(CODEC.toBytes(visits.drain())));

        for (Form form : Form.values()) {
            Summary summary = visits.get(form.name());
            expect(form + " count", summary.count(), form.ids, 0);
            expect(form + " type code", summary.hllBytes()[0] & 0x0f, form.typeCode, 0);
            expect(form + " distinct ids", summary.distinctCount(), form.ids, 0.1);
        }
        expect("the union of all forms", visits.snapshot().total().distinctCount(), Form.FULL.ids, 0.1);
    }

    /** Values far from the rest go to a sketch's hash map, which is then copied, merged and stored. */
    private static void sketchedQuantiles() {
        Aggregator<String> sizes = Aggregator.builder().quantiles().build();
        for (int size = 1; size <= 10_000; size++) {
            sizes.offer("a", size);
        }
        for (int exponent = 10; exponent <= 300; exponent += 10) {
            sizes.offer("a", Math.pow(10, exponent));
            sizes.offer("a", -Math.pow(10, exponent));
        }
        sizes.merge(sizes.snapshot());
        sizes.merge(CODEC.fromBytes(CODEC.toBytes(sizes.snapshot())));

        expect("sketched median", sizes.get("a").quantile(0.5), 5_000, 0.01);
        expect("sketched outlier", sizes.get("a").quantile(0.9999), 1e290, 0.01);
    }

    /** Events with a time are stored in sorted order. */
    private static void exactQuantiles() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().exactQuantiles(1_000).buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        for (int value = 1; value <= 99; value++) {
            series.at(Instant.ofEpochMilli(100 - value)).offer("a", value);
        }
        var codec = SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));
        series.merge(codec.fromBytes(codec.toBytes(series.drain())));

        expect("exact median", series.get("a").quantile(0.5), 50, 0);
    }

    private static void recordKeys() {
        Aggregator<Route> delays = Aggregator.builder().build();
        for (int gate = 1; gate <= 100; gate++) {
            delays.offer(new Route("ZRH", gate), gate);
        }
        KeyCodec<Route> keys = KeyCodec.ofRecord(Route.class);
        SnapshotCodec<Route, Summary> codec = SnapshotCodec.of(keys);
        for (Snapshot<Route, Summary> part : delays.drain().partition(4, keys)) {
            delays.merge(codec.fromBytes(codec.toBytes(part)));
        }

        expect("sum of the partitions", delays.snapshot().total().sum(), 5_050, 0);
        Route worst = delays.snapshot().top(3, Summary::sum).get(0).getKey();
        expect("top gate", worst.gate(), 100, 0);
    }

    /** The type that the compiler infers for a mixed list must be one that this package may use. */
    private static void mixedAggregators() {
        Aggregator<String> aggregator = Aggregator.builder().build();
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        for (var a : List.of(aggregator, series)) a.stats();
    }

    /** These classes name Jackson's annotations, and Jackson is not here. */
    private static void measures() {
        var lengths = Measure.sumLong("lengths", String::length);
        var words = Aggregator.builder()
                .buildCustom(Aggregates.allOf(lengths, Measure.distinctText("words", String::trim)));
        words.offer("key", "four");
        expect("a sum", words.get("key").get(lengths), 4, 0);
        expect("the entries of totals", words.snapshot().total().toMap().size(), 3, 0);
    }

    private static void spoolAndLog(Path spool) {
        Aggregator<String> orders = Aggregator.builder().build();
        orders.offer("a", 7);
        Sink<String, Summary> broken = batch -> {
            throw new IOException("the sink is down");
        };
        AtomicLong delivered = new AtomicLong();
        Sink<String, Summary> mended =
                batch -> delivered.addAndGet(batch.snapshot().total().sumAsLong());

        // System.Logger writes to the standard error that it finds at its first use.
        PrintStream errors = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            Flusher.builder(orders, broken)
                    .spoolTo(spool, CODEC)
                    .closeWithin(Duration.ofMillis(500))
                    .start()
                    .close();
            Flusher.builder(orders, mended).spoolTo(spool, CODEC).start().close();
        } finally {
            System.setErr(errors);
        }

        expect("sum from the spool", delivered.get(), 7, 0);
        if (!log.toString(UTF_8).contains("spool")) {
            throw new AssertionError("the log should mention the spool, but was: " + log.toString(UTF_8));
        }
    }

    private static void expect(String what, double actual, double expected, double relativeError) {
        if (!(Math.abs(actual - expected) <= relativeError * expected)) {
            throw new AssertionError(what + " should be " + expected + ", but was " + actual);
        }
    }
}
