package dev.upsum;

import org.jspecify.annotations.Nullable;

/**
 * Takes events. Every method is safe to call from any thread, and an event is visible to all reads once its call has
 * returned. A call that throws has changed nothing.
 *
 * <p>Each method throws {@link NullPointerException} for a null key; {@link IllegalArgumentException} for NaN or an
 * infinity, unless the aggregator {@linkplain AggregatorBuilder#skipNonFinite skips them}; and {@link
 * IllegalStateException} past a limit set by {@link AggregatorBuilder#maxKeys} or {@link
 * AggregatorBuilder#exactQuantiles}.
 *
 * @param <K> any type whose {@code equals} and {@code hashCode} do not change
 */
public interface Recorder<K> {
    /** Records a whole number, which is summed exactly. */
    void offer(K key, long value);

    /** As {@link #offer(Object, long)}, for languages that do not widen an int, such as Kotlin. */
    default void offer(K key, int value) {
        offer(key, (long) value);
    }

    /** Records a value. One that is a whole number is summed exactly too. */
    void offer(K key, double value);

    /** Records the value 1. */
    void increment(K key);

    /**
     * Records a value, and counts {@code id} among the key's distinct ids.
     *
     * @throws IllegalStateException unless the aggregator counts {@link Distinct#longIds} or {@link Distinct#intIds}
     * @throws IllegalArgumentException if it counts int ids and {@code id} is not an int
     */
    void offerWithId(K key, double value, long id);

    /**
     * Records a value, and counts {@code id} among the key's distinct ids. With a null id, only the value counts.
     *
     * @throws IllegalStateException unless the aggregator counts {@link Distinct#textIds}
     */
    void offerWithId(K key, double value, @Nullable CharSequence id);

    /**
     * As {@link #offerWithId(Object, double, long)}, for a whole number, which Upsum's recorders sum exactly. A recorder
     * of your own must override this, or it gets the nearest double.
     */
    default void offerWithId(K key, long value, long id) {
        offerWithId(key, (double) value, id);
    }

    /** As {@link #offerWithId(Object, long, long)}, with an id as for {@link #offerWithId(Object, double, CharSequence)}. */
    default void offerWithId(K key, long value, @Nullable CharSequence id) {
        offerWithId(key, (double) value, id);
    }

    /** As {@link #offerWithId(Object, long, long)}, for an int. */
    default void offerWithId(K key, int value, long id) {
        offerWithId(key, (long) value, id);
    }

    /** As {@link #offerWithId(Object, long, CharSequence)}, for an int. */
    default void offerWithId(K key, int value, @Nullable CharSequence id) {
        offerWithId(key, (long) value, id);
    }
}
