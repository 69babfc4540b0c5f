package dev.upsum.internal.journal;

import dev.upsum.internal.codec.KeyForm;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Place;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.SpelledEvent;
import org.jspecify.annotations.Nullable;

/**
 * Writes <i>entries</i>, of which records and checkpoints are made: a tag, a key, a time, and an event or a state. Immutable.
 *
 * <p>The two low bits of the tag are a {@link Place}. They are filled in once the change has been made.
 */
final class EntryWriter {
    static final int PLACE = 3;

    /** The key is spelled out. */
    static final int HAS_KEY = 4;

    /** The key has a number in its stream. With both flags, it is given that number here. */
    static final int HAS_SLOT = 8;

    static final int IS_STATE = 16;

    final boolean objectKeys;
    final boolean isTimed;
    final int eventWords;

    private final Forms forms;
    private final KeyForm keys;

    EntryWriter(Engine<?, ?> engine, Forms forms) {
        this.forms = forms;
        this.keys = forms.keys();
        this.objectKeys = engine.keyType.hasObject();
        this.isTimed = engine.options.buckets() != null;
        this.eventWords = engine.events.words();
    }

    @SuppressWarnings("EnumOrdinal") // Fixtures hold the order.
    static void setPlace(ByteOutput out, int tag, Place place) {
        out.array()[tag] |= (byte) place.ordinal();
    }

    /** An entry whose key is spelled out, or that has none. Returns where its tag is. */
    int write(ByteOutput out, boolean hasKey, long word, @Nullable Object key, long millis, Object change) {
        return write(out, hasKey ? HAS_KEY : 0, 0, word, key, millis, change);
    }

    int write(ByteOutput out, int keyFlags, int slot, long word, @Nullable Object key, long millis, Object change) {
        int tag = out.size();
        out.writeByte(keyFlags | (change instanceof Row ? IS_STATE : 0));
        if ((keyFlags & HAS_SLOT) != 0) {
            out.writeShort(slot);
        }
        if ((keyFlags & HAS_KEY) != 0) {
            writeKey(out, word, key);
        }
        if (isTimed) {
            out.writeLong(millis);
        }
        if (change instanceof SpelledEvent event) {
            for (int i = 0; i < eventWords; i++) {
                out.writeLong(event.words[SpelledEvent.FROM + i]);
            }
        } else {
            forms.writeState((Row) change, out);
        }
        return tag;
    }

    void writeKey(ByteOutput out, long word, @Nullable Object key) {
        if (key == null) {
            out.writeLong(word);
        } else {
            keys.write(key, out);
        }
    }
}
