package dev.upsum.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.upsum.flush.Batch;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Gives whoever creates partitions some time to add a missing one, before its rows are set aside. Thread-safe. */
final class PartitionWait {
    static final Duration DEFAULT = Duration.ofMinutes(10);

    /** Bounds what is kept for writes that their callers gave up on. */
    private static final int MOST_WAITING = 10_000;

    /**
     * What the tries of one write have in common.
     *
     * @param ids any of which marks a later try as the same write
     * @param keys as does any of these that lacks its partition again
     * @param hasSureIds false if another try may come under other ids, or after these were taken as done
     * @param spooledAt when an earlier run first had it
     */
    record Attempt(
            String name,
            List<String> ids,
            Set<?> keys,
            boolean hasSureIds,
            Optional<Instant> spooledAt,
            boolean isLastChance) {
        static Attempt of(Batch<?, ?> batch) {
            // A sink in between may make a new Batch.of for each try.
            boolean isLater = batch.number() > 1;
            return new Attempt(
                    batch.id(),
                    List.of(batch.id()),
                    isLater ? Set.of() : batch.snapshot().asMap().keySet(),
                    isLater,
                    batch.spooledAt(),
                    batch.isLastChance());
        }

        /** A consumer that tries again starts its sources where it did, but may read further, and from others too. */
        static Attempt ofCommit(Map<String, Long> expected, Map<String, Long> next, boolean mayRollBack) {
            List<String> ids = next.isEmpty()
                    ? List.of("no position")
                    : next.keySet().stream()
                            .sorted()
                            .map(source -> Sql.escape(source, "") + " from " + expected.get(source))
                            .toList();
            return new Attempt(
                    String.join(", ", ids), ids, Set.of(), !mayRollBack && !next.isEmpty(), Optional.empty(), false);
        }
    }

    private record RowOf(Object key) {}

    /** The partition key, in the server's words. No write's end clears it, as others may be waiting for the same. */
    private record Missing(String detail) {}

    private final Duration limit;

    /** By id, {@link RowOf} or {@link Missing}, with the one that was last tried at the end. */
    private final Map<Object, Long> waitingSince = new LinkedHashMap<>();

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
    void failIfWaiting(Database database, Attempt write, Object key, Exception refusal) {
        if (refusal instanceof SQLException failure && lacksPartition(failure) && !isOver(write, key, failure)) {
            throw database.failure(
                    failure,
                    "; create a partition for the key " + key + ", or its row is set aside " + limit
                            + " after the first try");
        }
    }

    synchronized void done(Attempt write) {
        write.ids().forEach(waitingSince::remove);
        waitingSince
                .keySet()
                .removeIf(mark -> mark instanceof RowOf row && write.keys().contains(row.key()));
    }

    /** It has the code of any violated check. */
    private static boolean lacksPartition(SQLException failure) {
        return "23514".equals(failure.getSQLState())
                && Driver.serverRoutine(failure).equals(Optional.of("ExecFindPartition"));
    }

    private synchronized boolean isOver(Attempt write, Object key, SQLException failure) {
        List<Object> marks = new ArrayList<>(write.ids());
        if (write.keys().contains(key)) {
            marks.add(new RowOf(key));
        }
        if (!write.hasSureIds()) {
            Driver.serverDetail(failure).map(Missing::new).ifPresent(marks::add);
        }
        long now = System.nanoTime();
        long waited = 0;
        for (Object mark : marks) {
            waited = Math.max(waited, now - requireNonNullElse(waitingSince.remove(mark), now));
        }
        // All get the longest wait, so that a write's second row does not begin one of its own.
        for (Object mark : marks) {
            waitingSince.put(mark, now - waited);
            if (waitingSince.size() > MOST_WAITING) {
                waitingSince.remove(waitingSince.keySet().iterator().next());
            }
        }
        Duration spooledFor = write.spooledAt()
                .map(then -> Duration.between(then, Instant.now()))
                .orElse(Duration.ZERO);
        return write.isLastChance()
                || spooledFor.compareTo(limit) >= 0
                || Duration.ofNanos(waited).compareTo(limit) >= 0;
    }
}
