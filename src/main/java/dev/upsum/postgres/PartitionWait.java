package dev.upsum.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.upsum.Snapshot;
import dev.upsum.flush.Batch;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Gives whoever creates partitions some time to add a missing one, before its rows are set aside. Thread-safe. */
final class PartitionWait {
    static final Duration DEFAULT = Duration.ofMinutes(10);

    /** Bounds what is kept for writes that their callers gave up on. */
    private static final int MOST_WAITING = 10_000;

    /** So many failures with no success between are taken for tries of one write, though neither ids nor keys recur. */
    private static final int TRIES_OF_A_STUCK_WRITE = 10;

    /**
     * What the tries of one write have in common.
     *
     * @param ids any of which marks a later try as the same write
     * @param keys as does any of these that lacks its partition again; empty if the ids are enough
     * @param spooledAt when an earlier run first had it
     */
    record Attempt(String name, List<?> ids, Set<?> keys, Optional<Instant> spooledAt, boolean isLastChance) {
        static Attempt of(Batch<?, ?> batch) {
            // A sink in between may make a new Batch.of for each try.
            return new Attempt(
                    batch.id(),
                    List.of(batch.id()),
                    batch.number() == 1 ? batch.snapshot().asMap().keySet() : Set.of(),
                    batch.spooledAt(),
                    batch.isLastChance());
        }

        /** A consumer that tries again starts its sources where it did, but may read further, and from others too. */
        static Attempt ofCommit(Snapshot<?, ?> snapshot, Map<String, Long> expected, Map<String, Long> next) {
            List<String> ids = next.keySet().stream()
                    .filter(source -> !Objects.equals(next.get(source), expected.get(source)))
                    .sorted()
                    .map(source -> Sql.escape(source, "") + " from " + expected.get(source))
                    .toList();
            return ids.isEmpty()
                    ? new Attempt(
                            "no position",
                            List.of(new Object()),
                            snapshot.asMap().keySet(),
                            Optional.empty(),
                            false)
                    : new Attempt(String.join(", ", ids), ids, Set.of(), Optional.empty(), false);
        }
    }

    private record RowOf(Object key) {}

    private final Duration limit;

    /** By id or by {@link RowOf}, with the one that was last tried at the end. */
    private final Map<Object, Long> waitingSince = new LinkedHashMap<>();

    private long failuresInARow;
    private long failingSince;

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
        if (refusal instanceof SQLException failure && lacksPartition(failure) && !isOver(write, key)) {
            throw database.failure(
                    failure,
                    "; create a partition for the key " + key + ", or its row is set aside " + limit
                            + " after the first try");
        }
    }

    /** A write that may yet be rolled back keeps its wait. If it is committed, its positions do not come again. */
    synchronized void done(Attempt write, boolean isCommitted) {
        failuresInARow = 0;
        if (isCommitted) {
            write.ids().forEach(waitingSince::remove);
        }
        waitingSince
                .keySet()
                .removeIf(mark -> mark instanceof RowOf row && write.keys().contains(row.key()));
    }

    /** It has the code of any violated check. */
    private static boolean lacksPartition(SQLException failure) {
        return "23514".equals(failure.getSQLState())
                && Driver.serverRoutine(failure).equals(Optional.of("ExecFindPartition"));
    }

    private synchronized boolean isOver(Attempt write, Object key) {
        List<Object> marks = new ArrayList<>(write.ids());
        if (write.keys().contains(key)) {
            marks.add(new RowOf(key));
        }
        long now = System.nanoTime();
        long waited = write.keys().isEmpty() ? 0 : stuckFor(now);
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

    private long stuckFor(long now) {
        if (failuresInARow == 0) {
            failingSince = now;
        }
        return ++failuresInARow > TRIES_OF_A_STUCK_WRITE ? now - failingSince : 0;
    }
}
