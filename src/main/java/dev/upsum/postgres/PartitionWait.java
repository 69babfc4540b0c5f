package dev.upsum.postgres;

import dev.upsum.flush.Batch;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives whoever creates partitions some time to add a missing one, before its rows are set aside. Thread-safe. */
final class PartitionWait {
    static final Duration DEFAULT = Duration.ofMinutes(10);

    /** Bounds what is kept for writes that their callers gave up on. */
    private static final int MOST_WAITING = 10_000;

    private static final String FIRST_OF_ANY_WRITER = "a writer's first batch";

    /**
     * What the tries of one write have in common.
     *
     * @param ids any of which marks a later try as the same write
     * @param spooledAt when an earlier run first had it
     */
    record Attempt(String name, List<String> ids, Optional<Instant> spooledAt, boolean isLastChance) {
        static Attempt of(Batch<?, ?> batch) {
            // A sink in between may make a new Batch.of for each try.
            return new Attempt(
                    batch.id(),
                    batch.number() == 1 ? List.of(batch.id(), FIRST_OF_ANY_WRITER) : List.of(batch.id()),
                    batch.spooledAt(),
                    batch.isLastChance());
        }

        /** A consumer that tries again starts its sources where it did, but may read further, and from others too. */
        static Attempt ofCommit(Map<String, Long> expected, Map<String, Long> next) {
            List<String> ids = next.isEmpty()
                    ? List.of("no position")
                    : next.keySet().stream()
                            .sorted()
                            .map(source -> Sql.escape(source, "") + " from " + expected.get(source))
                            .toList();
            return new Attempt(String.join(", ", ids), ids, Optional.empty(), false);
        }
    }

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
    void failIfWaiting(Database database, Attempt write, @Nullable Object key, Exception refusal) {
        if (refusal instanceof SQLException failure && lacksPartition(failure) && !isOver(write)) {
            throw database.failure(
                    failure,
                    "; create a partition for the key " + key + ", or its row is set aside " + limit
                            + " after the first try");
        }
    }

    synchronized void done(Attempt write) {
        write.ids().forEach(waitingSince::remove);
    }

    /** It has the code of any violated check. */
    private static boolean lacksPartition(SQLException failure) {
        return "23514".equals(failure.getSQLState())
                && Driver.serverRoutine(failure).equals(Optional.of("ExecFindPartition"));
    }

    private synchronized boolean isOver(Attempt write) {
        Duration waited = write.spooledAt()
                .map(then -> Duration.between(then, Instant.now()))
                .orElse(Duration.ZERO);
        boolean over = write.isLastChance() || waited.compareTo(limit) >= 0;
        for (String id : write.ids()) {
            long since = waitingSince.computeIfAbsent(id, first -> System.nanoTime());
            over |= Duration.ofNanos(System.nanoTime() - since).compareTo(limit) >= 0;
            if (waitingSince.size() > MOST_WAITING) {
                waitingSince.remove(waitingSince.keySet().iterator().next());
            }
        }
        return over;
    }
}
