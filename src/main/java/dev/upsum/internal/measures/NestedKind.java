package dev.upsum.internal.measures;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.Sketch;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A measure whose state is a row of another format, with its own count. Its event is the word 1, and then that format's words. */
abstract class NestedKind extends Kind {
    final RowFormat format;

    private final int eventWords;

    NestedKind(String label, RowFormat format, int ownEventWords) {
        super(label, Shape.NESTED, format.wordCount);
        this.format = format;
        this.eventWords = 1 + ownEventWords;
    }

    abstract @Nullable Object finish(Row part);

    abstract void write(Row part, ByteOutput out);

    abstract Row read(ByteInput in);

    /** What each of its references is, unless it is a user's state. */
    List<Sketch> sketches() {
        return List.of();
    }

    /** The limit that it sets on exact values; zero if it keeps none. */
    long maxValues() {
        return 0;
    }

    @Override
    final int eventWords() {
        return eventWords;
    }

    @Override
    final int refs() {
        return format.refCount;
    }

    /** A user's value is no word, so it is never stored as one. */
    @Override
    final boolean isEvent(long[] event, int at) {
        return event[at] == 0 || (event[at] == 1 && !format.runsUserCode() && format.isEvent(event, at + 1));
    }

    /** The measure's part of the row that starts at {@code at} and {@code ref}. It shares the references. */
    final Row load(long[] words, int at, @Nullable Object[] refs, int ref, Slot slot) {
        Row part = format.newRow();
        System.arraycopy(words, at + slot.at(), part.words, 0, part.words.length);
        System.arraycopy(refs, ref + slot.ref(), part.refs, 0, part.refs.length);
        return part;
    }

    final Row load(Row row, Slot slot) {
        return load(row.words, 0, row.refs, 0, slot);
    }

    static void store(Row part, Row row, Slot slot) {
        System.arraycopy(part.words, 0, row.words, slot.at(), part.words.length);
        System.arraycopy(part.refs, 0, row.refs, slot.ref(), part.refs.length);
    }

    @Override
    final @Nullable Object result(Row row, Slot slot) {
        return finish(load(row, slot));
    }

    @Override
    final void write(Row row, Slot slot, ByteOutput out) {
        if (row.words[slot.at()] != 0) {
            write(load(row, slot), out);
        }
    }

    @Override
    final void read(Row row, Slot slot, ByteInput in) {
        storeIfPossible(read(in), row, slot);
    }

    static void storeIfPossible(Row part, Row row, Slot slot) {
        if (part.count() == 0 || part.count() > row.count()) {
            throw ByteInput.damaged("a measure cannot have taken " + part.count() + " of " + row.count() + " events");
        }
        store(part, row, slot);
    }
}
