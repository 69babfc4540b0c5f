package dev.upsum;

import dev.upsum.internal.state.PlainAdd;
import dev.upsum.internal.state.Values;
import org.jspecify.annotations.Nullable;

/** The way of a number into an engine of summaries, for long keys, object keys and time series alike. Thread-safe. */
final class Intake<K> {
    /** The time of an event that brings none. */
    static final long NOW = Long.MIN_VALUE;

    final Engine<K, Summary> engine;
    final Events events;

    private final boolean plain;

    Intake(Statistics statistics, KeyShape<K> keyShape, Options options) {
        this.plain = statistics.layout.isPlain() && options.buckets() == null;
        this.engine = new Engine<>(statistics.algebra, keyShape, options, plain && !keyShape.hasObject());
        this.events = new Events(statistics, options);
    }

    void offer(long word, @Nullable Object key, long value) {
        if (!tryPlain(word, key, value, (double) value)) {
            record(word, key, value, (double) value, false, 0, NOW, 0);
        }
    }

    void offer(long word, @Nullable Object key, double value) {
        if (!Double.isFinite(value) || !tryPlain(word, key, Values.wholeOf(value), Values.normalized(value))) {
            offer(word, key, value, false, 0, NOW, 0);
        }
    }

    boolean tryPlain(long word, @Nullable Object key, long whole, double value) {
        return plain && engine.timeline.untimed.tryUpdate(word, key, PlainAdd.INSTANCE, whole, value);
    }

    void offer(long word, @Nullable Object key, double value, boolean hasId, long idHash, long millis, int nanos) {
        if (events.accepts(value)) {
            record(word, key, Values.wholeOf(value), Values.normalized(value), hasId, idHash, millis, nanos);
        } else {
            engine.skipped.increment();
        }
    }

    /** Records a checked event, whose value is a {@link Values} pair. */
    void record(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            boolean hasId,
            long idHash,
            long millis,
            int nanos) {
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
    boolean apply(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            boolean hasId,
            long idHash,
            long millis,
            int nanos) {
        long hash = events.countedHash(idHash, whole, value);
        return engine.update(word, key, events.update(hasId), 1, whole, value, hash, millis, nanos, null);
    }

    long now() {
        return engine.options.buckets() == null
                ? events.lastMillis()
                : engine.options.clock().millis();
    }
}
