package dev.upsum.flush;

import static java.util.Objects.requireNonNull;

import dev.upsum.Snapshot;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The events of one drain, under an id that no other batch has. Its id and events never change, but a retry lacks the keys
 * that were {@linkplain Flusher#discard discarded} meanwhile. Thread-safe.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class Batch<K, V> {
    private final String id;
    private final Snapshot<K, V> snapshot;

    /** Shared with the batches that are derived from this one. */
    final Receipts receipts;

    private final boolean derived;
    private final @Nullable Instant spooledAt;

    Batch(String id, Snapshot<K, V> snapshot) {
        this(id, snapshot, null);
    }

    Batch(String id, Snapshot<K, V> snapshot, @Nullable Instant spooledAt) {
        this(id, snapshot, spooledAt, new Receipts(), false);
    }

    private Batch(String id, Snapshot<K, V> snapshot, @Nullable Instant spooledAt, Receipts receipts, boolean derived) {
        this.spooledAt = spooledAt;
        this.id = id;
        this.snapshot = requireNonNull(snapshot, "snapshot");
        this.receipts = receipts;
        this.derived = derived;
    }

    /** A batch with a writer of its own, for a one-off import or the test of a sink. Retry it as the same object. */
    public static <K, V> Batch<K, V> of(Snapshot<K, V> snapshot) {
        return new Batch<>(id(UUID.randomUUID(), 1), snapshot);
    }

    static String id(UUID writer, long number) {
        return writer + "_" + number;
    }

    /**
     * The writer, an underscore and a number. The writer is a random UUID that each {@link Flusher} draws at its start,
     * and its batches are numbered from 1 without gaps, so a sink can remember all of a writer's ids as one range.
     */
    public String id() {
        return id;
    }

    /** The first half of the {@link #id}. */
    public UUID writer() {
        return UUID.fromString(id.substring(0, id.indexOf('_')));
    }

    /** The second half of the {@link #id}, from 1 up. */
    public long number() {
        return Long.parseLong(id.substring(id.indexOf('_') + 1));
    }

    /** What was drained, with its overflow. */
    public Snapshot<K, V> snapshot() {
        return snapshot;
    }

    /** When an earlier flusher saved it, if it is a replay from the spool or the journal. A sink can so bound its retries across restarts. */
    public Optional<Instant> spooledAt() {
        return Optional.ofNullable(spooledAt);
    }

    /**
     * Whether its flusher is closing, and has this batch or a later one only in memory. A sink should then store what it can, and not
     * fail the batch to try again later.
     */
    public boolean isLastChance() {
        return receipts.isLastChance;
    }

    /**
     * This id with other contents, for a sink that passes a roll-up on to another sink. Derive the contents from this
     * batch alone, so that a retry passes on the same. Give each table at most one such batch: it would take a
     * second for a retry of the first, and skip it.
     */
    public <G, R> Batch<G, R> withSnapshot(Snapshot<G, R> derived) {
        return new Batch<>(id, derived, spooledAt, receipts, true);
    }

    /** This one itself, if no key passes the test. */
    Batch<K, V> without(Predicate<? super K> test) {
        Snapshot<K, V> rest = snapshot.filter(test.negate());
        if (rest.size() == snapshot.size()) {
            return this;
        } else if (snapshot.hasOverflow()) {
            rest = rest.combine(Snapshot.ofStates(List.of(), snapshot.overflowState(), null));
        }
        return new Batch<>(id, rest, spooledAt, receipts, derived);
    }

    /**
     * For a store, once it knows that it holds this batch. The flusher then lists the store in {@link
     * FlushPoint#lastStored()}, whatever sinks stand between the two.
     */
    public void noteStored(Sink<?, ?> store) {
        receipts.stored.merge(store, !derived, Boolean::logicalOr);
    }

    /**
     * For a store that keeps some rows apart from its totals: how many, for {@link FlusherHealth#rowsSetAside()}. Call it
     * before the commit, whose answer may be lost. A later try's number replaces this one.
     *
     * @throws IllegalArgumentException if the number is negative
     */
    public void noteSetAside(Sink<?, ?> store, long rows) {
        if (rows < 0) {
            throw new IllegalArgumentException("rows must be at least 0, but was " + rows);
        }
        receipts.setAside.put(store, rows);
    }

    @Override
    public String toString() {
        return "Batch[" + id + ", " + snapshot.size() + " keys]";
    }
}
