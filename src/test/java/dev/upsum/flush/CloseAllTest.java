package dev.upsum.flush;

import static dev.upsum.flush.ScriptedSink.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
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
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class CloseAllTest {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());
    private static final Duration DAY = Duration.ofDays(1);
    private static final Duration BRIEFLY = Duration.ofMillis(200);

    @TempDir
    Path directory;

    /** Each would wait a day by itself. */
    private static FlusherBuilder<String, Summary> holding(long value, Sink<String, Summary> sink) {
        Aggregator<String> counts = Aggregator.builder().build();
        counts.offer("a", value);
        return Flusher.builder(counts, sink).every(DAY).closeWithin(DAY);
    }

    private long spooledSum() {
        try (Stream<Path> files = Files.walk(directory)) {
            long sum = 0;
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".batch")).toList()) {
                sum += CODEC.load(file).total().sumAsLong();
            }
            return sum;
        } catch (IOException | UncheckedIOException changing) {
            return -1;
        }
    }

    @Test
    void everyFlusherIsSpooledBeforeAnySinkIsWaitedFor() throws Exception {
        ScriptedSink sink = new ScriptedSink();
        sink.hang();
        Flusher<?, ?>[] flushers = IntStream.rangeClosed(1, 5)
                .mapToObj(i -> holding(i, sink)
                        .spoolTo(directory.resolve("spool" + i), CODEC)
                        .start())
                .toArray(Flusher<?, ?>[]::new);

        CompletableFuture<Void> closing = CompletableFuture.runAsync(() -> Flusher.closeAll(DAY, flushers));
        await(() -> spooledSum() == 15);
        assertThat(closing).isNotDone();
        sink.resume();
        closing.get();

        assertThat(sink.acceptedSums()).containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L);
        assertThat(spooledSum()).isZero();
    }

    @Test
    void atTheOneDeadlineEachHasDeliveredSpooledOrHandedBackItsEvents() {
        ScriptedSink down = new ScriptedSink();
        ScriptedSink up = new ScriptedSink();
        down.failing = true;
        Flusher<String, Summary> first = holding(1, down).start();
        Flusher<?, ?>[] flushers = {
            first,
            holding(2, down).spoolTo(directory, CODEC).start(),
            first,
            holding(4, down).start(),
            holding(8, up).start()
        };

        FlushException failure =
                catchThrowableOfType(FlushException.class, () -> Flusher.closeAll(Duration.ofSeconds(1), flushers));

        assertThat(failure.undelivered())
                .map(batch -> ((Summary) batch.snapshot().total()).sumAsLong())
                .containsExactly(1L, 4L);
        assertThat(failure.getSuppressed())
                .extracting(own -> ((FlushException) own).undelivered().size())
                .containsExactly(1, 1);
        assertThat(spooledSum()).isEqualTo(2);
        assertThat(up.acceptedSums()).containsExactly(8L);
        assertThatIllegalStateException().isThrownBy(first::flush);
        assertThatNoException().isThrownBy(() -> Flusher.closeAll(DAY, flushers));
    }

    @Test
    void aFlusherThatAnotherThreadIsClosingDoesNotStretchTheDeadline() throws Exception {
        ScriptedSink sink = new ScriptedSink();
        sink.hang();
        Flusher<String, Summary> flusher = holding(1, sink).start();
        CompletableFuture<Void> slow = CompletableFuture.runAsync(flusher::close);
        await(() -> !sink.tried.isEmpty());

        Flusher.closeAll(BRIEFLY, flusher);

        assertThat(slow).isNotDone();
        sink.resume();
        flusher.close();
        assertThat(sink.acceptedSums()).containsExactly(1L);
    }

    @Test
    void badArgumentsCloseNothing() {
        ScriptedSink sink = new ScriptedSink();
        try (Flusher<String, Summary> flusher = holding(1, sink).start()) {
            assertThatIllegalArgumentException().isThrownBy(() -> Flusher.closeAll(Duration.ZERO, flusher));
            assertThatNullPointerException().isThrownBy(() -> Flusher.closeAll(DAY, flusher, null));

            flusher.flush();
        }
        assertThat(sink.acceptedSums()).containsExactly(1L);
    }
}
