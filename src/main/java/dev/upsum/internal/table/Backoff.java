package dev.upsum.internal.table;

import java.util.concurrent.locks.LockSupport;

/** Waiting for a lock that keeps no queue: spin briefly, then park for longer and longer. */
public final class Backoff {
    private static final int SPINS = 64;
    private static final long FIRST_PARK_NANOS = 1_000;
    private static final int MOST_DOUBLINGS = 10;

    private Backoff() {}

    /** Waits after {@code attempt} failures, counted from zero. Leaves the interrupt status alone. */
    public static void pause(int attempt) {
        if (attempt < SPINS) {
            Thread.onSpinWait();
        } else {
            sleep(FIRST_PARK_NANOS << Math.min(attempt - SPINS, MOST_DOUBLINGS));
        }
    }

    /** Sleeps even if interrupted, or a virtual thread would keep the carrier that the holder needs. It stays interrupted. */
    public static void sleep(long nanos) {
        long end = System.nanoTime() + nanos;
        boolean interrupted = false;
        try {
            for (long left = nanos; left > 0; left = end - System.nanoTime()) {
                interrupted |= Thread.interrupted();
                LockSupport.parkNanos(left);
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
