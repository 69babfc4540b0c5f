package dev.upsum.internal.journal;

import static java.lang.System.Logger.Level.WARNING;

import java.util.concurrent.locks.LockSupport;

/** The one thread that a journal can have. It ends when the journal is closed. Thread-safe. */
public final class PeriodicSync {
    private final OpenJournal journal;
    private final long periodNanos;
    private final Thread thread = new Thread(this::run, "upsum-journal");

    private PeriodicSync(OpenJournal journal, long periodNanos) {
        this.journal = journal;
        this.periodNanos = periodNanos;
    }

    public static PeriodicSync start(OpenJournal journal, long periodNanos) {
        PeriodicSync sync = new PeriodicSync(journal, periodNanos);
        sync.thread.setDaemon(true);
        sync.thread.start();
        return sync;
    }

    /** Follows the close of the journal. */
    public void wake() {
        LockSupport.unpark(thread);
    }

    private void run() {
        boolean failing = false;
        for (long due = System.nanoTime() + periodNanos; !journal.run.isClosed; ) {
            long left = due - System.nanoTime();
            if (left > 0) {
                // Only a close ends this thread.
                Thread.interrupted();
                LockSupport.parkNanos(left);
            } else {
                due += periodNanos - left;
                failing = !trySync(failing);
            }
        }
    }

    private boolean trySync(boolean quietly) {
        try {
            journal.syncEvenIfClosed();
            return true;
        } catch (RuntimeException | Error e) {
            try {
                if (!quietly) {
                    System.getLogger("dev.upsum.Journal").log(WARNING, "Cannot sync; will try again", e);
                }
            } catch (RuntimeException | Error noMemoryToSaySo) {
                // The health still shows how old the last sync is.
            }
            return false;
        }
    }
}
