package dev.upsum;

import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import java.util.Optional;

/**
 * For authors of stores: the state behind one result. Unlike most results, it can be combined with another, and {@linkplain ResultParts
 * taken apart}. Immutable and thread-safe.
 *
 * @param <V> the result
 */
public final class ResultState<V> {
    final StateType<V> type;
    /** Nobody may change it. */
    final Row row;

    ResultState(StateType<V> type, Row row) {
        this.type = type;
        this.row = row;
    }

    /** The number of events. */
    public long count() {
        return row.count();
    }

    /** What it keeps; empty if it is of a custom aggregate, whatever that finishes as. */
    public Optional<Statistics> statistics() {
        return type.settings instanceof Statistics kept ? Optional.of(kept) : Optional.empty();
    }

    /** The result. It throws what a custom aggregate's functions throw. */
    public V result() {
        return type.finish(row);
    }

    /**
     * The events of both, with this one's first.
     *
     * @throws IllegalArgumentException if the two were made with different settings
     */
    public ResultState<V> combine(ResultState<V> later) {
        type.requireMatch(later.type);
        if (count() == 0 || later.count() == 0) {
            return later.count() == 0 ? this : later;
        }
        Row both = type.format.copy(row);
        type.format.merge(both, later.row);
        return new ResultState<>(type, both);
    }

    /** The result of {@link #combine}, and refused like it. It is quicker where only some measures are read. */
    public V resultWith(ResultState<V> later) {
        type.requireMatch(later.type);
        return count() == 0 || later.count() == 0 ? combine(later).result() : type.finishBoth(row, later.row);
    }

    @Override
    public String toString() {
        return "ResultState[" + count() + " events]";
    }
}
