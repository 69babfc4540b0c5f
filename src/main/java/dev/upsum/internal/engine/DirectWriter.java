package dev.upsum.internal.engine;

import dev.upsum.internal.table.Backoff;
import dev.upsum.internal.table.ContentionSampler;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.RowFormat.Order;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Shard;
import dev.upsum.internal.table.SpelledEvent;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The direct way to a row: take its shard, find it or make it, change it. Threads that are not busy take it for every event, and
 * so do merges and the first event of an object key. Every refusal for want of room comes from here. Thread-safe.
 */
public final class DirectWriter {
    /** Past the key limit, this many more buckets may open to give the overflow its times. */
    private static final int OVERFLOW_ONLY_BUCKETS = 10_000;

    /** After lanes have been given up for their reads, none is opened for this long. Not every kind of read shows in a shard. */
    private static final long CALM_NANOS = 200_000_000;

    /** Which row an event goes to. */
    private enum Target {
        KEY,
        /** The key's, with the gate held. */
        ADMITTED_KEY,
        OVERFLOW,
        /** The overflow, for states that have already lost their keys. */
        POOLED,
        /** The overflow of a snapshot, which has no time, and was counted as folded where it came from. */
        MERGED_OVERFLOW
    }

    /** What became of an attempt. Only {@code APPLIED} changed anything. */
    private enum Outcome {
        APPLIED,
        LATE,
        RETRY,
        FULL,
        NEEDS_GATE,
        NEEDS_SPREAD,
        NEEDS_WARNING
    }

    private final RowStore store;
    private final TableSettings settings;
    private final KeyBudget keys;
    private final Retention retention;
    private final Options options;
    private final EventWriter events;
    private final @Nullable ContentionSampler sampler;
    private final boolean brief;
    private final ArrayKeyWarning warning = new ArrayKeyWarning();
    private final LanePermit permit = new LanePermit();

    /** Whether offers should look for a lane. */
    private volatile boolean busy;

    private volatile long calmedAt = System.nanoTime() - CALM_NANOS;

    DirectWriter(RowStore store, Retention retention, Options options, EventWriter events) {
        this.store = store;
        this.settings = store.settings;
        this.keys = store.keys;
        this.retention = retention;
        this.options = options;
        this.events = events;
        RowFormat format = settings.format();
        // A retained state must refuse a value to its offer's face, and a sub-row cannot know whether it would.
        boolean lanes = format.order() != Order.STRICT && !(format.runsUserCode() && settings.retains());
        boolean adaptive = options.tuning().route() == Tuning.Route.ADAPTIVE;
        this.brief = format.isBrief() && !settings.retains();
        // A lone lane has no sub-rows for a sketch, so it would only lengthen an object key's way to its row.
        boolean needsTwoWriters =
                format.runsUserCode() || (brief && settings.objectKeys() && format.order() == Order.SPLITTABLE);
        this.sampler = lanes && adaptive ? new ContentionSampler(2048, needsTwoWriters) : null;
        this.busy = lanes && options.tuning().isEager();
    }

    public boolean isBusy() {
        return busy;
    }

    /** Sends offers the direct way until they have been busy again. */
    public void calmDown(boolean becauseOfReads) {
        if (becauseOfReads) {
            calmedAt = System.nanoTime();
        }
        busy = options.tuning().isEager();
    }

    /**
     * The table that an event belongs in, or null if it must come the direct way. It takes no lock, unless buckets are due to expire.
     *
     * @param isNow whether {@code millis} is the clock's time
     */
    public @Nullable Table tableFor(long millis, boolean isNow) {
        Boundaries buckets = options.buckets();
        if (buckets == null) {
            return store.untimed();
        }
        long horizon = isNow ? retention.horizonForWriters(millis) : retention.horizonForWriters();
        Table table = store.timeline().find(millis, buckets);
        return table == null || table.end <= horizon ? null : table;
    }

    /** The handle of the row that an event belongs in, or {@link Handles#NONE} if it must come the direct way. It takes no lock. */
    public long handleOf(@Nullable Table table, long word, @Nullable Object key) {
        if (table == null) {
            return Handles.NONE;
        }
        long handle = store.handleOf(table, word, key);
        return handle != Handles.NONE || key == null ? handle : overflowOf(table, word, key);
    }

    private long overflowOf(Table table, long word, Object key) {
        Segment overflow = table.segment(settings.overflowShard());
        // The key is looked up again, since it may have had the last of the room a moment ago.
        boolean folds = overflow != null
                && overflow.isLive(0)
                && keys.foldsNewKeys()
                && store.handleOf(table, word, key) == Handles.NONE;
        return folds ? Handles.of(table, settings.overflowShard(), 0) : Handles.NONE;
    }

