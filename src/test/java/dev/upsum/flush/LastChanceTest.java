package dev.upsum.flush;

import static dev.upsum.flush.ScriptedSink.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class LastChanceTest {
    /** Holding it stops a spool in the middle of a batch. */
    private static final ReentrantLock ENCODING = new ReentrantLock();

    record Key(String name) {
        @Override
        public String name() {
            ENCODING.lock();
            try {
                return name;
            } finally {
                ENCODING.unlock();
            }
        }
    }

    private final Aggregator<Key> counts = Aggregator.builder().build();
    private final List<Boolean> lastChances = new CopyOnWriteArrayList<>();

    private FlusherBuilder<Key, Summary> flusher(Sink<Key, Summary> sink) {
        return Flusher.builder(counts, batch -> {
            lastChances.add(batch.isLastChance());
            sink.write(batch);
        });
    }

    @Test
    void onlyASendDuringACloseIsOne() {
        try (Flusher<Key, Summary> flusher =
                flusher(batch -> {}).every(Duration.ofDays(1)).start()) {
            counts.offer(new Key("a"), 1);
            flusher.flush();
            counts.offer(new Key("a"), 2);
        }

        assertThat(lastChances).containsExactly(false, true);
    }

    @Test
    void aBatchThatACloseHandsBackIsNoLongerOnIt() throws Exception {
        Thread[] sender = new Thread[1];
        Flusher<Key, Summary> flusher = flusher(batch -> {
                    sender[0] = Thread.currentThread();
                    throw new IOException("the sink is down");
                })
                .every(Duration.ofDays(1))
                .closeWithin(Duration.ofMillis(500))
                .start();
        counts.offer(new Key("a"), 1);

        FlushException failure = catchThrowableOfType(FlushException.class, flusher::close);
        sender[0].join();

        assertThat(lastChances).containsOnly(true);
        assertThat(failure.undelivered()).singleElement().matches(batch -> !batch.isLastChance());
    }

    /** Either thread may get the spool first once the keys can be encoded. */
    @RepeatedTest(5)
    void aBatchThatACloseIsAboutToSpoolDoesNotMakeOne(@TempDir Path directory) throws Exception {
        Flusher<Key, Summary> flusher = flusher(batch -> {})
                .every(Duration.ofMillis(1))
                .spoolTo(directory, SnapshotCodec.of(KeyCodec.ofRecord(Key.class)))
                .start();
        Thread closer = new Thread(flusher::close);
        ENCODING.lock();
        try {
            counts.offer(new Key("a"), 1);
            await(ENCODING::hasQueuedThreads);
            counts.offer(new Key("b"), 2);
            closer.start();
            await(() -> counts.size() == 0 && closer.getState() == Thread.State.WAITING);
        } finally {
            ENCODING.unlock();
        }
        closer.join();

        assertThat(lastChances).containsExactly(false, false);
    }
}
