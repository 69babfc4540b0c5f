package dev.upsum;

import dev.upsum.internal.table.Backoff;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Knows which threads are inside an aggregator that runs user code under its locks. One that comes in again gets an
 * error where it would have waited for itself. A thread sits in one seat of its own cache line, so that threads do not
 * contend and nothing is kept for those that have left.
 */
final class Occupancy {
    private static final int SEATS_PER_LINE = 8;
    private static final int LINES = 64;

    private final AtomicLongArray seats = new AtomicLongArray(LINES * SEATS_PER_LINE);
    private final ReentrantLock closing = new ReentrantLock();
    private volatile boolean closed;

    /** Returns the seat to {@link #leave}. */
    int enter() {
        long thread = Thread.currentThread().getId();
        int line = refuseReentry(thread);
        for (int attempt = 0; ; attempt++) {
            int seat = line + attempt % SEATS_PER_LINE;
            if (!closed && seats.compareAndSet(seat, 0, thread)) {
                if (!closed) {
                    return seat;
                }
                leave(seat);
            }
            Backoff.pause(attempt);
        }
    }

    void leave(int seat) {
        seats.setRelease(seat, 0);
    }

    <V> V inside(Supplier<V> action) {
        int seat = enter();
        try {
            return action.get();
        } finally {
            leave(seat);
        }
    }

    /** Runs an action once every other thread has left, and keeps them out until it ends. */
    void alone(Runnable action) {
        refuseReentry(Thread.currentThread().getId());
        closing.lock();
        try {
            closed = true;
            for (int seat = 0; seat < seats.length(); seat++) {
                for (int attempt = 0; seats.get(seat) != 0; attempt++) {
                    Backoff.pause(attempt);
                }
            }
            action.run();
        } finally {
            closed = false;
            closing.unlock();
        }
    }

    /** Returns the first seat of the thread's line. */
    private int refuseReentry(long thread) {
        // Neighbouring ids go to lines far apart, as the array is not aligned to the cache's lines.
        int line = (int) (thread * 5 % LINES) * SEATS_PER_LINE;
        boolean inside = closed && closing.isHeldByCurrentThread();
        for (int seat = line; seat < line + SEATS_PER_LINE; seat++) {
            inside |= seats.get(seat) == thread;
        }
        if (inside) {
            throw new IllegalStateException("an Aggregate's function called the aggregator that is running it, which"
                    + " would deadlock; make that call after this one has returned");
        }
        return line;
    }
}
