package dev.upsum.benchmarks.offers;

import dev.upsum.Aggregator;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.fixtures.Trees;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** All of {@code Journal.open}, its own checkpoint included, on the files that a kill would leave. They are in the page cache. */
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class RecoveryBenchmark {
    /** Nearly the most that a log holds before a checkpoint takes them, so every one is replayed. */
    public static final int LOGGED_EVENTS = 1_100_000;

    public static final int MANY_KEYS = 10_000_000;

    private static final int EMPTY_CHECKPOINT_BYTES = 1024;

    record Account(long customer, int meter) {}

    @State(Scope.Benchmark)
    public abstract static class Killed<K> {
        private final SnapshotCodec<K, Summary> codec;
        private final int events;
        private Path original;
        private Path copy;
        private Aggregator<K> recovered;
        private Journal journal;

        Killed(KeyCodec<K> keys, int events) {
            this.codec = SnapshotCodec.of(keys);
            this.events = events;
        }

        abstract void offer(Aggregator<K> totals, int event);

        @Setup
        public void write() throws IOException {
            original = Scratch.create();
            Aggregator<K> totals = Aggregator.builder().build();
            // Closing writes no checkpoint, so it leaves as much to replay as a kill.
            Journal written = Journal.open(totals, original, codec);
            for (int event = 0; event < events; event++) {
                offer(totals, event);
            }
            written.close();
            if (events == LOGGED_EVENTS && Files.size(original.resolve("checkpoint")) > EMPTY_CHECKPOINT_BYTES) {
                throw new IllegalStateException("a checkpoint has taken events, so fewer would be replayed");
            }
        }

        @Setup(Level.Iteration)
        public void copy() throws IOException {
            copy = Scratch.create();
            try (Stream<Path> files = Files.list(original)) {
                for (Path file : files.toList()) {
                    try (FileChannel copied = FileChannel.open(
                            Files.copy(file, copy.resolve(file.getFileName())), StandardOpenOption.WRITE)) {
                        copied.force(true);
                    }
                }
            }
            recovered = Aggregator.builder().build();
            System.gc();
        }

        void open() throws IOException {
            journal = Journal.open(recovered, copy, codec);
        }

        @TearDown(Level.Iteration)
        public void checkNothingWasLost() throws IOException {
            journal.close();
            Tally.of(recovered.snapshot().total()).mustEqual(Tally.ones(events));
            journal = null;
            Trees.delete(copy);
        }

        @TearDown
        public void delete() throws IOException {
            Trees.delete(original);
        }
    }

    public static class FullLog extends Killed<Route> {
        private final Events drawn = Events.drawnFrom(Workload.RECORDS);

        public FullLog() {
            super(KeyCodec.ofRecord(Route.class), LOGGED_EVENTS);
        }

        @Override
        void offer(Aggregator<Route> totals, int event) {
            int key = drawn.keys[event % drawn.keys.length];
            totals.increment(new Route(Keys.service(key), Keys.endpoint(key)));
        }
    }

    public static class ManyKeys extends Killed<Account> {
        public ManyKeys() {
            super(KeyCodec.ofRecord(Account.class), MANY_KEYS);
        }

        @Override
        void offer(Aggregator<Account> totals, int event) {
            totals.increment(new Account(event / 10, event % 10));
        }
    }

    @Benchmark
    @Fork(
            value = 3,
            jvmArgs = {"-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
    @Warmup(iterations = 10)
    @Measurement(iterations = 10)
    public void fullLog(FullLog killed) throws IOException {
        killed.open();
    }

    @Benchmark
    @Fork(
            value = 1,
            jvmArgs = {"-Xms3g", "-Xmx3g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
    @Warmup(iterations = 0)
    @Measurement(iterations = 4)
    public void manyKeys(ManyKeys killed) throws IOException {
        killed.open();
    }
}
