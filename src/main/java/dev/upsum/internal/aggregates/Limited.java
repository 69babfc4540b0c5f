package dev.upsum.internal.aggregates;

/** An aggregate of ours that may limit its states, and then refuses to combine two that each fit. */
public interface Limited {
    default boolean hasLimit() {
        return true;
    }
}
