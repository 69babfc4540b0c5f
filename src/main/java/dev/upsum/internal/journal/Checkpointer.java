package dev.upsum.internal.journal;

import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.internal.table.Headroom;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Decides when checkpoints are written, and by whom. There is no thread for it: once the log is long, a writer writes one slice
 * before its change, for each cell that the log takes. The others go on meanwhile, unless the log outruns it. Thread-safe.
 */
final class Checkpointer {
    /** The log may grow to this many times the last checkpoint, which so takes a fixed share of the work. */
    private static final int LOG_PER_CHECKPOINT = 2;

    /** Writers wait for the checkpoint once the log is this many times too long. */
    private static final int OVERDUE = 3;

    private static final int PAUSE_PER_TRY = 10;

    private static final AtomicIntegerFieldUpdater<Checkpointer> BUSY =
            AtomicIntegerFieldUpdater.newUpdater(Checkpointer.class, "busy");

    private final Run run;

    /** Whether the log has grown since a writer last looked. */
    private volatile boolean wantsLook;

    /** Only spares writers a wait for the monitor. */
    @SuppressWarnings("UnusedVariable") // The updater reads it.
    private volatile int busy;

    /** Whether the log's last try to grow failed. */
    private volatile boolean lacksRoom;

    private volatile long dueAtBytes;
    private volatile long checkpointBytes;
    private volatile long draftBytes;
    private volatile @Nullable Throwable lastFailure;

    // Guarded by this.
    private @Nullable Checkpoint draft;
    private long drafts;
    private long logBytesAtLastSlice;
    private long nextTryNanos = System.nanoTime();
    private boolean closed;

    Checkpointer(Run run) {
        this.run = run;
        this.dueAtBytes = run.sizes.leastLogBytes();
    }

    /** The log has taken a cell, or has tried to. */
    void noteGrowth(boolean hadRoom) {
        lacksRoom = !hadRoom;
        wantsLook = true;
    }

    long bytesOnDisk() {
        return checkpointBytes + draftBytes;
    }

    @Nullable
    Throwable lastFailure() {
        return lastFailure;
    }

    /** For a writer who holds no pen. A checkpoint that fails is not the writer's failure. */
    void advanceIfDue() {
        if (wantsLook) {
            look();
        }
    }

    private void look() {
        wantsLook = false;
        long logBytes = run.files.bytesTaken();
        if ((logBytes < dueAtBytes && !lacksRoom) || Thread.holdsLock(this)) {
            return;
        }
        Headroom.forBatch();
        if (BUSY.compareAndSet(this, 0, 1) || logBytes >= OVERDUE * dueAtBytes) {
            try {
                advance();
            } finally {
                busy = 0;
            }
        }
    }

    private synchronized void advance() {
        boolean wasFailing = lastFailure != null;
        try {
            if (!closed && lacksRoom) {
                tryToFreeTheLog();
            } else if (!closed && run.files.bytesTaken() >= dueAtBytes) {
                catchUp();
            }
        } catch (IOException | RuntimeException e) {
            if (!wasFailing) {
                System.getLogger("dev.upsum.Journal")
                        .log(WARNING, "Cannot write a checkpoint, so the log of " + run.disk.pathOf("") + " grows", e);
            }
        }
    }

    /** One slice for each cell since the last, as a large batch takes many. */
    private void catchUp() throws IOException {
        long logBytes = run.files.bytesTaken();
        long slices = (logBytes - Math.max(dueAtBytes, logBytesAtLastSlice)) / run.sizes.cellBytes();
        logBytesAtLastSlice = logBytes;
        while (!step() && slices > 1) {
            slices--;
        }
    }

    /** A checkpoint may fit where the next log file does not. Tries are spaced out, so that most refusals are quick. */
    private void tryToFreeTheLog() throws IOException {
        long began = System.nanoTime();
        if (began - nextTryNanos >= 0) {
            try {
                writeNow();
            } finally {
                nextTryNanos = began + PAUSE_PER_TRY * (System.nanoTime() - began);
            }
        }
    }

    /** Writes a whole new checkpoint. The caller holds no pen. */
    synchronized void writeNow() throws IOException {
        busy = 1;
        try {
            abandonDraft();
            for (boolean done = false; !done; ) {
                done = step();
            }
        } finally {
            busy = 0;
        }
    }

    /** Leaves nothing in the files but what the aggregator and its batches hold now. The caller holds no pen. */
    synchronized void purge() throws IOException {
        if (closed) {
            throw new IOException("the journal was closed meanwhile");
        }
        run.files.taint();
        writeNow();
        run.syncer.wipeIdleCells();
    }

    /** Writes one if the log is broken. */
    synchronized void repair() throws IOException {
        if (!closed && run.syncer.brokenBy() != null) {
            writeNow();
        }
    }

    /** Returns whether that was the checkpoint's last. */
    private boolean step() throws IOException {
        try {
            Checkpoint current = draft != null ? draft : new Checkpoint(run, ++drafts);
            draft = current;
            boolean complete = current.advance();
            draftBytes = current.bytes();
            if (complete) {
                publish(current);
            }
            return complete;
        } catch (IOException | RuntimeException | Error e) {
            fail(e);
            throw e;
        }
    }

    private void publish(Checkpoint complete) throws IOException {
        long due = Math.max(run.sizes.leastLogBytes(), LOG_PER_CHECKPOINT * complete.bytes());
        complete.publish(due + due / 8);
        draft = null;
        draftBytes = 0;
        lastFailure = null;
        lacksRoom = false;
        logBytesAtLastSlice = 0;
        checkpointBytes = complete.bytes();
        dueAtBytes = due;
    }

    private void fail(Throwable cause) {
        Checkpoint failed = draft;
        draft = null;
        draftBytes = 0;
        lastFailure = cause;
        dueAtBytes = Math.max(dueAtBytes, run.files.bytesTaken() + run.files.bytesTaken() / 4);
        // With no room, no memory or a codec that throws, the log is still sound, and syncs must go on.
        if (cause instanceof IOException && !lacksRoom && !run.disk.isFull()) {
            run.syncer.markBroken(cause);
        }
        if (failed != null) {
            failed.abandon();
        }
    }

    private void abandonDraft() {
        if (draft != null) {
            draft.abandon();
            draft = null;
            draftBytes = 0;
        }
    }

    synchronized void close() {
        closed = true;
        abandonDraft();
    }
}
