package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.DirectWriter;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EventWriter;
import dev.upsum.internal.engine.Handles;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.table.SpelledEvent;
import dev.upsum.internal.table.Table;
import org.jspecify.annotations.Nullable;

/**
 * The one way of an accepted event to its row, for every kind of key, statistic and limit: into the thread's own lane if it has
 * one, into a shared lane if the aggregator is busy, and otherwise the direct way. Thread-safe.
 */
final class Intake {
    /** In an event's detail, and above the bits that a statistic reads: its time is the clock's. */
    static final int IS_NOW = 1 << 30;

    final @Nullable Lane[] owned;

    private final Engine<?, ?> engine;
    private final RowStore store;
    private final DirectWriter writer;
    private final EventWriter events;
    private final boolean isTimed;

    private volatile @Nullable Lanes lanes;

    /** That of {@link #lanes}, one step nearer. */
    private @Nullable Lane[] chosen = Lanes.NONE_CHOSEN;

    Intake(Engine<?, ?> engine, EventWriter events) {
        this.engine = engine;
        this.store = engine.store;
        this.writer = engine.writer;
        this.events = events;
        this.isTimed = engine.options.buckets() != null;
        this.owned = Lanes.mayBeOwned(engine) ? new Lane[Lane.OWNED_SLOTS] : Lane.NO_OWNERS;
    }

    /**
     * The usual offer of an object key to a busy aggregator without time, if events are only values. False means that nothing
     * happened. It is kept short, so that the processor can start on the cache misses of the next offer.
     */
    boolean tryShare(long word, Object key, long whole, double value) {
        Lane lane = Lanes.chosenIn(chosen);
        return lane != null
                && (lane.tryBypass(null, word, key, whole, value)
                        || tryLog(lane, store.epoch(), store.untimed(), word, key, whole, value));
    }

    /** As the other, in a time series. */
    boolean tryShare(long word, Object key, long whole, double value, long millis, boolean isNow) {
        Lane lane = Lanes.chosenIn(chosen);
        if (lane == null) {
            return false;
        }
        int epoch = store.epoch();
        Table bucket = writer.tableFor(millis, isNow);
        return bucket != null
                && (lane.tryBypass(bucket, word, key, whole, value)
                        || tryLog(lane, epoch, bucket, word, key, whole, value));
    }

    /** As the other, for a long key. */
    boolean tryShare(long key, long whole, double value) {
        Lane lane = writer.isBusy() ? Lanes.chosenIn(chosen) : null;
        return lane != null && Lane.own(owned) == null && lane.tryShare(false, 0, key, whole, value);
    }

    /** The usual offer of a busy key's event that is spelled out. */
    boolean tryBypass(long word, Object key, SpelledEvent event, long millis, boolean isNow) {
        Lane lane = Lanes.chosenIn(chosen);
        if (lane == null) {
            return false;
        }
        Table bucket = isTimed ? writer.tableFor(millis, isNow) : null;
        return (bucket != null || !isTimed) && lane.tryBypass(bucket, word, key, event);
    }

    /** Tells a series' rates of an event that it now holds. */
    void noteIf(boolean held, long millis) {
        if (held && isTimed) {
            engine.coverage.noteEvent(millis);
        }
    }

    /** The table's own object for a hot key, or else the key. The lookups that follow then need not call {@code equals}. */
    Object ownKey(long word, Object key, long millis, boolean isNow) {
        Lane lane = Lanes.chosenIn(chosen);
        return lane == null ? key : lane.ownKey(isTimed ? writer.tableFor(millis, isNow) : null, word, key);
    }

    /** As {@link #record}, for an event that is spelled out and runs no user code. */
    boolean recordWords(long word, @Nullable Object key, SpelledEvent event, long millis, boolean isNow) {
        return record(word, key, 0, 0, 0, millis, isNow ? IS_NOW : 0, event);
    }

    private boolean tryLog(Lane lane, int epoch, Table table, long word, Object key, long whole, double value) {
        long handle = writer.isBusy() ? writer.handleOf(table, word, key) : Handles.NONE;
        return handle != Handles.NONE && lane.tryShare(true, epoch, handle, whole, value);
    }

    /**
     * Returns false if the event was too late, and was counted so. This is one method of over 325 bytes on purpose: HotSpot then never
     * inlines it, so the offers that call it when their lane is full stay small enough to be inlined themselves.
     */
    boolean record(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long id,
            long millis,
            int detail,
            @Nullable SpelledEvent spelled) {
        int eventDetail = detail & ~IS_NOW;
        Lane.Result result = Lane.Result.ENDED;
        while (result == Lane.Result.ENDED) {
            Lane own = key == null ? Lane.own(owned) : null;
            if (own != null) {
                if (own.tryAppend(word, whole, value, id, millis, eventDetail, spelled)) {
                    return true;
                }
                lanes().renew(own);
                continue;
            }
            if (!writer.isBusy()) {
                break;
            }
            int epoch = store.epoch();
            boolean lookedUp = key != null || !store.takesUnknownKeys();
            long handle = lookedUp ? writer.handleOf(writer.tableFor(millis, (detail & IS_NOW) != 0), word, key) : 0;
            if (handle == Handles.NONE) {
                break;
            }
            long name = key == null ? word : handle;
            Lanes all = lanes();
            Lane lane = all.shared();
            result = Lane.Result.IN_USE;
            for (int met = 0; result == Lane.Result.IN_USE; ) {
                result = all.claimsEagerly(lane)
                        ? Lane.Result.ENDED
                        : lane.tryShare(lookedUp, epoch, name, whole, value, id, millis, eventDetail, spelled);
                if (result == Lane.Result.TAKEN) {
                    return true;
                } else if (result == Lane.Result.IN_USE
                        && ++met <= 2 * engine.options.tuning().lanes()) {
                    lane = all.after(lane);
                } else if (result == Lane.Result.IN_USE) {
                    all.standBack();
                    result = Lane.Result.REFUSED;
                } else if (result == Lane.Result.FULL) {
                    try {
                        result = all.renewShared(lane);
                    } finally {
                        lane.renewing = false;
                    }
                } else if (result != Lane.Result.REFUSED) {
                    result = all.getPast(lane, result);
                }
            }
        }
        return writer.write(word, key, whole, value, id, millis, eventDetail, spelled);
    }

    /** As the other, for an event that a user's aggregate must see now, and which so goes straight into a sub-row or the row. */
    boolean record(long word, Object key, Object value, long millis, boolean isNow) {
        if (writer.isBusy()) {
            int epoch = store.epoch();
            long handle = writer.handleOf(writer.tableFor(millis, isNow), word, key);
            if (handle != Handles.NONE && lanes().tryAdd(epoch, handle, value)) {
                return true;
            }
        }
        return writer.write(word, key, 0, 0, 0, millis, 0, value);
    }

    private Lanes lanes() {
        Lanes known = lanes;
        if (known == null) {
            known = (Lanes) store.attach(() -> new Lanes(engine, events, owned));
            chosen = known.chosen;
            lanes = known;
        }
        return known;
    }
}
