package dev.upsum.flush;

import static dev.upsum.flush.ScriptedSink.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class SpoolTest {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());
    private static final Duration BRIEFLY = Duration.ofMillis(20);

    @TempDir
    Path directory;

    private final Aggregator<String> counts = Aggregator.builder().build();
    private final ScriptedSink sink = new ScriptedSink();

    private FlusherBuilder<String, Summary> spooling(Sink<String, Summary> to) {
        return Flusher.builder(counts, to).every(Duration.ofDays(1)).spoolTo(directory, CODEC);
    }

    private List<Path> batchFiles() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.toString().endsWith(".batch"))
                    .sorted()
                    .toList();
        }
    }

    private void leaveInSpool(long value) {
        sink.failing = true;
        counts.offer("a", value);
        spooling(sink).closeWithin(BRIEFLY).start().close();
    }

    @Test
    void aBatchIsOnDiskFromBeforeItsSendUntilAfter() throws Exception {
        List<Long> onDisk = new ArrayList<>();
        counts.offer("a", 7);
        spooling(batch -> onDisk.add(CODEC.load(batchFiles().get(0)).total().sumAsLong()))
                .start()
                .close();

        assertThat(onDisk).containsExactly(7L);
        assertThat(batchFiles()).isEmpty();
    }

    @Test
    void theBatchesOfSeveralRunsAreReplayedUnaskedInOrderUnderTheirIds() throws Exception {
        for (long value = 1; value <= 12; value++) {
            leaveInSpool(value);
        }
        Path unfinished = Files.createFile(directory.resolve(".upsum-" + UUID.randomUUID() + ".tmp"));
        Path foreign = Files.createFile(directory.resolve("notes.txt"));
        ScriptedSink healthy = new ScriptedSink();

        try (Flusher<String, Summary> flusher = spooling(healthy).start()) {
            await(() -> flusher.health().deliveredBatches() == 12);
        }

        assertThat(healthy.acceptedSums()).hasSize(12).isSorted();
        assertThat(sink.tried)
                .map(Batch::id)
                .containsOnly(healthy.accepted.get(0).id());
        assertThat(batchFiles()).isEmpty();
        assertThat(unfinished).doesNotExist();
        assertThat(foreign).exists();
    }

    @Test
    void closeSpoolsPastAHungSinkWhichThenLeavesTheFilesAlone() throws Exception {
        Flusher<String, Summary> flusher = spooling(sink).closeWithin(BRIEFLY).start();
        sink.hang();
        counts.offer("a", 10);
        assertThatThrownBy(() -> flusher.flush(BRIEFLY)).isInstanceOf(FlushException.class);
        await(() -> !sink.tried.isEmpty());
        counts.offer("a", 5);
        Thread.currentThread().interrupt();
        flusher.close();
        assertThat(Thread.interrupted()).isTrue();
        sink.resume();
        await(() -> flusher.health().deliveredBatches() == 1);

        ScriptedSink healthy = new ScriptedSink();
        spooling(healthy).start().close();

        assertThat(healthy.acceptedSums()).containsExactly(10L, 5L);
        assertThat(healthy.accepted.get(0).id()).isEqualTo(sink.accepted.get(0).id());
    }

    @Test
    void aDamagedFileStopsTheStartAndIsLeftAsItIs() throws Exception {
        leaveInSpool(1);
        leaveInSpool(2);
        Path damaged = Files.write(batchFiles().get(0), new byte[] {1, 2, 3});

        assertThatThrownBy(spooling(sink)::start)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining(damaged.getFileName().toString());

        Files.delete(damaged);
        sink.failing = false;
        spooling(sink).start().close();
        assertThat(sink.acceptedSums()).containsExactly(2L);
    }

    @Test
    void aBrokenSpoolDoesNotStopDeliveryAndCloseHandsBackTheRest() throws Exception {
        Path gone = directory.resolve("gone");
        Flusher<String, Summary> flusher =
                spooling(sink).spoolTo(gone, CODEC).closeWithin(BRIEFLY).start();
        Files.delete(gone.resolve("lock"));
        Files.delete(gone);

        counts.offer("a", 1);
        flusher.flush();
        assertThat(sink.acceptedSums()).containsExactly(1L);
        assertThat(flusher.health().lastFailure()).containsInstanceOf(IOException.class);

        sink.failing = true;
        counts.offer("a", 2);
        assertThat(catchThrowableOfType(FlushException.class, flusher::close).undelivered())
                .hasSize(1);
    }
}
