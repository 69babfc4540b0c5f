package dev.upsum.postgres;

import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives whoever creates partitions some time to add a missing one, before its rows are set aside. Thread-safe. */
final class PartitionWait {
    static final Duration DEFAULT = Duration.ofMinutes(10);

    /** Bounds what is kept for writes that their callers gave up on. */
    private static final int MOST_WAITING = 10_000;

    private final Duration limit;
    private final Map<String, Long> waitingSince = new LinkedHashMap<>();

    PartitionWait(Duration limit) {
        this.limit = limit;
    }

    static Duration checked(Duration limit) {
        if (limit.isNegative()) {
            throw new IllegalArgumentException("the wait for a partition must not be negative, but was " + limit
                    + "; for none pass Duration.ZERO");
        }
        return limit;
    }

    /** Fails a write whose row lacks a partition, unless it has been failing so for long enough. */
    void failIfWaiting(Database database, String writeId, @Nullable Object key, Exception refusal) {
        if (refusal instanceof SQLException failure
                && lacksPartition(failure)
                && waited(writeId).compareTo(limit) < 0) {
            throw database.failure(
                    failure,
                    "; create a partition for the key " + key + ", or its row is set aside " + limit
                            + " after the first try");
        }
    }

    synchronized void done(String writeId) {
        waitingSince.remove(writeId);
    }

    /** It has the code of any violated check. */
    private static boolean lacksPartition(SQLException failure) {
        return "23514".equals(failure.getSQLState())
                && Driver.serverRoutine(failure).equals(Optional.of("ExecFindPartition"));
    }

    private synchronized Duration waited(String writeId) {
        long since = waitingSince.computeIfAbsent(writeId, id -> System.nanoTime());
        if (waitingSince.size() > MOST_WAITING) {
            waitingSince.remove(waitingSince.keySet().iterator().next());
        }
        return Duration.ofNanos(System.nanoTime() - since);
    }
}