    /**
     * Adds an event, or an {@code object} that is the user's value or a {@link SpelledEvent}, or merges a {@link Row} given in its
     * place. {@code millis} picks the bucket, if there are buckets. Returns false if it was too late, and was counted so.
     */
    public boolean write(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long id,
            long millis,
            int detail,
            @Nullable Object object) {
        Outcome outcome = attempt(Target.KEY, word, key, whole, value, id, millis, detail, object);
        return outcome == Outcome.APPLIED || persist(outcome, word, key, whole, value, id, millis, detail, object);
    }

    private boolean persist(
            Outcome first,
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long id,
            long millis,
            int detail,
            @Nullable Object object) {
        Outcome outcome = first;
        while (outcome != Outcome.APPLIED && outcome != Outcome.LATE) {
            Target target = Target.KEY;
            if (outcome == Outcome.NEEDS_SPREAD) {
                spread(millis);
            } else if (outcome == Outcome.NEEDS_WARNING) {
                warning.give(Objects.requireNonNull(key));
            } else if (outcome == Outcome.NEEDS_GATE) {
                Outcome[] admitted = {Outcome.RETRY};
                store.withGate(() -> store.admitting(() -> admitted[0] =
                        attempt(Target.ADMITTED_KEY, word, key, whole, value, id, millis, detail, object)));
                outcome = admitted[0];
                continue;
            } else if (outcome == Outcome.FULL && !makeRoom()) {
                if (options.rejects()) {
                    throw noRoom("the new key " + (key == null ? word : key));
                }
                target = Target.OVERFLOW;
            }
            outcome = attempt(target, word, key, whole, value, id, millis, detail, object);
        }
        if (outcome == Outcome.LATE) {
            retention.countExpired(object instanceof Row state ? state.count() : 1);
        }
        return outcome == Outcome.APPLIED;
    }

    /** Merges a state into the overflow of a bucket, or at {@link Table#UNTIMED} into that of none. Returns as {@link #write}. */
    boolean mergeOverflow(long millis, Row state) {
        Target target = millis == Table.UNTIMED ? Target.MERGED_OVERFLOW : Target.POOLED;
        Outcome outcome = state.count() == 0 ? Outcome.APPLIED : Outcome.RETRY;
        while (outcome == Outcome.RETRY) {
            outcome = attempt(target, 0, null, 0, 0, 0, millis, 0, state);
        }
        if (outcome == Outcome.LATE) {
            retention.countExpired(state.count());
        }
        return outcome == Outcome.APPLIED;
    }

    private Outcome attempt(
            Target target,
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long id,
            long millis,
            int detail,
            @Nullable Object object) {
        Table table = store.untimed();
        Boundaries buckets = options.buckets();
        if (buckets != null && target != Target.MERGED_OVERFLOW) {
            long horizon =
                    target == Target.ADMITTED_KEY ? retention.horizonUnlessLeased() : retention.horizonForWriters();
            table = store.timeline().find(millis, buckets);
            if ((table == null ? buckets.spanOf(millis).end() : table.end) <= horizon) {
                return Outcome.LATE;
            }
            if (target == Target.OVERFLOW && settings.format().hasLimit()) {
                table = store.untimed();
            }
            table = table == null ? open(millis, buckets, target) : table;
            if (table == null) {
                return Outcome.FULL;
            }
        }
        boolean keyed = target == Target.KEY || target == Target.ADMITTED_KEY;
        long hash = settings.hash(word);
        int number = keyed ? table.shardOf(hash) : settings.overflowShard();
        Shard shard = settings.shards()[number];
        shard.prefetch();
        // The key is looked up with no lock, so that neither a cache miss nor the user's equals holds anybody up.
        Segment seen = keyed ? table.segment(number) : null;
        int found = seen == null ? Segment.ABSENT : seen.find(hash, word, key);
        if (brief
                && !(object instanceof Row)
                && seen != null
                && tryBriefly(table, shard, seen, found, whole, value, object)) {
            return Outcome.APPLIED;
        }
        shard.arrive();
        synchronized (shard) {
            shard.enter();
            int before = shard.take();
            try {
                if (!table.isStill(hash, number)) {
                    return Outcome.RETRY;
                }
                long[] event = object instanceof SpelledEvent spelled ? spelled.words : shard.event(events.words());
                boolean merges = object instanceof Row;
                if (object == null) {
                    events.write(event, 0, whole, value, id, millis, detail);
                }
                if (!merges) {
                    noteWrite(shard);
                }
                if (!keyed) {
                    return fold(table, target, event, object);
                }
                Segment segment = table.segment(number);
                int row = segment == null
                        ? Segment.ABSENT
                        : found != Segment.ABSENT && segment.equals(seen) ? found : segment.find(hash, word, key);
                if (segment == null || !segment.isLive(row)) {
                    return admit(table, number, row, target, word, key, event, object);
                }
                if (object instanceof SpelledEvent && segment.tryAdd(row, event, SpelledEvent.FROM)) {
                    return Outcome.APPLIED;
                }
                if (object == null || merges || object instanceof SpelledEvent) {
                    checkHeadroom(target, object);
                }
                RowStore.apply(segment, row, event, startOf(object), object);
                return Outcome.APPLIED;
            } finally {
                shard.taken = before;
            }
        }
    }

