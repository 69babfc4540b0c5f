package dev.upsum.internal.journal;

import dev.upsum.internal.snapshot.SnapshotRows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The batches that a lease has drained and not delivered. One that no open lease has is <i>waiting</i>, and the next drains of a
 * lease give those first. So they pass through a wrapper around the aggregator just as they did before. Thread-safe.
 */
final class Outbox {
    /** One drain. */
    static final class Kept {
        final String id;
        final Instant drainedAt;
        final SnapshotRows<?> rows;

        /** Whether it is from an earlier run or lease. */
        boolean isReplay;

        /** Whether it is to be sent even if it has no events, as a discard took them and its number must leave no gap. */
        final boolean mayBeEmpty;

        private boolean isWaiting;

        Kept(String id, Instant drainedAt, SnapshotRows<?> rows, boolean mayBeEmpty) {
            this.id = id;
            this.drainedAt = drainedAt;
            this.rows = rows;
            this.mayBeEmpty = mayBeEmpty;
        }

        /** A new object, as a checkpoint may be writing this one. */
        @SuppressWarnings("unchecked") // A batch has the aggregator's keys.
        <K> Kept without(Predicate<? super K> test) {
            return new Kept(id, drainedAt, ((SnapshotRows<K>) rows).filter(test.negate(), rows.overflow()), true);
        }
    }

    private final List<Kept> batches = new ArrayList<>();

    /** The id that a flusher has chosen for its drain. Null for any other lease. */
    private @Nullable String nextId;

    /** What that drain has given, until the flusher has it in hand. */
    private @Nullable Kept given;

    synchronized List<Kept> list() {
        return List.copyOf(batches);
    }

    synchronized boolean isEmpty() {
        return batches.isEmpty();
    }

    /** Adds a batch of an earlier run, in place of any with its id. A flusher uses an id again if its wrapper left nothing to send. */
    synchronized void addWaiting(Kept batch) {
        remove(batch.id);
        // A power cut can keep a drain and lose its offers.
        if (batch.mayBeEmpty || batch.rows.hasEvents()) {
            batch.isWaiting = true;
            batch.isReplay = true;
            batches.add(batch);
        }
    }

    synchronized boolean hasWaiting() {
        return given != null || batches.stream().anyMatch(batch -> batch.isWaiting);
    }

    /** A flusher is about to drain. If its last drain failed on the way, that batch waits again. */
    synchronized void expect(String id) {
        if (given != null) {
            given.isWaiting = true;
        }
        given = null;
        nextId = id;
    }

    /** Null if the flusher's drain took nothing. */
    synchronized @Nullable Kept given() {
        return given;
    }

    synchronized void confirm() {
        given = null;
    }

    synchronized @Nullable SnapshotRows<?> takeWaiting() {
        if (given != null) {
            throw new IllegalStateException(
                    "a Drainable drained its aggregator twice in one drain, which a journal cannot keep"
                            + " as one batch; drain it once");
        }
        for (Kept batch : batches) {
            if (batch.isWaiting) {
                batch.isWaiting = false;
                given = nextId == null ? null : batch;
                return batch.rows;
            }
        }
        return null;
    }

    /** Adds the batch of a drain that is about to be made. Follow it with {@link #settle}. */
    synchronized Kept add(SnapshotRows<?> rows) {
        Kept batch = new Kept(nextId != null ? nextId : UUID.randomUUID() + "_1", Instant.now(), rows, false);
        batches.add(batch);
        return batch;
    }

    synchronized void settle(Kept batch, boolean hasEvents) {
        if (!hasEvents) {
            batches.remove(batch);
        } else if (nextId != null) {
            given = batch;
        }
    }

    /** Of the batches that the lease has in hand. */
    synchronized List<String> idsHandedOver() {
        return batches.stream()
                .filter(batch -> !batch.isWaiting && !batch.equals(given))
                .map(batch -> batch.id)
                .toList();
    }

    /** Puts each of these in place of the batch with its id, if that is still here. It allocates nothing. */
    synchronized void replace(List<Kept> changed) {
        for (int i = 0; i < batches.size(); i++) {
            Kept old = batches.get(i);
            for (int j = 0; j < changed.size(); j++) {
                Kept batch = changed.get(j);
                if (batch.id.equals(old.id)) {
                    batch.isReplay = old.isReplay;
                    batch.isWaiting = old.isWaiting;
                    given = old.equals(given) ? batch : given;
                    batches.set(i, batch);
                }
            }
        }
    }

    synchronized boolean remove(String id) {
        return batches.removeIf(batch -> batch.id.equals(id));
    }

    /** What the lease did not deliver waits for the next. */
    synchronized void endLease() {
        for (Kept batch : batches) {
            batch.isWaiting = true;
            batch.isReplay = true;
        }
        given = null;
        nextId = null;
    }
}
