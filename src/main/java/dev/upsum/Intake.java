package dev.upsum;

import dev.upsum.internal.state.PlainAdd;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.Batches;
import dev.upsum.internal.table.Shape;
import dev.upsum.internal.table.Shortcuts;
import dev.upsum.internal.table.StripePool;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.Update;
import dev.upsum.internal.table.WriteBuffer;
import org.jspecify.annotations.Nullable;

/** The way of a number into an engine of summaries, for long keys, object keys and time series alike. Thread-safe. */
final class Intake<K> {
    /** The time of an event that brings none. */
    static final long NOW = Long.MIN_VALUE;

    private static final double EXACT_AS_DOUBLE = 0x1p53;
    private static final Shortcuts NO_SHORTCUTS = new Shortcuts();

    final Engine<K, Summary> engine;
    final Events events;
    /** Null unless keys are longs, and rows hold count, sum and extremes alone. */
    final @Nullable Batches batches;

    private final boolean plain;
    /** Whether the buffer is for events with ids, or for those without. */
    private final boolean buffersIds;

    private final Shortcuts plainShortcuts;
    private final Shortcuts otherShortcuts;
    private final @Nullable WriteBuffer buffer;

    Intake(Statistics statistics, KeyShape<K> keyShape, Options options) {
        this.plain = statistics.layout.isPlain() && options.buckets() == null;
        boolean plainLongs = plain && !keyShape.hasObject();
        this.batches = plainLongs ? new Batches(PlainAdd.INSTANCE, options.tuning()) : null;
        // A buffered event is applied on another call and out of order. So it must run no user code, need no time, and
        // be sure of its room.
        boolean buffered = !keyShape.hasObject()
                && !statistics.hasLast()
                && !statistics.hasExactQuantiles()
                && options.maxKeys() == Shape.UNLIMITED;
        this.buffersIds = statistics.distinct != null && statistics.distinct.source != Distinct.Source.VALUES;
        this.buffer = buffered ? new WriteBuffer(new BufferOutlet(), options.tuning()) : null;
        this.engine = new Engine<>(statistics.algebra, keyShape, options, plainLongs, buffer);
        this.plainShortcuts = plain ? engine.shortcuts : NO_SHORTCUTS;
        this.otherShortcuts = plain || options.buckets() != null ? NO_SHORTCUTS : engine.shortcuts;
        this.events = new Events(statistics, options);
    }

    void offer(long word, @Nullable Object key, long value) {
        if (!tryShortcut(word, key, value, (double) value)) {
            offerToTable(word, key, value, (double) value);
        }
    }

    void offer(long word, @Nullable Object key, double value) {
        if (!Double.isFinite(value)) {
            offer(word, key, value, false, 0, NOW, 0);
        } else if (!tryShortcut(word, key, Values.wholeOf(value), value)) {
            offerToTable(word, key, Values.wholeOf(value), Values.normalized(value));
        }
    }

    private boolean tryShortcut(long word, @Nullable Object key, long whole, double value) {
        StripePool pool = plainShortcuts.pool();
        return pool != null && pool.tryUpdate(word, key, PlainAdd.INSTANCE, whole, value);
    }

    private void offerToTable(long word, @Nullable Object key, long whole, double value) {
        if (!plain) {
            record(word, key, whole, value, false, 0, NOW, 0);
        } else if (!tryBuffer(word, value, 0)
                && !engine.timeline.untimed.tryUpdate(word, key, PlainAdd.INSTANCE, whole, value)) {
            apply(word, key, whole, value, false, 0, 0, 0);
        }
    }

    private boolean tryBuffer(long word, double value, long idHash) {
        return buffer != null
                && engine.timeline.untimed.isLarge()
                && Math.abs(value) < EXACT_AS_DOUBLE
                && buffer.tryAdd(word, value, idHash);
    }

    /** Records a finite value of a batch, with room already reserved. False if it was too late. */
    boolean applyReserved(long word, @Nullable Object key, double value, long millis) {
        long whole = Values.wholeOf(value);
        return tryShortcut(word, key, whole, value)
                || (plain && engine.timeline.untimed.tryUpdate(word, key, PlainAdd.INSTANCE, whole, value))
                || apply(word, key, whole, Values.normalized(value), false, 0, millis, 0);
    }

    void offer(long word, @Nullable Object key, double value, boolean hasId, long idHash, long millis, int nanos) {
        if (events.accepts(value)) {
            record(word, key, Values.wholeOf(value), Values.normalized(value), hasId, idHash, millis, nanos);
        } else {
            engine.skipped.increment();
        }
    }

    void offer(long word, @Nullable Object key, long value, boolean hasId, long idHash, long millis, int nanos) {
        record(word, key, value, (double) value, hasId, idHash, millis, nanos);
    }

    /** Records a checked event, whose value is a {@link Values} pair. */
    private void record(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            boolean hasId,
            long idHash,
            long millis,
            int nanos) {
        if (hasId == buffersIds && tryBuffer(word, value, idHash)) {
            return;
        }
        long time = millis == NOW ? now() : millis;
        if (!engine.values.tryReserve(1)) {
            // Expired buckets may still hold the room, and a late event needs none.
            engine.retention.expire();
            if (engine.retention.countIfLate(time, 1)) {
                return;
            }
            engine.values.reserve(1);
        }
        boolean held = false;
        try {
            held = apply(word, key, whole, value, hasId, idHash, time, nanos);
        } finally {
            engine.values.release(held ? 0 : 1);
        }
    }

    /** As {@link #record}, with room already reserved. False if the event was too late. */
    private boolean apply(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            boolean hasId,
            long idHash,
            long millis,
            int nanos) {
        long hash = events.countedHash(idHash, whole, value);
        Update update = events.update(hasId);
        StripePool shortcuts = otherShortcuts.pool();
        return (shortcuts != null && shortcuts.tryUpdate(word, key, update, whole, value, hash))
                || engine.update(word, key, update, 1, whole, value, hash, millis, nanos, null);
    }

    /** The time that picks an event's bucket. */
    long now() {
        return engine.options.buckets() == null ? 0 : engine.options.clock().millis();
    }

    private final class BufferOutlet implements WriteBuffer.Outlet {
        @Override
        public long tryUpdate(long[] words, double[] values, int from, int to) {
            Table table = engine.timeline.untimed;
            if (batches != null) {
                return batches.tryUpdate(table, words, values, from, to);
            }
            table.prefetch(words, from, to);
            return Batches.all(to - from);
        }

        @Override
        public void update(long word, double value, long id) {
            apply(word, null, Values.wholeOf(value), value, buffersIds, id, 0, 0);
        }
    }
}
