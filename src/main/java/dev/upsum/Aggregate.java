package dev.upsum;

import java.util.Optional;

/**
 * An aggregate of your own, in PostgreSQL's four parts: an initial state, a transition, a combine function and a final
 * function. Its methods are called from many threads at once, but never so that one changes a state that another uses.
 *
 * <p>Two laws make partial states work. {@link #combine} is associative, with {@link #create} as its identity; and
 * combining two states gives what adding the second's values to the first would. Upsum copies a state by combining it
 * into a new one.
 *
 * <p>What a method throws reaches the caller, and leaves the key usable. To refuse a value, throw before changing the
 * state. No method may call the aggregator that is running it: that throws {@link IllegalStateException}.
 *
 * <p>Two aggregators can merge each other's snapshots if their aggregates are equal, or are of one class that does not
 * override {@code equals}.
 *
 * @param <T> the offered value
 * @param <S> the state, mutable or not
 * @param <R> the result
 */
public interface Aggregate<T, S, R> {
    /** A new state of no values. */
    S create();

    /** The state after one more value. May change and return {@code state}. With {@code retainDrained} it runs twice for each offer, on two states, so it must not change or use up the value. */
    S add(S state, T value);

    /** The values of {@code into}, then those of {@code from}. May change {@code into}; neither changes nor keeps {@code from}. */
    S combine(S into, S from);

    /** The result of a state, which it does not change. */
    R finish(S state);

    /** Whether the order of values never matters. Only then may a hot key be striped, and its offers reordered. */
    default boolean commutative() {
        return false;
    }

    /** How to store the state, which snapshots need in order to be saved or sent. */
    default Optional<StateCodec<S>> codec() {
        return Optional.empty();
    }
}
