package dev.upsum;

import dev.upsum.internal.journal.OpenJournal;
import dev.upsum.internal.journal.Sizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** The histories of the journals in {@code journal-1}, as the release that brought that format wrote them. Never change one. */
final class JournalSamples {
    private static final Path FIXTURES = Path.of("src/test/resources/dev/upsum/journal-1");
    private static final Sizes SMALL = new Sizes(128, 1 << 20, 1, 100, 4);

    record Route(String path, int status) {}

    /** Returns the batches that it leaves undelivered. {@code checkpoint} writes one, and runs a step in the middle of that. */
    interface History<A, K, V> {
        List<Snapshot<K, V>> run(A aggregator, SettableClock clock, Consumer<Runnable> checkpoint);
    }

    record Sample<A extends AnyAggregator<K, V>, K, V>(
            String name, Function<AggregatorBuilder, A> builder, SnapshotCodec<K, V> codec, History<A, K, V> history) {
        A build(SettableClock clock) {
            return builder.apply(Aggregator.builder().clock(clock));
        }

        SimulatedDisk fixture() throws IOException {
            return SimulatedDisk.of(Directories.read(FIXTURES.resolve(name)));
        }

        /** The files that this release leaves when it is killed. */
        SimulatedDisk write() throws IOException {
            SettableClock clock = new SettableClock();
            SimulatedDisk disk = new SimulatedDisk();
            A aggregator = build(clock);
            OpenJournal journal = Journaled.open(aggregator, codec, disk, SMALL);
            history.run(aggregator, clock, meanwhile -> {
                disk.hook = (call, file) -> {
                    if (call.equals("write")) {
                        disk.hook = (later, other) -> {};
                        meanwhile.run();
                    }
                };
                try {
                    journal.checkpoint();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            journal.sync();
            return disk.afterKill();
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static final List<Sample<?, ?, ?>> ALL = List.of(longs(), series(), list(), measures(), closedBuckets(), marks());

    private JournalSamples() {}

    /**
     * A series of minutes that was killed in its second discard. The first had emptied a batch. The second batch and the series then had
     * {@code gone} and {@code kept} in the minute of the epoch, with 10 and 100, and that discard was of {@code gone}.
     */
    static SimulatedDisk killedInADiscard() throws IOException {
        return SimulatedDisk.of(Directories.read(FIXTURES.resolve("discard")));
    }

    private static Sample<LongAggregator, Long, Summary> longs() {
        return new Sample<>(
                "longs",
                builder -> builder.maxKeys(3, WhenFull.FOLD).buildForLongKeys(),
                SnapshotCodec.of(KeyCodec.longs()),
                (sums, clock, checkpoint) -> {
                    sums.offer(7, 1);
                    checkpoint.accept(() -> sums.offer(7, 2));
                    Snapshot<Long, Summary> taken = sums.drain();
                    sums.offerAll(new long[] {Long.MIN_VALUE, 0, 1, 2, 0}, new double[] {0.5, -3, 1e300, 4, 5}, 0, 5);
                    sums.remove(1);
                    sums.merge(taken);
                    sums.offer(0, Long.MAX_VALUE);
                    return List.of();
                });
    }

    private static Sample<TimeSeriesAggregator<Route>, Bucket<Route>, Summary> series() {
        return new Sample<>(
                "series",
                builder -> builder.last()
                        .quantiles()
                        .distinct(Distinct.textIds())
                        .retainDrained()
                        .maxKeys(4, WhenFull.FOLD)
                        .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofMinutes(5))),
                SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.ofRecord(Route.class))),
                (series, clock, checkpoint) -> {
                    Route ok = new Route("/é", 200);
                    DrainLease<Bucket<Route>, Summary> lease = DrainLease.acquire(series);
                    series.offerWithId(ok, 1.5, "ann");
                    Snapshot<Bucket<Route>, Summary> unused = lease.drain();
                    clock.advance(Duration.ofMinutes(3));
                    series.offer(ok, 20);
                    checkpoint.accept(() -> series.offerWithId(ok, 30.0, "bob"));
                    lease.delivered();
                    clock.advance(Duration.ofMinutes(4));
                    for (int status = 500; status < 505; status++) {
                        series.at(clock.instant().plusNanos(status))
                                .offerWithId(new Route(null, status), -0.25 * status, "cy");
                    }
                    Snapshot<Bucket<Route>, Summary> batch = lease.drain();
                    series.offer(new Route(null, 500), 7);
                    return List.of(batch);
                });
    }

    private static Sample<CustomAggregator<String, String, List<String>>, String, List<String>> list() {
        Aggregate<String, ?, List<String>> list = Aggregates.list(100, StateCodec.of(KeyCodec.strings()));
        return new Sample<>(
                "list",
                builder -> builder.buildCustom(list),
                SnapshotCodec.of(KeyCodec.strings(), list),
                (lists, clock, checkpoint) -> {
                    lists.offer("a", "first");
                    checkpoint.accept(() -> lists.offer("a", "second"));
                    lists.merge(lists.snapshot());
                    Snapshot<String, List<String>> batch =
                            DrainLease.acquire(lists).drain();
                    lists.offer("b", "longer than a cell ".repeat(8));
                    lists.offer("b", "");
                    return List.of(batch);
                });
    }

    private static Sample<CustomAggregator<String, Call, Totals>, String, Totals> measures() {
        Aggregate<Call, ?, Totals> all = Aggregates.allOf(
                Measure.countIf("failed", Call::failed),
                Measure.sumLong("tokens", Call::tokens),
                Measure.sumDecimal("cost", 9, Call::cost),
                Measure.minLong("least", Call::tokens),
                Measure.maxLong("most", Call::tokens).where(Call::failed),
                Measure.first("open", Call::price, Call::time),
                Measure.last("close", Call::price, Call::time),
                Measure.distinctText("users", Call::user),
                Measure.distinctLong("sizes", Call::tokens),
                Measure.summary("millis", Aggregator.builder().exactQuantiles(100), Call::millis));
        Call large = new Call(
                true, Long.MIN_VALUE, new BigDecimal("-12345678901234567890.5"), 3, null, -2.5, Instant.MIN, null);
        return new Sample<>(
                "measures",
                builder -> builder.buildCustom(all),
                SnapshotCodec.of(KeyCodec.strings(), all),
                (usage, clock, checkpoint) -> {
                    usage.offer("a", Call.PLAIN);
                    Snapshot<String, Totals> batch = DrainLease.acquire(usage).drain();
                    usage.offer("a", large);
                    checkpoint.accept(() -> usage.offer("b", Call.PLAIN));
                    usage.offer("a", Call.PLAIN);
                    usage.offer("c", large);
                    return List.of(batch);
                });
    }

    private static Sample<TimeSeriesAggregator<String>, Bucket<String>, Summary> closedBuckets() {
        return new Sample<>(
                "closed-buckets",
                builder -> builder.buildTimeSeries(TimeBuckets.weeks(ZoneOffset.UTC, DayOfWeek.SUNDAY)),
                SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings())),
                (series, clock, checkpoint) -> {
                    for (int week = 0; week < 3; week++) {
                        series.at(clock.instant().minus(Duration.ofDays(7L * week)))
                                .offer("a", week);
                    }
                    Snapshot<Bucket<String>, Summary> unused =
                            series.drainBefore(clock.instant().minus(Duration.ofDays(7)));
                    return List.of(DrainLease.acquire(series).drainClosed(Duration.ZERO));
                });
    }

    /** The only one of the fixtures that has marks. Its last drain is at second 20. */
    static Sample<TimeSeriesAggregator<String>, Bucket<String>, Summary> marks() {
        return new Sample<>(
                "marks",
                builder -> builder.buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1))),
                SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings())),
                (series, clock, checkpoint) -> {
                    series.at(clock.instant().minusSeconds(1)).increment("a");
                    Snapshot<Bucket<String>, Summary> unused = series.drainBefore(clock.instant());
                    checkpoint.accept(() -> series.increment("a"));
                    clock.advance(Duration.ofSeconds(20));
                    Snapshot<Bucket<String>, Summary> batch =
                            DrainLease.acquire(series).drain();
                    series.increment("a");
                    return List.of(batch);
                });
    }
}
