package dev.upsum.internal.table;

import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The newest {@link StripePool} of an aggregator's current generation, one load away from an offer. Thread-safe.
 *
 * <p>A drain moves this on before anything else, so that no offer which starts after the drain can land in it.
 */
public final class Shortcuts {
    private final ReentrantLock lock = new ReentrantLock();
    private @Nullable Stripes current;
    private volatile @Nullable StripePool pool;

    /** Null while no key is hot. */
    public @Nullable StripePool pool() {
        return pool;
    }

    /** Stops offers from taking the shortcuts of any generation but this new one. */
    public void moveTo(Generation generation) {
        lock.lock();
        try {
            current = generation.stripes;
            pool = null;
        } finally {
            lock.unlock();
        }
    }

    void publish(Stripes from, StripePool newest) {
        lock.lock();
        try {
            if (from.equals(current)) {
                pool = newest;
            }
        } finally {
            lock.unlock();
        }
    }
}
