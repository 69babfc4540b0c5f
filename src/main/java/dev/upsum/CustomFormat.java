package dev.upsum;

import dev.upsum.internal.table.Control;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Update;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A row of a user's aggregate: the number of values, and a reference to the state. States that have left the table are
 * only listed together, and combined when they are read, so that a combine which throws costs a drain nothing.
 */
@SuppressWarnings("unchecked")
final class CustomFormat<T, S> extends RowFormat {
    /** Adds its argument, a value. */
    final Update adding;

    private final Aggregate<T, S, ?> aggregate;
    private final boolean commutative;

    /** States that are yet to be combined, in order. Never in the table itself. */
    private record Parts(List<@Nullable Object> states) {}

    CustomFormat(Aggregate<T, S, ?> aggregate) {
        super(new long[1], 1);
        this.aggregate = aggregate;
        this.commutative = aggregate.commutative();
        this.adding = (words, at, refs, ref, whole, value, id, millis, nanos, argument) -> {
            refs[ref] = aggregate.add(stateAt(words[at], refs[ref]), (T) Objects.requireNonNull(argument));
            words[at] = Control.plusEvents(words[at], 1);
        };
    }

    /** The state of a detached row, which the caller must not change. */
    S stateOf(Row row) {
        return stateAt(row.words[0], row.refs[0]);
    }

    /** A detached row of a state that holds {@code count} values. */
    Row rowOf(S state, long count) {
        Row row = newRow();
        row.words[0] = Control.plusEvents(0, count);
        row.refs[0] = state;
        return row;
    }

    @SuppressWarnings("NullAway") // A state is whatever the user's functions returned.
    private S stateAt(long control, @Nullable Object held) {
        if (Control.count(control) == 0) {
            return aggregate.create();
        }
        if (!(held instanceof Parts parts)) {
            return (S) held;
        }
        S state = aggregate.create();
        for (Object part : parts.states) {
            state = aggregate.combine(state, (S) part);
        }
        return state;
    }

    @Override
    public boolean mayStripe() {
        return commutative;
    }

    @Override
    public void merge(long[] words, int at, @Nullable Object[] refs, int ref, Row from) {
        if (from.count() > 0) {
            refs[ref] = aggregate.combine(stateAt(words[at], refs[ref]), stateOf(from));
            words[at] = Control.plusEvents(words[at], from.count());
        }
    }

    @Override
    public void absorb(Row into, Row from) {
        if (from.count() > 0) {
            into.refs[0] = into.count() == 0 ? from.refs[0] : listed(into.refs[0], from.refs[0]);
            into.words[0] = Control.plusEvents(into.words[0], from.count());
        }
    }

    private static Parts listed(@Nullable Object... states) {
        List<@Nullable Object> all = new ArrayList<>();
        for (Object state : states) {
            if (state instanceof Parts parts) {
                all.addAll(parts.states);
            } else {
                all.add(state);
            }
        }
        return new Parts(all);
    }

    @Override
    protected boolean mayRefuse() {
        return true;
    }

    @Override
    protected long heapBytes(@Nullable Object[] refs, int ref) {
        return 0;
    }
}
