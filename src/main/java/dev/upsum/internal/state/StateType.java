package dev.upsum.internal.state;

import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Rows;

/** A kind of state and its final function: all that snapshots and the engine know of summaries and custom aggregates. */
public abstract class StateType<V> {
    public final RowFormat format;

    /** The statistics or the aggregate, as the user named them. States mix only when these match. */
    public final Object settings;

    protected StateType(RowFormat format, Object settings) {
        this.format = format;
        this.settings = settings;
    }

    /** The result of a state that nobody changes any more. */
    public abstract V finish(Row state);

    /** As the other, for a row whose references nobody changes any more. It keeps none of its words. */
    public V finish(Rows rows, int row) {
        return finish(rows.peek(row));
    }

    /** The result of the events of two states, which nobody changes any more. */
    public V finishBoth(Row earlier, Row later) {
        Row both = format.copy(earlier);
        format.merge(both, later);
        return finish(both);
    }

    public final V empty() {
        return finish(format.newRow());
    }

    /** In a message, what follows a limit on exact values to say whose it is. */
    public String limitOwners() {
        return "";
    }

    public boolean matches(StateType<?> other) {
        return settings.equals(other.settings);
    }

    @SuppressWarnings("ReferenceEquality") // The usual case, for each row that a store handles.
    public final void requireMatch(StateType<?> other) {
        if (this != other && !matches(other)) {
            throw new IllegalArgumentException("cannot merge [" + other.settings + "] into [" + settings
                    + "]; build both aggregators with the same settings");
        }
    }
}
