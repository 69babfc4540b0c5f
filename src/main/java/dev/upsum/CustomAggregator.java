package dev.upsum;

import dev.upsum.internal.aggregates.CustomType;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EventWriter;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.ingest.CustomIntake;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.table.TableSettings;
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
    final Core<K, R> core;
    private final CustomIntake intake;

    CustomAggregator(CustomType<T, ?, R> type, Options options) {
        this.core = new Core<>(new Engine<>(type, new KeyType.Any<K>(), options, EventWriter.NONE), null);
        this.intake = new CustomIntake(core.engine());
    }

    /**
     * Adds a value to the key's state.
     *
     * @throws NullPointerException if the value is null
     * @throws IllegalStateException past the limit of {@link AggregatorBuilder#maxKeys} with {@link WhenFull#REJECT}
     */
    public void offer(K key, T value) {
        long word = TableSettings.wordOf(key);
        intake.offer(word, key, Objects.requireNonNull(value, "a value must not be null"));
    }

    /** The result of a copy of the key's state; for an absent key, that of a new state. */
    public R get(K key) {
        return intake.guarded(() -> core.engine().read(key, true));
    }

    /** Takes the key out, and returns what {@link #get} would have. The key is gone even if the aggregate throws. */
    public R remove(K key) {
        return intake.guarded(() -> core.engine().remove(TableSettings.wordOf(key), key));
    }

    @Override
    public Snapshot<K, R> snapshot() {
        return intake.guarded(core::snapshot);
    }

    /**
     * {@inheritDoc}
     *
     * <p>So that a combine which throws changes nothing, this holds up all other calls, and runs each combine twice,
     * both times on a copy.
     */
    @Override
    public void merge(Snapshot<K, R> partial) {
        intake.guarded(() -> {
            core.merge(partial);
            return partial;
        });
    }

    @Override
    public AggregatorStats stats() {
        return intake.guarded(core::stats);
    }

    @Override
    public Snapshot<K, R> drain() {
        return intake.guarded(core::drain);
    }

    R undrained(K key) {
        return intake.guarded(() -> core.engine().read(key, false));
    }
}
