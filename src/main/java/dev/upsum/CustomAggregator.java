package dev.upsum;

import dev.upsum.internal.engine.Options;
import dev.upsum.internal.ingest.CustomIntake;
import dev.upsum.internal.ingest.SummaryIntake;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.table.TableSettings;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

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
    final CustomIntake<K, R> intake;

    CustomAggregator(Aggregate<T, ?, R> aggregate, Options options) {
        this.intake = new CustomIntake<>(aggregate, new KeyType.Any<K>(), options);
        this.core = new Core<>(intake.engine, null, intake);
    }

    /**
     * Adds a value to the key's state.
     *
     * @throws NullPointerException if the value is null
     * @throws IllegalArgumentException if a {@link Measure} refuses it
     * @throws IllegalStateException past the limit of {@link AggregatorBuilder#maxKeys} with {@link WhenFull#REJECT}
     */
    public void offer(K key, T value) {
        intake.offer(key, value, SummaryIntake.NOW);
    }

    /** The result of a copy of the key's state; for an absent key, that of a new state. */
    public R get(K key) {
        return intake.guarded(() -> core.engine().read(key));
    }

    /** Takes the key out, and returns what {@link #get} would have. The key is gone even if the aggregate throws. */
    public R remove(K key) {
        return intake.guarded(() -> core.engine().remove(TableSettings.wordOf(key), key));
    }

    /** See {@link Aggregator#top}. */
    public List<Map.Entry<K, R>> top(int n, ToDoubleFunction<? super R> score) {
        return core.top(n, score);
    }

    @Override
    public Snapshot<K, R> snapshot() {
        return core.snapshot();
    }

    /**
     * {@inheritDoc}
     *
     * <p>So that a combine which throws changes nothing, this holds up all other calls, and runs each combine twice,
     * both times on a copy. Built-in measures need neither.
     */
    @Override
    public void merge(Snapshot<K, R> partial) {
        core.merge(partial);
    }

    @Override
    public AggregatorStats stats() {
        return core.stats();
    }

    @Override
    public Snapshot<K, R> drain() {
        return core.drain();
    }
}
