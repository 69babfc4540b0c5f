package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Restorer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A journal that has been recovered and attached to its aggregator. Thread-safe. */
public final class OpenJournal {
    /** What {@code open} found. The number of {@link UsualRecord}s is for tests. */
    public record Recovered(boolean wasClosed, long keys, long events, int batches, Duration took, long usualRecords) {}

    final Run run;
    final ChangeRecorder recorder;

    private final Recovered recovered;
    private final Consumer<Runnable> guard;
    private final SharedSync syncs;

    private OpenJournal(Run run, Recovered recovered, Consumer<Runnable> guard) {
        this.run = run;
        this.recorder = new ChangeRecorder(run);
        this.recovered = recovered;
        this.guard = guard;
        this.syncs = new SharedSync(run.syncer::sync);
    }

    /**
     * The caller has locked the directory. If this fails, the aggregator is as it was and the directory holds what it held.
     *
     * @param guard runs a step in which the user's functions may be called
     */
    public static OpenJournal open(Engine<?, ?> engine, Forms forms, Disk disk, Sizes sizes, Consumer<Runnable> guard)
            throws IOException {
        if (engine.store.log instanceof ChangeRecorder other && other.isOpen()) {
            throw new IllegalStateException("this aggregator already has a journal; close that first");
        }
        OpenJournal[] opened = new OpenJournal[1];
        try {
            guard.accept(() -> Restorer.restore(engine, restorer -> {
                try {
                    opened[0] = open(engine, forms, disk, sizes, guard, restorer);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }));
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (Restorer.NoRoom | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "the journal in " + disk.pathOf("") + " does not suit this aggregator: " + e.getMessage(), e);
        }
        return opened[0];
    }

    private static OpenJournal open(
            Engine<?, ?> engine, Forms forms, Disk disk, Sizes sizes, Consumer<Runnable> guard, Restorer restorer)
            throws IOException {
        long began = System.nanoTime();
        Outbox outbox = new Outbox();
        Replay.LastRun last = Replay.recover(engine, forms, disk, restorer, outbox);
        long events = restorer.finish();
        // The old run's tail may be torn and its measures may differ, so it is never added to.
        Run run = new Run(engine, forms, disk, sizes, last.number() + 1, outbox);
        run.wasLeased = last.wasLeased();
        run.checkpointer.writeNow();
        deleteOtherRuns(disk, run.number);
        Duration took = Duration.ofNanos(System.nanoTime() - began);
        OpenJournal journal = new OpenJournal(
                run,
                new Recovered(
                        last.wasClosed(), restorer.keys(), events, outbox.list().size(), took, last.usualRecords()),
                guard);
        restorer.attach(journal.recorder, run.wasLeased);
        return journal;
    }

    private static void deleteOtherRuns(Disk disk, long run) throws IOException {
        for (String name : disk.list()) {
            try {
                if (Names.isOfAnyRun(name) && !Names.isLog(name, run) && !name.equals(Names.mark(run))) {
                    disk.delete(name);
                }
            } catch (IOException stillMappedOnWindows) {
                // Nothing reads it, and the next run tries again.
            }
        }
    }

    public void sync() {
        run.requireOpen();
        run.pens.regroup();
        syncEvenIfClosed();
    }

    void syncEvenIfClosed() {
        if (run.syncer.brokenBy() != null) {
            guard.accept(this::tryRepair);
        }
        Throwable failure = syncs.join();
        if (failure instanceof Error error) {
            throw error;
        } else if (failure != null) {
            throw unsynced(failure);
        }
    }

    private void tryRepair() {
        try {
            run.checkpointer.repair();
        } catch (IOException | RuntimeException stillBroken) {
            // The sync that follows reports it.
        }
    }

    private UncheckedIOException unsynced(Throwable cause) {
        return new UncheckedIOException(
                "cannot sync the journal in " + run.disk.pathOf("") + ", so a power cut may lose recent changes: "
                        + cause.getMessage()
                        + "; each sync now tries to write a checkpoint, and fails until one succeeds",
                cause instanceof IOException io ? io : new IOException(cause));
    }

    /** For tests: writes a whole checkpoint, whether or not one is due. */
    public void checkpoint() throws IOException {
        run.checkpointer.writeNow();
    }

    /** Only the first call does anything. Afterwards no file is touched. */
    public void close() {
        guard.accept(() -> {
            synchronized (this) {
                if (!run.isClosed) {
                    run.pens.stop(() -> run.isClosed = true);
                    closeFiles();
                }
            }
        });
    }

    private void closeFiles() {
        try {
            try {
                tryRepair();
            } finally {
                run.checkpointer.close();
                run.syncer.close();
            }
        } catch (IOException e) {
            throw unsynced(e);
        }
    }

    public boolean isClosed() {
        return run.isClosed;
    }

    public Recovered recovered() {
        return recovered;
    }

    public long bytesOnDisk() {
        return run.files.bytes() + run.checkpointer.bytesOnDisk() + SyncMark.FILE_BYTES;
    }

    public Instant lastSync() {
        return run.syncer.lastSync();
    }

    /** Why syncs fail, or else why the last checkpoint did. */
    public @Nullable Throwable failure() {
        Throwable broken = run.syncer.brokenBy();
        return broken != null ? broken : run.checkpointer.lastFailure();
    }
}
