package dev.upsum;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class SavedFilesTest {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());

    @TempDir
    Path directory;

    private static Process start(Class<?> main, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        Stream.of(arguments).map(Object::toString).forEach(command::add);
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.toList();
        }
    }

    private static Snapshot<String, Summary> counting(int keys) {
        Aggregator<String> aggregator = Aggregator.builder().build();
        for (int key = 0; key < keys; key++) {
            aggregator.increment("key " + key);
        }
        return aggregator.snapshot();
    }

    /** Aggregates every third flight, from the line given, and saves the result. */
    static final class FlightsWorker {
        static Aggregator<String> aggregator() {
            return Aggregator.builder()
                    .variance()
                    .distinct(Distinct.textIds())
                    .exactQuantiles(100_000)
                    .build();
        }

        public static void main(String[] arguments) throws IOException {
            Aggregator<String> delays = aggregator();
            List<String> lines = Files.readAllLines(Path.of(arguments[0]));
            for (int line = Integer.parseInt(arguments[1]); line < lines.size(); line += 3) {
                String[] cells = lines.get(line).split("\t", -1);
                if (!cells[6].isEmpty()) {
                    delays.offerWithId(cells[2], Integer.parseInt(cells[6]), cells[5].isEmpty() ? null : cells[5]);
                }
            }
            SnapshotCodec.of(KeyCodec.strings()).save(delays.snapshot(), Path.of(arguments[2]));
        }
    }

    @Test
    void thirdsOfTheFlightsFromThreeJvmsMergeInAFourthToPostgresAnswers() throws Exception {
        Path flights = SharedData.path("flights/october.tsv");
        List<Process> workers = new ArrayList<>();
        for (int line = 1; line <= 3; line++) {
            workers.add(start(FlightsWorker.class, flights, line, directory.resolve("third-" + line)));
        }
        for (Process worker : workers) {
            assertThat(worker.waitFor()).isZero();
        }
        Aggregator<String> merged = FlightsWorker.aggregator();
        for (Path third : files()) {
            merged.merge(CODEC.load(third));
        }

        List<Map<String, String>> expected = SharedData.table("flights/by-carrier.tsv");
        assertThat(merged.size()).isEqualTo(expected.size());
        for (Map<String, String> row : expected) {
            Summary carrier = merged.get(row.get("carrier"));
            assertThat(new double[] {
                        (double) carrier.count(),
                        carrier.sum(),
                        carrier.min(),
                        carrier.max(),
                        carrier.quantile(0.5),
                        carrier.quantile(0.99)
                    })
                    .containsExactly(Stream.of("count", "sum", "min", "max", "p50", "p99")
                            .mapToDouble(column -> Double.parseDouble(row.get(column)))
                            .toArray());
            assertThat(carrier.sampleVariance())
                    .isCloseTo(Double.parseDouble(row.get("variance")), withinPercentage(1e-10));
            assertThat(carrier.interpolatedQuantile(0.99))
                    .isCloseTo(Double.parseDouble(row.get("p99_interpolated")), withinPercentage(1e-10));
            assertThat(HexFormat.of().formatHex(carrier.hllBytes())).isEqualTo(row.get("aircraft_hll"));
        }
    }

    /** Saves 50,000 keys. As a program, it stops for ever half way through, and says so. */
    static final class InterruptedSaver {
        static void save(Path path, Runnable halfWay) throws IOException {
            int[] written = {0};
            StateCodec<Long> values = StateCodec.of(
                    "watched",
                    value -> {
                        if (++written[0] == 25_000) {
                            halfWay.run();
                        }
                        return new byte[8];
                    },
                    bytes -> 0L);
            CustomAggregator<Long, Long, List<Long>> lists =
                    Aggregator.builder().buildCustom(Aggregates.list(1, values));
            for (long key = 0; key < 50_000; key++) {
                lists.offer(key, key);
            }
            SnapshotCodec.of(KeyCodec.longs(), Aggregates.list(1, values)).save(lists.snapshot(), path);
        }

        public static void main(String[] arguments) throws IOException {
            save(Path.of(arguments[0]), () -> {
                System.out.println("half way");
                while (true) {
                    LockSupport.park();
                }
            });
        }
    }

    @Test
    void aKillInTheMiddleOfASaveLeavesTheOldFile() throws Exception {
        Path file = directory.resolve("totals");
        CODEC.save(counting(3), file);
        Process saver = start(InterruptedSaver.class, file);
        try {
            assertThat(saver.inputReader().readLine()).isEqualTo("half way");
        } finally {
            assertThat(saver.destroyForcibly().waitFor(30, SECONDS)).isTrue();
        }

        assertThat(files()).anySatisfy(draft -> assertThat(Files.size(draft)).isGreaterThan(100_000));
        assertThat(CODEC.load(file)).isEqualTo(counting(3));
        CODEC.save(counting(4), file);
        assertThat(CODEC.load(file)).isEqualTo(counting(4));
    }

    @Test
    void aSaveThatFailsLeavesTheOldFileAndNoOther() throws IOException {
        Path file = directory.resolve("totals");
        CODEC.save(counting(3), file);

        assertThatIllegalStateException()
                .isThrownBy(() -> InterruptedSaver.save(file, () -> {
                    throw new IllegalStateException("the codec failed");
                }));
        assertThat(files()).containsExactly(file);
        assertThat(CODEC.load(file)).isEqualTo(counting(3));
    }

    @Test
    void aReaderSeesOneWholeFileWhileAnotherThreadSaves() throws IOException {
        Path file = directory.resolve("totals");
        List<Snapshot<String, Summary>> versions = List.of(counting(10), counting(10_000));
        CODEC.save(versions.get(0), file);
        CompletableFuture<Void> saving = CompletableFuture.runAsync(() -> {
            for (int round = 1; round < 20; round++) {
                Snapshot<String, Summary> version = versions.get(round % 2);
                assertDoesNotThrow(() -> CODEC.save(version, file));
            }
        });
        do {
            assertThat(CODEC.load(file).size()).isIn(10, 10_000);
        } while (!saving.isDone());
        saving.join();
    }

    @Test
    void aPrivateFileStaysPrivate() throws IOException {
        assumeTrue(directory.getFileSystem().supportedFileAttributeViews().contains("posix"));
        Path file = Files.createFile(directory.resolve("totals"));
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        CODEC.save(counting(1), file);

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void everyFaultOfAFileIsAnIOExceptionThatNamesIt() throws IOException {
        Path file = directory.resolve("totals");
        byte[] bytes = CODEC.toBytes(counting(3));
        assertThatIOException().isThrownBy(() -> CODEC.load(file)).isInstanceOf(NoSuchFileException.class);
        for (int length : new int[] {0, bytes.length - 1, bytes.length + 1}) {
            Files.write(file, Arrays.copyOf(bytes, length));
            assertThatIOException().isThrownBy(() -> CODEC.load(file)).withMessageContainingAll("totals", "damaged");
        }
        assertThatIOException()
                .isThrownBy(() -> CODEC.save(counting(1), directory))
                .withMessageContaining("is a directory");
    }
}
