package dev.upsum;

import dev.upsum.internal.table.Update;
import java.util.Objects;

/**
 * Keeps the state of an {@link Aggregate} for each key. Every method is safe to call from any thread. Unless the
 * aggregate is commutative, each key's values reach it in the order of their offers.
 *
 * <p>A method that takes a key throws {@link NullPointerException} if it is null. What the aggregate throws comes out of
 * the call that ran it, except that a drain always succeeds: its snapshot throws when that key is read.
 *
 * @param <K> any type whose {@code equals} and {@code hashCode} do not change
 * @param <T> the offered value
 * @param <R> the result for one key
 */
public final class CustomAggregator<K, T, R> implements AnyAggregator<K, R>, Drainable<K, R> {
    final Engine<K, R> engine;
    private final Update adding;
    private final Occupancy occupancy = new Occupancy();

    CustomAggregator(CustomAlgebra<T, ?, R> algebra, Options options) {
        this.engine = new Engine<>(algebra, new KeyShape.Any<>(), options, false, null);
        this.adding = algebra.rows.adding;
    }

    /**
     * Adds a value to the key's state.
     *
     * @throws NullPointerException if the value is null
     * @throws IllegalStateException past the limit of {@link AggregatorBuilder#maxKeys} with {@link WhenFull#REJECT}
     */
    public void offer(K key, T value) {
        long word = KeyShape.wordOf(key);
        Objects.requireNonNull(value, "a value must not be null");
        int seat = occupancy.enter();
        try {
            engine.update(word, key, adding, 1, 0, 0, 0, 0, 0, value);
        } finally {
            occupancy.leave(seat);
        }
    }

    /** The result of a copy of the key's state; for an absent key, that of a new state. */
    public R get(K key) {
        return occupancy.inside(() -> engine.read(key, true));
    }

    /** Takes the key out, and returns what {@link #get} would have. The key is gone even if the aggregate throws. */
    public R remove(K key) {
        return occupancy.inside(() -> engine.remove(KeyShape.wordOf(key), key));
    }

    @Override
    public Snapshot<K, R> snapshot() {
        return occupancy.inside(engine::snapshot);
    }

    /**
     * {@inheritDoc}
     *
     * <p>So that a combine which throws changes nothing, this holds up all other calls, and runs each combine twice:
     * first on a copy.
     */
    @Override
    public void merge(Snapshot<K, R> partial) {
        occupancy.alone(() -> {
            Merger<K, R> merger = new Merger<>(engine, partial);
            merger.rehearse();
            merger.merge();
        });
    }

    @Override
    public AggregatorStats stats() {
        return occupancy.inside(engine::stats);
    }

    @Override
    public Snapshot<K, R> drain() {
        return occupancy.inside(engine::drain);
    }

    R undrained(K key) {
        return occupancy.inside(() -> engine.read(key, false));
    }
}
