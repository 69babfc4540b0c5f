package dev.upsum.internal.state;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Row;
import org.jspecify.annotations.Nullable;

/**
 * A statistic that does not fit in a row's words. Its state is an opaque object, so that a small one can be a bare array, and
 * null until it has something to hold. A state that is still changing has one user at a time; one that no longer changes is
 * read by many threads at once.
 */
public interface Sketch extends Statistic {
    /** Returns the state to keep, which is {@code sketch} itself unless {@link #allocatesFor} the event. */
    @Nullable
    Object add(@Nullable Object sketch, long[] event, int from);

    /** Whether adding the event might allocate. It then goes in by {@link #grown}, so this must be rare. */
    boolean allocatesFor(@Nullable Object sketch, long[] event, int from);

    /** A new state, with an event that it {@link #allocatesFor} in it. The old one stays as it is. */
    default @Nullable Object grown(@Nullable Object sketch, long[] event, int from) {
        return add(sketch == null ? null : copy(sketch), event, from);
    }

    /** Step 1 of {@link dev.upsum.internal.table.RowFormat#touch}. */
    default long touch(@Nullable Object sketch, long[] event, int from) {
        return 0;
    }

    /**
     * A shortcut for a sketch that reads only the value, and is its row's only statistic: adds the value to the sketch and, by {@link
     * PlainAdd}, to the row's words. False means that nothing changed. No call may come between its stores, as it has no headroom.
     */
    default boolean tryAddWithTotals(@Nullable Object sketch, long[] words, int at, long whole, long bits) {
        return false;
    }

    /** A state that later changes to either side do not affect. Runs under a lock, so it must be quick. */
    Object copy(Object sketch);

    /** The state of both. May change and return {@code into}; neither changes {@code from} nor is affected by it later. */
    Object merge(Object into, Object from);

    /** Whether {@link #merge(Object, Object)} is sure not to allocate. If not, a state in the table is copied first. */
    default boolean mergesInPlace(Object into, Object from) {
        return false;
    }

    /** Whether both hold the same events, however those were ordered and split. */
    boolean same(Object left, Object right);

    /** An estimate that takes no walk. */
    long heapBytes(Object sketch);

    void write(Object sketch, ByteOutput out);

    /** Reads the state of a row that has {@code count} events. */
    Object read(ByteInput in, long count);

    /** Whether a row with events may still have no state. */
    default boolean mayBeAbsent() {
        return false;
    }

    @Override
    default int words() {
        return 0;
    }

    @Override
    default void add(long[] words, @Nullable Object[] refs, int at, long count, long[] event, int from) {
        // Storing the same state again would dirty the collector's card, which neighbouring rows share.
        Object unused = add(refs[at], event, from);
    }

    @Override
    default void merge(Row into, Row from, int at) {
        Object held = into.refs[at];
        Object added = from.refs[at];
        if (added != null) {
            into.refs[at] = held == null ? copy(added) : merge(held, added);
        }
    }

    @Override
    default boolean same(Row left, Row right, int at) {
        Object one = left.refs[at];
        Object other = right.refs[at];
        return (one == null || other == null) ? (one == null && other == null) : same(one, other);
    }

    @Override
    default void write(Row row, int at, ByteOutput out) {
        Object sketch = row.refs[at];
        if (mayBeAbsent()) {
            out.writeBoolean(sketch != null);
        }
        if (sketch != null) {
            write(sketch, out);
        }
    }

    @Override
    default void read(Row row, int at, ByteInput in) {
        if (!mayBeAbsent() || in.readBoolean()) {
            row.refs[at] = read(in, row.count());
        }
    }
}
