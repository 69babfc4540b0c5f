package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Place;
import dev.upsum.internal.table.SpelledEvent;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The record of most offers: one event, in the era of the record before, of a long key or one that has a number. Its bytes are those
 * of {@link EntryWriter}, at fixed places in the middle of an array, where they share a cache line with nothing. For one thread.
 */
final class UsualRecord {
    private static final int PADDING = 64;
    private static final int TYPE = PADDING + Checks.BODY;
    private static final int TAG = TYPE + 1;
    private static final int KEY = TAG + 1;
    private static final VarHandle SHORT = MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    /** In the stream. */
    final int length;

    private final boolean objectKeys;
    private final boolean isTimed;
    private final int firstWord;
    private final int end;
    private final byte[] bytes;

    UsualRecord(EntryWriter entries) {
        this.objectKeys = entries.objectKeys;
        this.isTimed = entries.isTimed;
        this.firstWord = KEY + bytesOfKeyAndTime(objectKeys, isTimed);
        this.end = firstWord + entries.eventWords * Long.BYTES;
        this.length = end - PADDING - Checks.FRAME;
        this.bytes = new byte[end + PADDING];
        bytes[TYPE] = (byte) RecordType.CHANGES.code();
    }

    static int bytesOfKeyAndTime(boolean objectKeys, boolean isTimed) {
        return (objectKeys ? Short.BYTES : Long.BYTES) + (isTimed ? Long.BYTES : 0);
    }

    @SuppressWarnings("EnumOrdinal") // Fixtures hold the order.
    static byte tag(boolean objectKeys, Place place) {
        return (byte) ((objectKeys ? EntryWriter.HAS_SLOT : EntryWriter.HAS_KEY) | place.ordinal());
    }

    void draft(int slot, long word, long millis, SpelledEvent event) {
        if (objectKeys) {
            SHORT.set(bytes, KEY, (short) slot);
        } else {
            LONG.set(bytes, KEY, word);
        }
        if (isTimed) {
            LONG.set(bytes, firstWord - Long.BYTES, millis);
        }
        for (int at = firstWord, from = SpelledEvent.FROM; at < end; at += Long.BYTES) {
            LONG.set(bytes, at, event.words[from++]);
        }
    }

    /** See {@link LogStream#stage}. */
    int stage(LogStream stream, Place place) {
        bytes[TAG] = tag(objectKeys, place);
        return stream.stage(bytes, PADDING, end);
    }
}
