package dev.upsum;

import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;

/** A kind of state and its final function: all that snapshots and the engine know of summaries and custom aggregates. */
abstract class Algebra<V> {
    final RowFormat format;
    /** The {@link Statistics} or the {@link Aggregate}. States mix only when these match. */
    final Object settings;

    Algebra(RowFormat format, Object settings) {
        this.format = format;
        this.settings = settings;
    }

    /** The result of a state that nobody changes any more. */
    abstract V finish(Row state);

    boolean matches(Algebra<?> other) {
        return settings.equals(other.settings);
    }

    final void requireMatch(Algebra<?> other) {
        if (!matches(other)) {
            throw new IllegalArgumentException("cannot merge [" + other.settings + "] into [" + settings
                    + "]; build both aggregators with the same settings");
        }
    }
}
