package dev.upsum.internal.ingest;

import dev.upsum.internal.table.Backoff;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Knows which threads are inside an aggregator, so that one which comes in again from the user's function gets an error, and
 * does not find a state half changed. A thread sits in one seat of its own cache line, so that threads do not contend and nothing
 * is kept for those that have left.
 */
final class ReentryGuard {
    private static final int SEATS_PER_LINE = 8;
    private static final int LINES = 32;
    private static final VarHandle SEAT = MethodHandles.arrayElementVarHandle(long[].class);

    /** A thread leaves by storing zero here itself, as a call could overflow the stack and leave it seated. */
    final long[] seats = new long[LINES * SEATS_PER_LINE];

    /** Returns the thread's seat. */
    int enter() {
        long thread = Thread.currentThread().getId();
        // Neighbouring ids go to lines far apart, as the array is not aligned to the cache's lines.
        int line = (int) (thread * 5 % LINES) * SEATS_PER_LINE;
        for (int seat = line; seat < line + SEATS_PER_LINE; seat++) {
            if (seats[seat] == thread) {
                throw new IllegalStateException(
                        "an Aggregate's function called the aggregator that is running it, which"
                                + " would deadlock; make that call after this one has returned");
            }
        }
        for (int attempt = 0; ; attempt++) {
            int seat = line + attempt % SEATS_PER_LINE;
            if (SEAT.compareAndSet(seats, seat, 0L, thread)) {
                return seat;
            }
            Backoff.pause(attempt);
        }
    }
}
