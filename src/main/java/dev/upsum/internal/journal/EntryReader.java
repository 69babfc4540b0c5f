package dev.upsum.internal.journal;

import static dev.upsum.internal.journal.EntryWriter.HAS_KEY;
import static dev.upsum.internal.journal.EntryWriter.HAS_SLOT;
import static dev.upsum.internal.journal.EntryWriter.IS_STATE;

import dev.upsum.internal.codec.KeyForm;
import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Restorer.KeyRow;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.SpelledEvent;
import dev.upsum.internal.table.TableSettings;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads the entries of one stream, or of a checkpoint, into its fields. For one thread. */
final class EntryReader {
    private static final Place[] PLACES = Place.values();

    Place place = Place.NOWHERE;
    KeyRow key = new KeyRow(0, null);
    long millis;

    /** A {@link Row}, or a {@link SpelledEvent} that is good until the next entry. */
    Object change;

    private final Settings settings;
    private final KeyForm keys;
    private final RowFormat format;
    private final boolean objectKeys;
    private final boolean isTimed;
    private final SpelledEvent event;
    private @Nullable KeyRow[] slots = {};

    EntryReader(Engine<?, ?> engine, Forms forms, Settings settings) {
        this.settings = settings;
        this.keys = forms.keys();
        this.format = engine.type.format;
        this.objectKeys = engine.keyType.hasObject();
        this.isTimed = engine.options.buckets() != null;
        this.event = new SpelledEvent(settings.ownWords(), false);
        this.change = event;
    }

    void read(ByteInput in) {
        int tag = in.readAtMost(2 * IS_STATE - 1, "the tag of an entry");
        place = PLACES[tag & EntryWriter.PLACE];
        int slot = (tag & HAS_SLOT) == 0 ? KeySlots.NONE : in.readShort();
        if ((tag & HAS_KEY) != 0) {
            key = readKey(in);
            remember(slot);
        } else if (slot != KeySlots.NONE || place == Place.KEY) {
            KeyRow named = slot == KeySlots.NONE ? null : keyOf(slot);
            if (named == null) {
                throw ByteInput.damaged("an entry has no key");
            }
            key = named;
        }
        millis = isTimed ? in.readLong() : 0;
        boolean needsTime = place == Place.KEY || place == Place.OVERFLOW;
        if (needsTime && !isTime(millis)) {
            throw ByteInput.damaged("no event has the time " + millis);
        }
        change = (tag & IS_STATE) == 0 ? readEvent(in) : readState(in);
    }

    static boolean isTime(long millis) {
        return millis >= -2 * Boundaries.MAX_MILLIS && millis <= Boundaries.MAX_MILLIS;
    }

    @Nullable
    KeyRow keyOf(int slot) {
        return slot < slots.length ? slots[slot] : null;
    }

    KeyRow readKey(ByteInput in) {
        Object object = objectKeys ? keys.read(in) : null;
        return new KeyRow(object == null ? in.readLong() : TableSettings.wordOf(object), object);
    }

    private void remember(int slot) {
        if (slot == KeySlots.NONE) {
            return;
        }
        if (!objectKeys) {
            throw ByteInput.damaged("a long key cannot have the number " + slot);
        }
        if (slot >= slots.length) {
            slots = Arrays.copyOf(slots, 2 * Integer.highestOneBit(slot + 1));
        }
        slots[slot] = key;
    }

    private SpelledEvent readEvent(ByteInput in) {
        for (int target : settings.wordTargets()) {
            long stored = in.readLong();
            if (target != Settings.DROPPED) {
                event.words[SpelledEvent.FROM + target] = stored;
            }
        }
        if (!settings.hasEvents() || !format.isEvent(event.words, SpelledEvent.FROM)) {
            throw ByteInput.damaged("no offer gives such an event");
        }
        return event;
    }

    private Row readState(ByteInput in) {
        Row state = settings.states().apply(in);
        if (state.count() == 0) {
            throw ByteInput.damaged("a state has no events");
        }
        return state;
    }
}
