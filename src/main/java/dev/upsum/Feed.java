package dev.upsum;

/** The aggregator of a {@link View}, and how to get its input from an event. Immutable. */
interface Feed<E> {
    <T extends E> Link<T> before(Link<T> next);
}
