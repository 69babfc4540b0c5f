package dev.upsum.flush;

import java.util.ArrayList;
import java.util.List;

/** One call that closes flushers, a step at a time for all of them. An interrupt cuts no wait short. For one thread. */
final class Shutdown {
    private interface Wait {
        void forUpTo(long nanos) throws InterruptedException;
    }

    private final long startedAt = System.nanoTime();
    private boolean interrupted;

    private Shutdown() {}

    /**
     * Returns the failures, in the order of their flushers.
     *
     * @param otherCloserNanos how long to wait for a flusher that another thread is closing
     */
    static List<FlushException> close(List<Flusher<?, ?>> flushers, long sinkNanos, long otherCloserNanos) {
        Shutdown shutdown = new Shutdown();
        try {
            List<FlushException> failures = shutdown.closeOpen(flushers, sinkNanos);
            flushers.forEach(flusher -> shutdown.await(flusher::awaitOtherCloser, otherCloserNanos));
            return failures;
        } finally {
            if (shutdown.interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private List<FlushException> closeOpen(List<Flusher<?, ?>> flushers, long sinkNanos) {
        List<Flusher<?, ?>> ours = new ArrayList<>(flushers.size());
        List<FlushException> failures = new ArrayList<>(flushers.size());
        for (Flusher<?, ?> flusher : flushers) {
            interrupted |= Thread.interrupted(); // a set flag would fail the spool's file channels
            if (flusher.beginClose()) {
                ours.add(flusher);
            }
        }
        ours.forEach(flusher -> await(flusher::awaitLastRound, sinkNanos));
        for (Flusher<?, ?> flusher : ours) {
            interrupted |= Thread.interrupted();
            try {
                flusher.finishClose(sinkNanos);
            } catch (FlushException e) {
                failures.add(e);
            }
        }
        return failures;
    }

    private void await(Wait wait, long nanosFromStart) {
        while (true) {
            try {
                wait.forUpTo(nanosFromStart - (System.nanoTime() - startedAt));
                return;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
    }
}
