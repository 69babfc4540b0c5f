package dev.upsum;

import dev.upsum.Timeline.Slice;
import dev.upsum.internal.table.Generation;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Shape;
import dev.upsum.internal.table.Shortcuts;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.Table.Outcome;
import dev.upsum.internal.table.Table.Target;
import dev.upsum.internal.table.Update;
import dev.upsum.internal.table.WriteBuffer;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What every aggregator does around its tables: it routes an event to one, applies the limits, and drains. Thread-safe.
 *
 * <p>A drain swaps in an empty {@link Timeline} and then closes the old one's tables. A writer that is still in an old
 * table either gets there before the drain, which then takes its event, or is told to start again. With {@code
 * retainDrained} the timeline stays, and a drain takes what is new from each row in place.
 *
 * <p>Locks are taken in the order {@link #draining}, {@link #admitting}, then the tables' own. An offer on a known key
 * takes neither, unless it finds buckets to expire.
 */
final class Engine<K, V> {
    /** Past the key limit, this many more buckets may open to give the overflow its times. */
    private static final int OVERFLOW_ONLY_BUCKETS = 10_000;

    final Algebra<V> algebra;
    final KeyShape<K> keyShape;
    final Options options;
    final ValueBudget values;
    final Retention<K, V> retention;
    final Shortcuts shortcuts = new Shortcuts();
    final LongAdder skipped = new LongAdder();

    /** Held to drain, to expire, and to change {@link #leased}. */
    final ReentrantLock draining = new ReentrantLock();

    volatile Timeline timeline;
    volatile boolean leased;

    /** The thread on which the lease is calling its source at this moment. */
    volatile @Nullable Thread leaseHolder;

    volatile boolean anyThreadMayDrain;

    /** With {@link WhenFull#REJECT}, held to add or take away keys, so that a batch can check for room beforehand. */
    private final ReentrantLock admitting = new ReentrantLock();

    private final LongAdder folded = new LongAdder();
    private final @Nullable WriteBuffer buffer;
    private final Shape shape;
    private final boolean narrow;
    private final boolean rejects;

    Engine(Algebra<V> algebra, KeyShape<K> keyShape, Options options, boolean narrow, @Nullable WriteBuffer buffer) {
        this.buffer = buffer;
        this.algebra = algebra;
        this.keyShape = keyShape;
        this.options = options;
        this.narrow = narrow;
        this.rejects = options.rejects();
        this.values = new ValueBudget(options.maxValues(), options.waysToMakeRoom() + ", ");
        this.shape = new Shape(
                algebra.format,
                keyShape.hasObject(),
                options.retainsDrained(),
                options.maxKeys(),
                options.tuning(),
                new ArrayKeyWarning());
        this.timeline = newTimeline(0);
        this.retention = new Retention<>(this);
    }

    @SuppressWarnings("unchecked") // Each aggregator's engine has the types of its snapshots.
    static <K, V> Engine<K, V> of(AnyAggregator<K, V> aggregator) {
        Object any = aggregator;
        if (any instanceof Aggregator<?> objects) {
            return (Engine<K, V>) objects.engine;
        } else if (any instanceof LongAggregator longs) {
            return (Engine<K, V>) longs.engine;
        } else if (any instanceof TimeSeriesAggregator<?> series) {
            return (Engine<K, V>) series.engine;
        }
        return (Engine<K, V>) ((CustomAggregator<?, ?, ?>) any).engine;
    }

    /**
     * Applies an update that stands for {@code events} events, for which the caller has reserved {@link #values}.
     * {@code millis} picks the bucket, if there are buckets. Returns false if they were too late, and were counted so.
     */
    boolean update(
            long word,
            @Nullable Object key,
            Update update,
            long events,
            long whole,
            double value,
            long id,
            long millis,
            int nanos,
            @Nullable Object argument) {
        Target target = rejects && !admitting.isHeldByCurrentThread() ? Target.KNOWN_KEY : Target.KEY;
        boolean admitted = false;
        try {
            while (true) {
                Table table = tableFor(millis, target);
                if (table == null && retention.countIfLate(millis, events)) {
                    return false;
                }
                Outcome outcome = table == null
                        ? Outcome.NO_ROW
                        : table.update(word, key, target, update, whole, value, id, millis, nanos, argument);
                if (outcome == Outcome.APPLIED) {
                    if (target == Target.OVERFLOW) {
                        folded.add(events);
                    }
                    return true;
                }
                if (outcome == Outcome.CLOSED || target == Target.OVERFLOW) {
                    target = target == Target.OVERFLOW ? Target.KEY : target;
                } else if (target == Target.KNOWN_KEY) {
                    makeRoom();
                    admitting.lock();
                    admitted = true;
                    target = Target.KEY;
                } else if (!makeRoom()) {
                    target = overflowOrThrow(word, key);
                }
            }
        } finally {
            if (admitted) {
                admitting.unlock();
            }
        }
    }

    /** Whether there is room for a key, once expired buckets have given theirs back. */
    private boolean makeRoom() {
        if (isFull() && !admitting.isHeldByCurrentThread()) {
            retention.expire();
        }
        return !isFull();
    }

    private Target overflowOrThrow(long word, @Nullable Object key) {
        if (rejects) {
            throw noRoom("the new key " + (key == null ? word : key));
        }
        return Target.OVERFLOW;
    }

    /** Null if the event is too late, or its bucket is missing and may not open for this target. */
    private @Nullable Table tableFor(long millis, Target target) {
        TimeBuckets buckets = options.buckets();
        if (buckets == null) {
            return timeline.untimed;
        }
        long horizon = retention.horizonForWriters();
        while (true) {
            Timeline current = timeline;
            Slice slice = current.find(millis, buckets);
            if (slice != null) {
                return slice.end() > horizon ? slice.table() : null;
            }
            TimeBuckets.Span span = buckets.spanOf(millis);
            if (span.end() <= horizon || target == Target.KNOWN_KEY) {
                return null;
            }
            if (target == Target.KEY && isFull()) {
                // The last of the room may have gone to this very key, in a bucket that has opened since.
                slice = current.find(millis, buckets);
                return slice == null ? null : slice.table();
            }
            if (target == Target.OVERFLOW && current.sliceCount() - OVERFLOW_ONLY_BUCKETS >= options.maxKeys()) {
                return current.untimed;
            }
            slice = current.open(span);
            if (slice != null) {
                return slice.table();
            }
        }
    }

    private boolean isFull() {
        return timeline.generation.keys() >= options.maxKeys();
    }

    IllegalStateException noRoom(String what) {
        return new IllegalStateException("maxKeys(" + options.maxKeys() + ") has no room for " + what + "; "
                + options.waysToMakeRoom() + ", raise the limit, or use WhenFull.FOLD");
    }

    /** Runs an action during which, if the aggregator rejects new keys when full, no other thread adds or takes one. */
    void withKeysHeld(Runnable action) {
        if (!rejects) {
            action.run();
            return;
        }
        admitting.lock();
        try {
            action.run();
        } finally {
            admitting.unlock();
        }
    }

    long room() {
        return options.maxKeys() - timeline.generation.keys();
    }

    /** The table that holds the bucket at this time, if there is one. */
    @Nullable
    Table existingTable(long millis) {
        TimeBuckets buckets = options.buckets();
        Slice slice = buckets == null ? null : timeline.find(millis, buckets);
        return buckets == null ? timeline.untimed : slice == null ? null : slice.table();
    }

    /** Runs a read with every returned offer in the tables, and none going round them. */
    private <T> T settled(Supplier<T> read) {
        if (buffer == null) {
            return read.get();
        }
        try {
            buffer.shut();
            return read.get();
        } finally {
            buffer.release();
        }
    }

    V read(K key, boolean withRetained) {
        long word = keyShape.word(key);
        return algebra.finish(settled(() -> {
            Table table = existingTable(keyShape.millis(key));
            Row state = table == null ? null : table.read(word, keyShape.object(key), withRetained);
            return state == null ? algebra.format.newRow() : state;
        }));
    }

    /** Takes a key from every bucket. */
    V remove(long word, @Nullable Object key) {
        retention.expire();
        Row removed = settled(() -> {
            Row all = algebra.format.newRow();
            withKeysHeld(() -> {
                for (Slice slice : timeline.all()) {
                    Row state = slice.table().remove(word, key);
                    if (state != null) {
                        algebra.format.absorb(all, state);
                    }
                }
            });
            return all;
        });
        values.release(removed.count());
        return algebra.finish(removed);
    }

    /** For the lease, which asks a wrapper what is undrained this way, it leaves out what was drained and retained. */
    Snapshot<K, V> snapshot() {
        retention.expire();
        boolean withRetained = !isCalledByLease();
        return settled(() -> harvest(
                        timeline, timeline.generation.keys(), (table, into) -> table.copyTo(into, withRetained)))
                .toSnapshot(options.bucketsLabel());
    }

    Snapshot<K, V> emptySnapshot() {
        return new Harvest<>(algebra, keyShape, 0).toSnapshot(options.bucketsLabel());
    }

    private boolean isCalledByLease() {
        return Thread.currentThread().equals(leaseHolder);
    }

    Snapshot<K, V> drain() {
        draining.lock();
        try {
            if (leased && !isCalledByLease() && !anyThreadMayDrain) {
                throw new IllegalStateException("a Flusher or another DrainLease drains this aggregator, and would"
                        + " miss what this drain took; call flush() or snapshot(), or close the flusher first");
            }
            retention.expire();
            Harvest<K, V> drained =
                    options.retainsDrained() ? settled(this::drainInPlace) : drainWhole(settled(this::swapTimeline));

            return drained.toSnapshot(options.bucketsLabel());
        } finally {
            draining.unlock();
        }
    }

    private Harvest<K, V> drainInPlace() {
        Harvest<K, V> drained = new Harvest<>(algebra, keyShape, timeline.generation.undrainedKeys());
        for (Slice slice : timeline.all()) {
            long before = drained.events();
            slice.table().drainTo(drained.of(slice));
            if (leased && drained.events() != before) {
                retention.awaitDelivery(slice);
            }
        }
        return drained;
    }

    private Timeline newTimeline(long expectedKeys) {
        Timeline next = new Timeline(new Generation(shape, shortcuts), expectedKeys, narrow);
        shortcuts.moveTo(next.generation);
        return next;
    }

    private Timeline swapTimeline() {
        Timeline old = timeline;
        Timeline next = newTimeline(options.buckets() == null ? old.generation.keys() : 0);
        withKeysHeld(() -> timeline = next);
        old.seal();
        return old;
    }

    private Harvest<K, V> drainWhole(Timeline old) {
        Harvest<K, V> drained = harvest(old, old.generation.keys(), (table, into) -> table.close(into, into));
        values.release(drained.events());
        return drained;
    }

    private Harvest<K, V> harvest(Timeline from, long expectedKeys, BiConsumer<Table, Table.Visitor> walk) {
        Harvest<K, V> harvest = new Harvest<>(algebra, keyShape, expectedKeys);
        from.all().forEach(slice -> walk.accept(slice.table(), harvest.of(slice)));
        return harvest;
    }

    void setLeased(boolean lease) {
        draining.lock();
        try {
            if (lease && leased) {
                throw new IllegalStateException("this aggregator already has a Flusher or another DrainLease, and two"
                        + " would each get part of its events; close the first, or write to both from one sink");
            }
            leased = lease;
            retention.delivered();
        } finally {
            draining.unlock();
        }
    }

    void delivered() {
        draining.lock();
        try {
            retention.delivered();
        } finally {
            draining.unlock();
        }
    }

    long size() {
        retention.expire();
        return settled(() -> timeline.generation.keys());
    }

    /** Leaves out keys that wait in the buffer, as a flusher polls this too often to shut it each time. */
    long undrainedKeys() {
        return timeline.generation.undrainedKeys();
    }

    AggregatorStats stats() {
        long keys = size();
        Timeline current = timeline;
        long hotKeys = current.generation.hotKeys();
        long bytes = current.generation.stripeBytes();
        for (Slice slice : current.all()) {
            bytes += slice.table().heapBytes();
        }
        return new AggregatorStats(keys, hotKeys, skipped.sum(), folded.sum(), retention.expiredEvents(), bytes);
    }
}
