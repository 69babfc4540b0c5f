package dev.upsum.postgres;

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
     * @param waitsAfresh whether such a key waits again after its row was set aside. Not so for a commit that moves no
     *     position: it has nothing else to be known by, and could be kept waiting for ever by other commits.
     * @param spooledAt when an earlier run first had it
     */
    record Attempt(
            String name,
            List<?> ids,
            Set<?> keys,
            boolean waitsAfresh,
            Optional<Instant> spooledAt,
            boolean isLastChance) {
        static Attempt of(Batch<?, ?> batch) {
            // A sink in between may make a new Batch.of for each try.
            return new Attempt(
                    batch.id(),
                    List.of(batch.id()),
                    batch.number() == 1 ? batch.snapshot().asMap().keySet() : Set.of(),
                    true,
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
                            false,
                            Optional.empty(),
                            false)
                    : new Attempt(String.join(", ", ids), ids, Set.of(), true, Optional.empty(), false);
        }
    }

    private record RowOf(Object key) {}

    private record GivenUp(Object key) {}

    private record Wait(long since, Object key) {}

    private final Duration limit;

    /** By id, {@link RowOf} or {@link GivenUp}, with the one that was last tried at the end. */
    private final Map<Object, Wait> waits = new LinkedHashMap<>();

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
            write.ids().forEach(waits::remove);
        }
        waits.keySet()
                .removeIf(mark -> mark instanceof RowOf row && write.keys().contains(row.key()));
    }

    /** In a store's table the key alone picks the partition, so nobody waits for these any more. */
    synchronized void stored(Snapshot<?, ?> snapshot) {
        waits.values().removeIf(wait -> snapshot.asMap().containsKey(wait.key()));
    }

    /** For when positions start again. */
    synchronized void forget() {
        failuresInARow = 0;
        waits.clear();
    }

    /** It has the code of any violated check. */
    private static boolean lacksPartition(SQLException failure) {
        return "23514".equals(failure.getSQLState())
                && Driver.serverRoutine(failure).equals(Optional.of("ExecFindPartition"));
    }

    private synchronized boolean isOver(Attempt write, Object key) {
        if (!write.waitsAfresh() && waits.containsKey(new GivenUp(key))) {
            return true;
        }
        long now = System.nanoTime();
        Duration waited = continueWait(write, key, now);
        Duration spooledFor = write.spooledAt()
                .map(then -> Duration.between(then, Instant.now()))
                .orElse(Duration.ZERO);
        boolean isOver = write.isLastChance() || spooledFor.compareTo(limit) >= 0 || waited.compareTo(limit) >= 0;
        if (isOver && !write.waitsAfresh()) {
            keep(new GivenUp(key), new Wait(now, key));
        }
        return isOver;
    }

    private Duration continueWait(Attempt write, Object key, long now) {
        List<Object> marks = new ArrayList<>(write.ids());
        if (write.keys().contains(key)) {
            marks.add(new RowOf(key));
        }
        long waited = write.keys().isEmpty() ? 0 : stuckFor(now);
        for (Object mark : marks) {
            Wait earlier = waits.remove(mark);
            waited = Math.max(waited, earlier == null ? 0 : now - earlier.since());
        }
        // All get the longest wait, so that a write's second row does not begin one of its own.
        for (Object mark : marks) {
            keep(mark, new Wait(now - waited, key));
        }
        return Duration.ofNanos(waited);
    }

    private void keep(Object mark, Wait wait) {
        waits.put(mark, wait);
        if (waits.size() > MOST_WAITING) {
            waits.remove(waits.keySet().iterator().next());
        }
    }

    private long stuckFor(long now) {
        if (failuresInARow == 0) {
            failingSince = now;
        }
        return ++failuresInARow > TRIES_OF_A_STUCK_WRITE ? now - failingSince : 0;
    }
}
