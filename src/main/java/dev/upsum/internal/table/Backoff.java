package dev.upsum.internal.table;

import java.util.concurrent.locks.LockSupport;

/** Waiting for a lock that keeps no queue: spin briefly, then park for longer and longer. */
public final class Backoff {
    private static final int SPINS = 64;
    private static final long FIRST_PARK_NANOS = 1_000;
    private static final int MOST_DOUBLINGS = 10;

    private Backoff() {}

    /** Waits after {@code attempt} failures, counted from zero. Leaves the interrupt status alone. */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void pause(int attempt) {
        if (attempt < SPINS) {
            Thread.onSpinWait();
        } else if (Thread.currentThread().isInterrupted()) {
            // Parking would return at once, and a virtual thread would keep the carrier that the holder needs.
            Thread.yield();
        } else {
            LockSupport.parkNanos(FIRST_PARK_NANOS << Math.min(attempt - SPINS, MOST_DOUBLINGS));
        }
    }
}
