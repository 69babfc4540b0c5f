package dev.upsum.internal.measures;

import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.SpelledEvent;
import org.jspecify.annotations.Nullable;

/** A nested measure in its place. Its methods take the start of the whole row, and of the whole event. */
record Part(Slot slot, NestedKind kind, RowFormat format, int at, int ref, int from) {
    Part(Slot slot) {
        this(slot, (NestedKind) slot.kind(), ((NestedKind) slot.kind()).format, slot.at(), slot.ref(), slot.from());
    }

    boolean takes(long[] event, int start) {
        return event[start + from] != 0;
    }

    long touch(long[] words, int row, @Nullable Object[] refs, int first, long[] event, int start) {
        return takes(event, start) ? format.touch(words, row + at, refs, first + ref, event, start + from + 1, 1) : 0;
    }

    @Nullable
    Object @Nullable [] prepare(long[] words, int row, @Nullable Object[] refs, int first, long[] event, int start) {
        return format.prepare(words, row + at, refs, first + ref, event, start + from + 1, null);
    }

    void add(
            long[] words,
            int row,
            @Nullable Object[] refs,
            int first,
            long[] event,
            int start,
            @Nullable Object @Nullable [] prepared) {
        format.add(words, row + at, refs, first + ref, event, start + from + 1, null, prepared);
    }

    /** Runs a user's aggregate. */
    void addValue(long[] words, int row, @Nullable Object[] refs, int first, SpelledEvent event) {
        try {
            format.add(
                    words, row + at, refs, first + ref, event.words, 0, event.values[SpelledEvent.FROM + from], null);
        } catch (Exception e) {
            throw slot.refusalOfAggregate("event", e);
        }
    }

    /** A row of its format with a copy of a user's state, and the event in that. */
    Row withValue(long[] words, int row, @Nullable Object[] refs, int first, SpelledEvent event) {
        Row copy = format.newRow();
        mergeOwn(copy, kind.load(words, row, refs, first, slot), false);
        addValue(copy.words, -at, copy.refs, -ref, event);
        return copy;
    }

    void replaceWithCopy(Row row) {
        NestedKind.store(format.copy(kind.load(row, slot)), row, slot);
    }

    void merge(Row into, Row other, boolean absorbs) {
        if (other.words[at] != 0) {
            Row own = kind.load(into, slot);
            mergeOwn(own, kind.load(other, slot), absorbs);
            NestedKind.store(own, into, slot);
        }
    }

    private void mergeOwn(Row into, Row other, boolean absorbs) {
        try {
            if (absorbs) {
                format.absorb(into, other);
            } else {
                format.merge(into, other);
            }
        } catch (Exception e) {
            throw slot.refusalOfAggregate("combining of two states", e);
        }
    }
}
