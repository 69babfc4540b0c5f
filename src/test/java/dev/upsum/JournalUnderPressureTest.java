package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.upsum.internal.ingest.LaneWatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that run out of stack or heap. Where a stack overflows depends on what has been compiled, so those tests have a JVM each. */
class JournalUnderPressureTest {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());

    @TempDir
    Path parent;

    /** Hashing or comparing it needs memory. */
    record Costly(String name) {
        static int comparisonsUntilNoHeap;
        static int failuresInARow;

        private static void allocate() {
            if (--comparisonsUntilNoHeap <= 0 && comparisonsUntilNoHeap > -failuresInARow) {
                throw new OutOfMemoryError("in a key");
            }
        }

        @Override
        public boolean equals(Object other) {
            allocate();
            return other instanceof Costly that && name.equals(that.name);
        }

        @Override
        public int hashCode() {
            allocate();
            return 1;
        }
    }

    @ParameterizedTest
    @CsvSource({"held, 1, 99", "folded, 1, 99", "fills, 2, 1"})
    void comparisonsThatFailLeaveAFullAggregatorAndItsFilesAlike(String name, int maxKeys, int failures)
            throws IOException {
        failAtEachComparison(maxKeys, failures, totals -> totals.increment(new Costly(name)));
        failAtEachComparison(
                maxKeys, failures, totals -> totals.offerAll(new Costly[] {new Costly(name)}, new double[1], 0, 1));
    }

    private static void failAtEachComparison(int maxKeys, int failures, Consumer<Aggregator<Costly>> offer)
            throws IOException {
        SnapshotCodec<Costly, Summary> codec = SnapshotCodec.of(KeyCodec.ofRecord(Costly.class));
        AggregatorBuilder small = Aggregator.builder().maxKeys(maxKeys, WhenFull.FOLD);
        boolean failed = true;
        for (int comparison = 1; failed; comparison++) {
            SimulatedDisk disk = new SimulatedDisk();
            Aggregator<Costly> totals = small.build();
            Journaled.open(totals, codec, disk, Journaled.TINY);
            totals.increment(new Costly("held"));

            Costly.comparisonsUntilNoHeap = comparison;
            Costly.failuresInARow = failures;
            Throwable thrown = catchThrowable(() -> offer.accept(totals));
            failed = Costly.comparisonsUntilNoHeap <= 0;
            Costly.failuresInARow = 0;

            Aggregator<Costly> next = small.build();
            Journaled.open(next, codec, disk.afterKill(), Journaled.TINY);
            assertThat(next.snapshot()).isEqualTo(totals.snapshot());
            assertThat(next.snapshot().total().count()).isEqualTo(thrown == null ? 2 : 1);
            assertThat(failed || comparison > 2).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:TieredStopAtLevel=1", "-Xbatch"})
    void aCallThatOverflowsItsStackIsInNeitherMemoryNorTheFiles(String compiler) throws Exception {
        assertThat(ChildJvm.run(
                        List.of(compiler),
                        DeepCalls.class,
                        parent.resolve("journal").toString()))
                .isEqualTo("[0, 0, 0] true");
    }

    static final class DeepCalls {
        private DeepCalls() {}

        /** Prints how many events memory and the files have beyond those of calls that returned, and whether the key was hot. */
        public static void main(String[] arguments) throws Exception {
            Path directory = Path.of(arguments[0]);
            Aggregator<String> totals = Way.SHARED.on(Aggregator.builder()).build();
            LaneWatch watch = Inside.watch(totals);
            Journal journal = Journal.open(totals, directory, CODEC);
            long offered = 0;
            for (int round = 0; round < 3; round++) {
                for (int i = 0; i < 1000; i++, offered++) {
                    totals.increment("hot");
                    watch.look();
                }
                String fresh = "key" + round;
                offered += FullStack.attempt(50, () -> totals.offer("hot", 1));
                offered += FullStack.attempt(50, () -> totals.offer(fresh, 1));
                totals.offerAll(new String[] {"a"}, new double[] {1}, 0, 1);
                offered += 1 + FullStack.attempt(5, () -> totals.offerAll(new String[] {"a"}, new double[] {1}, 0, 1));
                journal.sync();
                FullStack.attempt(1, journal::sync);
            }
            journal.close();
            long inFiles = JournalTest.recovered(directory).snapshot().total().count();
            Aggregator<String> direct = Way.DIRECT.on(Aggregator.builder()).build();
            Journal second = Journal.open(direct, directory.resolveSibling("direct"), CODEC);
            long returned = 0;
            for (int round = 0; round < 60; round++) {
                direct.increment("a");
                returned += 1 + FullStack.attempt(1, () -> direct.increment("a"));
            }
            second.close();
            System.out.println(List.of(
                            totals.snapshot().total().count() - offered,
                            inFiles - offered,
                            direct.get("a").count() - returned)
                    + " " + watch.look().contains(LaneWatch.Seen.BYPASS));
        }
    }

    /** One that met a full heap would be lost for good, and every later offer with it. */
    @Test
    void noChangeIsTheFirstToRunAnInitializerOfOurs() throws Exception {
        Path log = parent.resolve("classes.log");
        ChildJvm.run(
                List.of("-Xlog:class+init:file=" + log),
                FirstChanges.class,
                parent.resolve("journal").toString());

        assertThat(Files.readAllLines(log))
                .filteredOn(line -> line.matches(".*Initializing 'dev/upsum/[^']*' .*"))
                .last()
                .asString()
                .contains("$Opened");
    }

    static final class FirstChanges {
        /** Marks the moment in the log. */
        private interface Opened {
            Runnable NOW = () -> {};
        }

        private FirstChanges() {}

        public static void main(String[] arguments) throws IOException {
            Aggregator<String> totals =
                    Aggregator.builder().maxKeys(1, WhenFull.FOLD).build();
            Journal journal = Journal.open(totals, Path.of(arguments[0]), CODEC);
            Opened.NOW.run();
            List.of("a", "a", "b").forEach(totals::increment);
            totals.offerAll(new String[] {"a"}, new double[] {1}, 0, 1);
            totals.merge(totals.drain());
            totals.remove("a");
            journal.sync();
        }
    }

    @Test
    void anOfferThatIsCompiledWhileItKeepsOverflowingIsInBothOrNeither() throws Exception {
        assertThat(ChildJvm.run(List.of("-Xbatch"), AlwaysDeep.class, parent.toString()))
                .isEqualTo("1600 1600");
    }

    /** What comes before the change runs many times as often as what comes after, and so is compiled sooner. */
    static final class AlwaysDeep {
        private static final String[] KEYS =
                IntStream.range(0, 100).mapToObj(key -> "k" + key).toArray(String[]::new);
        private static final Aggregator<String> TOTALS = Aggregator.builder().build();
        private static int tries;

        private AlwaysDeep() {}

        @SuppressWarnings("InfiniteRecursion")
        private static void offerOnceAsDeepAsPossible() {
            try {
                offerOnceAsDeepAsPossible();
            } catch (StackOverflowError deeper) {
                TOTALS.increment(KEYS[tries++ % KEYS.length]);
            }
        }

        public static void main(String[] arguments) throws Exception {
            Journal journal = Journal.open(TOTALS, Path.of(arguments[0]), CODEC);
            List.of(KEYS).forEach(TOTALS::increment);
            Thread deep = new Thread(
                    null, () -> IntStream.range(0, 1500).forEach(i -> offerOnceAsDeepAsPossible()), "deep", 200_000);
            deep.start();
            deep.join();
            journal.close();
            System.out.println(TOTALS.snapshot().total().count() + " "
                    + JournalTest.recovered(Path.of(arguments[0]))
                            .snapshot()
                            .total()
                            .count());
        }
    }
}
