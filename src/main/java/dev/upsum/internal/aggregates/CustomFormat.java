package dev.upsum.internal.aggregates;

import dev.upsum.Aggregate;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.RowFormat.Order;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A row of a user's aggregate: the number of values, and a reference to the state. Sub-rows and other states that Upsum itself
 * brings together are only listed, and combined when they are next used, so that a combine which throws costs a drain nothing.
 */
@SuppressWarnings("unchecked")
public final class CustomFormat<T, S> extends RowFormat {

    private final Aggregate<T, S, ?> aggregate;
    private final boolean commutative;

    /** States that are yet to be combined, in order. */
    private record Parts(List<@Nullable Object> states) {}

    CustomFormat(Aggregate<T, S, ?> aggregate) {
        super(new long[1], 1);
        this.aggregate = aggregate;
        this.commutative = aggregate.commutative();
    }

    /** The state of a detached row, which the caller must not change. */
    public S stateOf(Row row) {
        return stateAt(row.words[0], row.refs[0]);
    }

    /** A detached row of a state that holds {@code count} values. */
    public Row rowOf(S state, long count) {
        Row row = newRow();
        row.words[0] = Header.plusEvents(0, count);
        row.refs[0] = state;
        return row;
    }

    @SuppressWarnings("NullAway") // A state is whatever the user's functions returned.
    private S stateAt(long header, @Nullable Object held) {
        if (Header.count(header) == 0) {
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
    public Order order() {
        return commutative ? Order.FREE : Order.STRICT;
    }

    @Override
    public boolean runsUserCode() {
        return true;
    }

    @Override
    public void add(
            long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, @Nullable Object value) {
        refs[ref] = aggregate.add(stateAt(words[at], refs[ref]), (T) Objects.requireNonNull(value));
        words[at] += Header.ONE_EVENT;
    }

    @Override
    public void merge(Row into, Row from) {
        long added = from.count();
        if (added > 0) {
            into.refs[0] = aggregate.combine(stateOf(into), stateOf(from));
            into.words[0] += added * Header.ONE_EVENT;
        }
    }

    @Override
    public void combineParts(@Nullable Object[] refs, int ref) {
        if (refs[ref] instanceof Parts) {
            refs[ref] = stateAt(Header.ONE_EVENT, refs[ref]);
        }
    }

    @Override
    public void absorb(Row into, Row from) {
        if (from.count() > 0) {
            into.refs[0] = into.count() == 0 ? from.refs[0] : listed(into.refs[0], from.refs[0]);
            into.words[0] = Header.plusEvents(into.words[0], from.count());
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
    public long heapBytes(@Nullable Object[] refs, int ref) {
        return 0;
    }
}
