package dev.upsum.internal.aggregates;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.RowCodec;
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

    /** States that are yet to be combined. Either may be parts itself. */
    private record Parts(@Nullable Object earlier, @Nullable Object later) {}

    CustomFormat(Aggregate<T, S, ?> aggregate) {
        super(new long[1], 1);
        this.aggregate = aggregate;
        this.commutative = aggregate.commutative();
    }

    /** The state of a detached row, which the caller must not change. */
    S stateOf(Row row) {
        return stateAt(row.words[0], row.refs[0]);
    }

    /** The number of values, and if there are any, the state. */
    public void write(Row row, StateCodec<S> codec, ByteOutput out) {
        out.writeUnsigned(row.count());
        if (row.count() > 0) {
            out.writeBytes(codec.toBytes(stateOf(row)));
        }
    }

    public Row read(StateCodec<S> codec, ByteInput in) {
        Row row = RowCodec.readCount(this, in);
        if (row.count() > 0) {
            row.refs[0] = codec.fromBytes(in.readBytes());
        }
        return row;
    }

    @SuppressWarnings("NullAway") // A state is whatever the user's functions returned.
    private S stateAt(long header, @Nullable Object held) {
        if (Header.count(header) == 0) {
            return aggregate.create();
        }
        return held instanceof Parts parts ? combined(parts) : (S) held;
    }

    @SuppressWarnings("NullAway")
    private S combined(Parts all) {
        S state = aggregate.create();
        // A stack, as there can be a part for each bucket.
        List<@Nullable Object> waiting = new ArrayList<>(List.of(all));
        while (!waiting.isEmpty()) {
            Object next = waiting.remove(waiting.size() - 1);
            if (next instanceof Parts parts) {
                waiting.add(parts.later);
                waiting.add(parts.earlier);
            } else {
                state = aggregate.combine(state, (S) next);
            }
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
    public boolean hasLimit() {
        return aggregate instanceof Limited limited && limited.hasLimit();
    }

    @Override
    public boolean hasSketches() {
        return false;
    }

    @Override
    public void add(
            long[] words,
            int at,
            @Nullable Object[] refs,
            int ref,
            long[] event,
            int from,
            @Nullable Object value,
            @Nullable Object @Nullable [] prepared) {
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
            into.refs[0] = into.count() == 0 ? from.refs[0] : new Parts(into.refs[0], from.refs[0]);
            into.words[0] = Header.plusEvents(into.words[0], from.count());
        }
    }

    @Override
    public long heapBytes(@Nullable Object[] refs, int ref) {
        return 0;
    }
}
