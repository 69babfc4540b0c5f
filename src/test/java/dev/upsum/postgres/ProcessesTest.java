package dev.upsum.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.FlusherBuilder;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;

@Timeout(180)
class ProcessesTest {
    @TempDir
    Path directory;

    private TestDatabase database = TestDatabase.plain();
    private final List<Process> started = new ArrayList<>();

    private Process start(String role, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Workers.class.getName(),
                role,
                database.url));
        List.of(arguments).forEach(argument -> command.add(argument.toString()));
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.appendTo(errors().toFile()))
                .start();
        started.add(process);
        return process;
    }

    private Path errors() {
        return directory.resolve("errors.log");
    }

    private String nextLine(Process process) throws IOException {
        String line = process.inputReader(UTF_8).readLine();
        assertThat(line).as(Files.readString(errors())).isNotNull();
        return line;
    }

    private static void kill(Process process) throws InterruptedException {
        assertThat(process.destroyForcibly().waitFor()).as("ended by SIGKILL").isEqualTo(128 + 9);
    }

    @AfterEach
    void endProcesses() {
        started.forEach(Process::destroyForcibly);
    }

    private void awaitMoreBatchesFromEachWriter(int batches) throws InterruptedException {
        String most = database.value("SELECT coalesce(max(upper(applied)), 0) FROM upsum_batches");
        database.awaitTrue("SELECT count(*) = 3 FROM upsum_batches WHERE upper(applied) > " + most + " + " + batches);
    }

    @Test
    void threeWritersWithCutConnectionsAndAServerCrashAddUpToTheirDetailLogs() throws Exception {
        database = TestDatabase.withHll();
        for (int writer = 0; writer < 3; writer++) {
            start("writer", directory.resolve(writer + ".tsv"), writer);
        }
        for (Process writer : started) {
            assertThat(nextLine(writer)).isEqualTo("started");
        }
        awaitMoreBatchesFromEachWriter(10);
        TestDatabase.cluster().crash();
        TestDatabase.cluster().start();
        awaitMoreBatchesFromEachWriter(10);

        database.execute("CREATE TABLE detail (key bigint, value bigint, id bigint)");
        for (int writer = 0; writer < 3; writer++) {
            Process process = started.get(writer);
            process.getOutputStream().write('\n');
            process.getOutputStream().flush();
            assertThat(Long.parseLong(nextLine(process))).as("failures").isGreaterThan(5);
            assertThat(process.waitFor()).as(Files.readString(errors())).isZero();
            try (Connection connection = database.dataSource.getConnection();
                    Reader log = Files.newBufferedReader(directory.resolve(writer + ".tsv"))) {
                connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY detail FROM STDIN", log);
            }
        }
        assertThat(database.rows("SELECT key, count, sum, min, max, round(sum_squares), hll FROM totals ORDER BY key"))
                .hasSizeGreaterThan(30)
                .isEqualTo(database.rows("SELECT key, count(*), sum(value), min(value), max(value), sum(value * value),"
                        + " ext.hll_add_agg(ext.hll_hash_bigint(id)) FROM detail GROUP BY key ORDER BY key"));
    }

    @Test
    void eachBatchSpooledByAKilledWriterIsAppliedOnce() throws Exception {
        Path spool = directory.resolve("spool");
        LongAggregator events = Aggregator.builder().buildForLongKeys();
        FlusherBuilder<Long, Summary> successor = Flusher.builder(events, Workers.open(database.dataSource, events))
                .spoolTo(spool, SnapshotCodec.of(KeyCodec.longs()));
        for (boolean commitFirst : new boolean[] {false, true, false}) {
            Process writer = start("spooler", spool, commitFirst);
            assertThat(nextLine(writer)).isEqualTo("hanging");
            assertThatIllegalStateException().isThrownBy(successor::start).withMessageContaining("in use");
            kill(writer);
        }
        assertThat(database.rows("SELECT count, sum FROM totals")).containsExactly("2|101");

        successor.start().close();

        assertThat(database.rows("SELECT count, sum FROM totals")).containsExactly("3|102");
        assertThat(spool).isDirectoryNotContaining("glob:**.batch");
    }

    @Test
    void aRefusedSecondFlusherLeavesTheSpoolLockedAgainstOtherProcesses() throws Exception {
        Path spool = directory.resolve("spool");
        SnapshotCodec<Long, Summary> codec = SnapshotCodec.of(KeyCodec.longs());
        Flusher<Long, Summary> first = Flusher.builder(Aggregator.builder().buildForLongKeys(), batch -> {})
                .spoolTo(spool, codec)
                .start();
        try (first) {
            assertThatIllegalStateException()
                    .isThrownBy(Flusher.builder(Aggregator.builder().buildForLongKeys(), batch -> {})
                            .spoolTo(spool, codec)::start);

            assertThat(start("spooler", spool, true).inputReader(UTF_8).readLine())
                    .isNull();
            assertThat(errors()).content().contains("in use by another flusher");
        }
    }

    @Test
    void aConsumerKilledAtRandomCountsEachRecordOnce() throws Exception {
        Workers.consume(database.dataSource, 100);
        String position = "SELECT min(position) FROM upsum_positions";
        Random random = new Random(3);
        for (int life = 0; life < 4; life++) {
            String before = database.value(position);
            Process consumer = start("consumer", Long.MAX_VALUE);
            database.awaitTrue("SELECT (" + position + ") > " + before);
            Thread.sleep(random.nextInt(100));
            kill(consumer);
        }
        long end = Long.parseLong(database.value(position)) + 1_000;
        Workers.consume(database.dataSource, end);

        assertThat(database.rows("SELECT key, count, sum FROM totals ORDER BY 1"))
                .isEqualTo(database.rows("SELECT i % 7, count(*), sum(i) FROM generate_series(0, " + (end - 1)
                        + ") i GROUP BY 1 ORDER BY 1"));
    }
}
