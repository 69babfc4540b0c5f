package dev.upsum.internal.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** A journal, as a flusher sees it. The events themselves come through the flusher's lease. Thread-safe. */
public final class JournaledBatches {
    /** By aggregator. The flusher's package has no other way in, short of making this public API. */
    private static final Map<Object, JournaledBatches> OPEN = Collections.synchronizedMap(new WeakHashMap<>());

    /** What a drain gave: its id, and when it was drained if that was before this flusher started. */
    public record Name(String id, @Nullable Instant replayOf) {}

    /** It may have been a spool's, and still hold its batches. */
    public final Path directory;

    /** The journal's {@code SnapshotCodec}, a type that this package may not name. */
    public final Object codec;

    private final OpenJournal journal;

    private JournaledBatches(OpenJournal journal, Path directory, Object codec) {
        this.journal = journal;
        this.directory = directory;
        this.codec = codec;
    }

    public static void register(Object aggregator, OpenJournal journal, Path directory, Object codec) {
        OPEN.put(aggregator, new JournaledBatches(journal, directory, codec));
    }

    public static void unregister(OpenJournal journal) {
        OPEN.values().removeIf(batches -> batches.journal.equals(journal));
    }

    /** Null unless the aggregator has an open journal. */
    public static @Nullable JournaledBatches of(Object aggregator) {
        return OPEN.get(aggregator);
    }

    public boolean isIn(Path other) {
        try {
            return Files.isSameFile(directory, other);
        } catch (IOException absent) {
            return false;
        }
    }

    public boolean isClosed() {
        return journal.run.isClosed;
    }

    /** Whether the next drain gives an earlier batch, and no new events. */
    public boolean hasWaiting() {
        return journal.run.outbox.hasWaiting();
    }

    /** Comes before a drain, and gives the id for its new events. */
    public void expect(String id) {
        journal.run.outbox.expect(id);
    }

    /** What the drain gave; null if nothing. */
    public @Nullable Name drained() {
        Outbox.Kept batch = journal.run.outbox.given();
        return batch == null ? null : new Name(batch.id, batch.isReplay ? batch.drainedAt : null);
    }

    /** Says that the flusher has that batch in hand. It allocates nothing. */
    public void confirm() {
        journal.run.outbox.confirm();
    }

    /** Must come before a batch is first sent, or a power cut could bring its events back without their id. */
    public void sync() {
        journal.syncEvenIfClosed();
    }

    public void delivered(String id) {
        journal.recorder.delivered(id);
    }
}
