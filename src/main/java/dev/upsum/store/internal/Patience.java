package dev.upsum.store.internal;

import dev.upsum.store.StorageException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Random pauses that grow, for a writer that has met another. For one thread. */
public final class Patience {
    private static final long LONGEST_MILLIS = 200;

    private final long start = System.nanoTime();
    private final Duration limit;
    private long boundMillis = 2;

    public Patience(Duration limit) {
        this.limit = limit;
    }

    /** Throws {@link StorageException} with this reason once the limit has passed, or on an interrupt. */
    public void pause(String reason) {
        if (System.nanoTime() - start > limit.toNanos()) {
            throw new StorageException(reason + " for " + limit + "; try again", null);
        }
        try {
            Thread.sleep(ThreadLocalRandom.current().nextLong(boundMillis));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StorageException("interrupted while " + reason, e);
        }
        boundMillis = Math.min(LONGEST_MILLIS, 2 * boundMillis);
    }
}