    private static int startOf(@Nullable Object object) {
        return object instanceof SpelledEvent ? SpelledEvent.FROM : 0;
    }

    /** The usual event for a live row. The row is fetched first, so the shard is held for a few stores only. */
    private boolean tryBriefly(
            Table table, Shard shard, Segment segment, int row, long whole, double value, @Nullable Object object) {
        if (row == Segment.ABSENT || !shard.tryTake(segment.touch(row))) {
            return false;
        }
        boolean added = false;
        try {
            noteWrite(shard);
            added = table.holds(segment)
                    && (object instanceof SpelledEvent spelled
                            ? segment.tryAdd(row, spelled.words, SpelledEvent.FROM)
                            : segment.tryAdd(row, whole, Double.doubleToRawLongBits(value)));
            shard.release();
        } catch (Throwable noStackOrHeap) {
            shard.taken = Shard.FREE;
            // If only the release has failed, the event counts and the call must return.
            if (!added) {
                throw noStackOrHeap;
            }
        }
        return added;
    }

    private void noteWrite(Shard shard) {
        if (sampler != null && sampler.noteWrite(shard) && !busy) {
            askForLanes();
        }
    }

    private void askForLanes() {
        long now = System.nanoTime();
        if (now - calmedAt >= CALM_NANOS && permit.isGranted(this, now)) {
            busy = true;
        }
    }

    /** A merge has checked once for all its keys, but not for the longer way through the gate. */
    private static void checkHeadroom(Target target, @Nullable Object object) {
        if (!(object instanceof Row) || target != Target.KEY) {
            Headroom.forEvent();
        }
    }

    private Outcome fold(Table table, Target target, long[] event, @Nullable Object object) {
        if (target == Target.OVERFLOW && !keys.isFull()) {
            return Outcome.RETRY;
        }
        Headroom.forEvent();
        store.fold(table, event, startOf(object), object);
        if (target == Target.OVERFLOW) {
            store.countFolded(object instanceof Row state ? state.count() : 1);
        }
        return Outcome.APPLIED;
    }

    private Outcome admit(
            Table table,
            int shard,
            int row,
            Target target,
            long word,
            @Nullable Object key,
            long[] event,
            @Nullable Object object) {
        if (keys.isFull()) {
            return Outcome.FULL;
        }
        if (target == Target.KEY && (options.rejects() || keys.isContested())) {
            return Outcome.NEEDS_GATE;
        }
        Segment segment = table.segmentOrNew(shard);
        if (row == Segment.ABSENT && key != null) {
            if (warning.isDue(key)) {
                return Outcome.NEEDS_WARNING;
            }
            if (table.isNarrow() && segment.size() >= options.tuning().narrowRows()) {
                return Outcome.NEEDS_SPREAD;
            }
        }
        checkHeadroom(target, object);
        return store.admit(segment, row, settings.hash(word), word, key, event, startOf(object), object)
                ? Outcome.APPLIED
                : Outcome.FULL;
    }

    /** Null if there is no room for a key, and so no call for a bucket. */
    private @Nullable Table open(long millis, Boundaries buckets, Target target) {
        Span span = buckets.spanOf(millis);
        return settings.shards()[settings.overflowShard()].holding(() -> {
            Timeline timeline = store.timeline();
            boolean folds = target == Target.OVERFLOW || target == Target.POOLED;
            if (!folds && keys.isFull()) {
                // The last of the room may have gone to this very key, in a bucket that has opened since.
                return timeline.find(millis, buckets);
            }
            if (folds && mayLackBuckets(1)) {
                return timeline.untimed;
            }
            Headroom.forBatch();
            return timeline.open(span);
        });
    }

    /** Whether so many more buckets would pass the limit on those that hold only an overflow. */
    boolean mayLackBuckets(int more) {
        return (long) store.timeline().bucketCount() + more - OVERFLOW_ONLY_BUCKETS > options.maxKeys();
    }

    private void spread(long millis) {
        // Many writers may ask at once, and only the first needs a pause.
        store.withGate(() -> {
            Table table = store.timeline().find(millis, Objects.requireNonNull(options.buckets()));
            if (table != null && table.isNarrow()) {
                store.pause(table::spread);
            }
        });
    }

    /** Whether there is room for a key, once expired buckets have given theirs back. */
    private boolean makeRoom() {
        retention.expire();
        for (int attempt = 0; keys.isFull() && keys.isInDoubt(); attempt++) {
            Backoff.pause(attempt);
        }
        return !keys.isFull();
    }

    IllegalStateException noRoom(String what) {
        return new IllegalStateException("maxKeys(" + options.maxKeys() + ") has no room for " + what + "; "
                + options.waysToMakeRoom() + ", raise the limit, or use WhenFull.FOLD");
    }
}
