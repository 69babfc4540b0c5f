package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Restorer.KeyRow;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.SpelledEvent;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Replays {@link UsualRecord}s that went to their keys, which most of a log is, by reading at fixed offsets. It refuses nothing:
 * whatever differs from one, or looks wrong, is left to the {@link EntryReader}. For one thread.
 */
final class UsualReplay {
    private static final int TYPE = Checks.BODY;
    private static final int TAG = TYPE + 1;
    private static final int KEY = TAG + 1;
    private static final VarHandle CHAR = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final Settings settings;
    private final RowFormat format;
    private final ReplayQueue queue;
    private final SpelledEvent event;
    private final boolean objectKeys;
    private final boolean isTimed;
    private final int tag;
    private final int firstWord;
    private final int length;
    private long replayed;

    UsualReplay(Engine<?, ?> engine, Settings settings, ReplayQueue queue) {
        this.settings = settings;
        this.format = engine.type.format;
        this.queue = queue;
        this.event = new SpelledEvent(settings.ownWords(), false);
        this.objectKeys = engine.keyType.hasObject();
        this.isTimed = engine.options.buckets() != null;
        this.tag = UsualRecord.tag(objectKeys, Place.KEY);
        this.firstWord = KEY + UsualRecord.bytesOfKeyAndTime(objectKeys, isTimed);
        this.length = firstWord + settings.wordTargets().length * Long.BYTES - Checks.FRAME;
    }

    /** Queues those that come next in a stream. They are in the era of the record before. */
    void queueAllNext(RecordReader records, EntryReader entries) {
        while (settings.hasEvents()) {
            byte[] frame = records.peek(length);
            if (frame == null || !tryQueue(frame, entries)) {
                return;
            }
            records.skip(length);
            replayed++;
        }
    }

    private boolean tryQueue(byte[] frame, EntryReader entries) {
        if (frame[TYPE] != RecordType.CHANGES.code() || frame[TAG] != tag) {
            return false;
        }
        KeyRow key =
                objectKeys ? entries.keyOf((char) CHAR.get(frame, KEY)) : new KeyRow((long) LONG.get(frame, KEY), null);
        long millis = isTimed ? (long) LONG.get(frame, firstWord - Long.BYTES) : 0;
        int at = firstWord;
        for (int target : settings.wordTargets()) {
            if (target != Settings.DROPPED) {
                event.words[SpelledEvent.FROM + target] = (long) LONG.get(frame, at);
            }
            at += Long.BYTES;
        }
        if (key == null || !EntryReader.isTime(millis) || !format.isEvent(event.words, SpelledEvent.FROM)) {
            return false;
        }
        queue.add(key, millis, event);
        return true;
    }

    long replayed() {
        return replayed;
    }
}
