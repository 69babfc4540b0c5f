package dev.upsum.internal.table;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the table needs to know about a kind of state: its size, and how two of them become one. Immutable. */
public abstract class RowFormat {
    final long[] blank;
    final int refCount;

    private final Update merging = new Merging();

    /** The state of a row with no events is {@code blank}, control word first, and {@code refCount} nulls. */
    protected RowFormat(long[] blank, int refCount) {
        this.blank = blank;
        this.refCount = refCount;
    }

    public final Row newRow() {
        return new Row(blank.clone(), refCount);
    }

    /** Whether events may be split over stripes, which forgets their order. */
    public abstract boolean mayStripe();

    /** Adds the events of {@code from} after those of a row. Neither changes nor keeps {@code from}. */
    public abstract void merge(long[] words, int at, @Nullable Object[] refs, int ref, Row from);

    public final void merge(Row into, Row from) {
        merge(into.words, 0, into.refs, 0, from);
    }

    /** A row that shares nothing that changes with {@code row}. */
    public final Row copy(Row row) {
        Row copy = newRow();
        merge(copy, row);
        return copy;
    }

    /** As {@link #copy}, for a row whose words are already the caller's own. */
    final Row isolate(Row peeked) {
        return refCount == 0 ? peeked : copy(peeked);
    }

    /** A merge that cannot be refused, for states that have already left the table. It may keep {@code from}. */
    public void absorb(Row into, Row from) {
        merge(into, from);
    }

    /** Whether an update or a merge can throw for reasons of its own. */
    protected abstract boolean mayRefuse();

    /** The heap behind a row's references. */
    protected abstract long heapBytes(@Nullable Object[] refs, int ref);

    /** See {@link Update#fitsNarrow}. */
    protected boolean mergeFitsNarrow(long[] words, int at, Row from) {
        return false;
    }

    /** The update that merges its {@code argument}, a {@link Row}, into a row of the table. */
    public final Update merging() {
        return merging;
    }

    private final class Merging implements Update {
        @Override
        public void apply(
                long[] words,
                int at,
                @Nullable Object[] refs,
                int ref,
                long whole,
                double value,
                long id,
                long millis,
                int nanos,
                @Nullable Object argument) {
            merge(words, at, refs, ref, (Row) Objects.requireNonNull(argument));
        }

        @Override
        public boolean fitsNarrow(long[] words, int at, long whole, double value, @Nullable Object argument) {
            return mergeFitsNarrow(words, at, (Row) Objects.requireNonNull(argument));
        }
    }
}
