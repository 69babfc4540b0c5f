package dev.upsum.flush;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** When the next round is due if nobody asks for one. Used by the flusher's thread alone. */
final class Schedule {
    static final long NO_KEY_LIMIT = Long.MAX_VALUE;

    private static final long KEY_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long LONGEST_CLOSING_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final long periodNanos;
    private final long keyLimit;
    private final long firstRetryNanos;
    private final long longestRetryNanos;

    private long since = System.nanoTime();
    private long delayNanos;
    private long backoffNanos; // 0 unless the last round failed

    Schedule(long periodNanos, long keyLimit, long firstRetryNanos, long longestRetryNanos) {
        this.periodNanos = periodNanos;
        this.keyLimit = keyLimit;
        this.firstRetryNanos = firstRetryNanos;
        this.longestRetryNanos = longestRetryNanos;
        this.delayNanos = periodNanos;
    }

    void succeeded(long startedAt) {
        since = startedAt;
        delayNanos = periodNanos;
        backoffNanos = 0;
    }

    void failed() {
        since = System.nanoTime();
        backoffNanos = backoffNanos == 0 ? firstRetryNanos : Math.min(2 * backoffNanos, longestRetryNanos);
        delayNanos = backoffNanos - ThreadLocalRandom.current().nextLong(backoffNanos / 2 + 1);
    }

    /** How long to sleep before asking again. Zero or less means that a round is due. */
    long nanosToWait(boolean closing, LongSupplier undrainedKeys) {
        long elapsed = System.nanoTime() - since;
        if (closing) {
            return Math.min(delayNanos, LONGEST_CLOSING_RETRY_NANOS) - elapsed;
        }
        if (backoffNanos != 0 || keyLimit == NO_KEY_LIMIT) {
            return delayNanos - elapsed;
        }
        return undrainedKeys.getAsLong() >= keyLimit ? 0 : Math.min(delayNanos - elapsed, KEY_POLL_NANOS);
    }
}
