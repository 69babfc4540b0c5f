package dev.upsum.internal.measures;

import dev.upsum.internal.table.SpelledEvent;

/** Runs a measure's functions on an event, and writes the measure's words. Thread-safe. */
@FunctionalInterface
public interface Speller<T> {
    void spell(T event, SpelledEvent to, int at);
}
