package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Place;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Padding;
import dev.upsum.internal.table.SpelledEvent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The right to write to one stream, with room to draft a record in. A record is {@linkplain #begin begun}, written, {@linkplain
 * #reserve reserved} and {@linkplain #commit committed}. Its change is made between the last two steps.
 */
final class Pen extends Padding {
    static final long FREE = 0;

    private static final int MOST_KEPT_BYTES = 256 * 1024;
    private static final long NO_ERA = -1;
    private static final VarHandle HOLDER = holderHandle();

    final LogStream stream;

    /** Room for the holder to spell an event out in. */
    final SpelledEvent event;

    /** A thread's id. If anything goes wrong it is cleared by an assignment, as a call could overflow the stack. */
    volatile long holder;

    @SuppressWarnings({"UnusedVariable", "MultiVariableDeclaration"}) // The next object may be another writer's.
    private long pad1, pad2, pad3, pad4, pad5, pad6, pad7;

    private final EntryWriter entries;
    private final KeySlots slots;
    private final UsualRecord usual;
    private ByteOutput draft = new ByteOutput();
    private long committedEra = NO_ERA;
    private long draftEra;

    /** Whether keys have been numbered in a record that is not in the stream. */
    private boolean slotsAreAhead;

    Pen(LogStream stream, EntryWriter entries, int eventWords, int keySlots) {
        this.stream = stream;
        this.entries = entries;
        this.event = new SpelledEvent(eventWords, false);
        this.slots = new KeySlots(keySlots);
        this.usual = new UsualRecord(entries);
    }

    private static VarHandle holderHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Pen.class, "holder", long.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("holder", impossible);
        }
    }

    boolean tryTake(long thread) {
        return HOLDER.compareAndSet(this, FREE, thread);
    }

    void release() {
        HOLDER.setRelease(this, FREE);
    }

    /** Drafts and reserves in one step, if the record would be a usual one. Stage it next, and commit it only if its change is made. */
    boolean tryDraftUsual(long era, long word, @Nullable Object key, long millis, SpelledEvent change) {
        int slot = key == null ? KeySlots.NONE : slots.find(word, key);
        boolean isUsual = era == committedEra && !slotsAreAhead && (key == null || slot != KeySlots.NONE);
        if (!isUsual || !stream.hasRoom(usual.length)) {
            return false;
        }
        usual.draft(slot, word, millis, change);
        return true;
    }

    /** Returns what {@link #finishUsual} needs. */
    int stageUsual(Place place) {
        return usual.stage(stream, place);
    }

    /** With 1 it commits. With 0 it takes the same steps, and leaves a wrong checksum. */
    void finishUsual(int checksum, int counts) {
        stream.finish(checksum ^ (counts - 1), counts * usual.length);
    }

    /** Returns where the rest of the record goes. */
    ByteOutput begin(RecordType type, long era) {
        if (slotsAreAhead) {
            slots.clear();
            slotsAreAhead = false;
        }
        draftEra = era;
        draft.clearTo(Checks.BODY);
        if (type == RecordType.CHANGES && era == committedEra) {
            draft.writeByte(type.code());
        } else {
            draft.writeByte((type == RecordType.CHANGES ? RecordType.CHANGES_IN_ERA : type).code());
            draft.writeUnsigned(era);
        }
        return draft;
    }

    /** An entry whose key will probably come again. Returns where its tag is. */
    int writeEntry(long word, @Nullable Object key, long millis, Object change) {
        int slot = key == null ? KeySlots.NONE : slots.find(word, key);
        int flags = EntryWriter.HAS_SLOT;
        if (slot == KeySlots.NONE) {
            slotsAreAhead |= key != null;
            slot = key == null ? KeySlots.NONE : slots.add(word, key);
            flags = EntryWriter.HAS_KEY | (slot == KeySlots.NONE ? 0 : flags);
        }
        return entries.write(draft, flags, slot, word, key, millis, change);
    }

    void setPlace(int tag, Place place) {
        EntryWriter.setPlace(draft, tag, place);
    }

    void reserve() {
        try {
            stream.reserve(draft.size() - Checks.FRAME);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "the journal has no room for this change, so it was not made: " + e.getMessage()
                            + "; try again once its disk has room",
                    e);
        }
    }

    void commit() {
        stream.append(draft.array(), draft.size());
        committedEra = draftEra;
        slotsAreAhead = false;
    }

    /** Lets go of the room of a large record. */
    void trim() {
        draft = draft.array().length > MOST_KEPT_BYTES ? new ByteOutput() : draft;
    }

    /** With the writer stopped: what follows can be read without what came before. */
    void cut() {
        committedEra = NO_ERA;
        slots.clear();
        trim();
        stream.cut();
    }
}
