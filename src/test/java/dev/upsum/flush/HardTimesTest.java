package dev.upsum.flush;

import static dev.upsum.flush.ScriptedSink.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.ChildJvm;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A flusher among things that fail: the heap, its source, its logger and its thread. */
@Timeout(150)
class HardTimesTest {
    private static final Duration SOON = Duration.ofMillis(5);
    private static final Duration NEVER = Duration.ofDays(1);

    private final Aggregator<String> counts = Aggregator.builder().build();
    private final ScriptedSink sink = new ScriptedSink();

    static final class FullHeap {

        private FullHeap() {}

        public static void main(String[] arguments) throws InterruptedException {
            Aggregator<String> counts = Aggregator.builder().build();
            ScriptedSink sink = new ScriptedSink();
            FlusherBuilder<String, Summary> builder =
                    Flusher.builder(counts, sink).every(Duration.ofMillis(100)).backoff(SOON, SOON);
            Flusher<String, Summary> flusher = builder.start();
            if (Boolean.parseBoolean(arguments[0])) {
                flusher.flush();
            }
            ChildJvm.fillHeapFor(700);

            counts.offer("a", 7);
            flusher.flush(Duration.ofSeconds(20));
            flusher.close();
            System.out.println(sink.acceptedSums() + " " + (flusher.health().failures() > 0));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void itCarriesOnAfterOtherCodeHasFilledTheHeapAndCountsTheFailure(String flushedBefore) throws Exception {
        assertThat(ChildJvm.run(24, FullHeap.class, flushedBefore)).isEqualTo("[7] true");
    }

    @Test
    void aLoggerThatThrowsStopsNothing() throws Exception {
        Logger logger = Logger.getLogger(Flusher.class.getName());
        logger.setFilter(record -> {
            throw new NoClassDefFoundError("the logger is broken");
        });
        try (Flusher<String, Summary> flusher =
                Flusher.builder(counts, sink).every(SOON).backoff(SOON, SOON).start()) {
            sink.failing = true;
            counts.offer("a", 1);
            await(() -> flusher.health().failures() > 2);
            sink.failing = false;
            await(() -> flusher.health().deliveredBatches() == 1);

            assertThat(flusher.health().lastFailure()).containsInstanceOf(IOException.class);
        } finally {
            logger.setFilter(null);
        }
    }

    @Test
    void aSourceThatThrowsWhileItsKeysAreCountedIsReportedBackedOffAndThenFlushed() throws Exception {
        AtomicBoolean broken = new AtomicBoolean(true);
        Drainable<String, Summary> source = new Drainable<>() {
            @Override
            public Snapshot<String, Summary> snapshot() {
                return unlessBroken(counts::snapshot);
            }

            @Override
            public Snapshot<String, Summary> drain() {
                return unlessBroken(counts::drain);
            }

            @Override
            public void merge(Snapshot<String, Summary> partial) {
                counts.merge(partial);
            }

            private Snapshot<String, Summary> unlessBroken(Supplier<Snapshot<String, Summary>> call) {
                if (broken.get()) {
                    throw new IllegalStateException("the source is broken");
                }
                return call.get();
            }
        };
        counts.offer("a", 1);
        try (Flusher<String, Summary> flusher = Flusher.builder(source, sink)
                .every(NEVER)
                .backoff(NEVER, NEVER)
                .whenKeysReach(1)
                .start()) {
            await(() -> flusher.health().failures() > 0);
            Thread.sleep(50);
            assertThat(flusher.health().failures()).isEqualTo(1);
            assertThat(flusher.health().lastFailure().orElseThrow()).hasMessage("the source is broken");

            broken.set(false);
            flusher.flush();
            counts.offer("a", 2);
            await(() -> sink.accepted.size() == 2);
        }
        assertThat(sink.acceptedSums()).containsExactly(1L, 2L);
    }

    @Test
    void aThreadThatCannotStartLeavesTheAggregatorAndTheSpoolFree(@TempDir Path directory) {
        FlusherBuilder<String, Summary> builder =
                Flusher.builder(counts, sink).spoolTo(directory, SnapshotCodec.of(KeyCodec.strings()));
        counts.offer("a", 1);

        assertThatThrownBy(() -> builder.start(task -> new Thread(task) {
                    @Override
                    public synchronized void start() {
                        throw new OutOfMemoryError("unable to create native thread");
                    }
                }))
                .isInstanceOf(OutOfMemoryError.class);

        builder.start().close();
        assertThat(sink.acceptedSums()).containsExactly(1L);
    }
}
