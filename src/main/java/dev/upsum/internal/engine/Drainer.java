package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.RowCollector;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes an aggregator's events in one clean cut, and knows who may. Thread-safe.
 *
 * <p>The segments' own arrays become the snapshot. Beforehand, with writers still at work, it builds their successors, which
 * know the keys in use and have no events. The pause then only lists segments and swaps pointers. Until that swap nothing has
 * changed, and after it nothing can fail. With {@code retainDrained} the tables stay, and each hands over what is new in it.
 * A drain of closed buckets alone needs no successors: their tables leave the timeline.
 */
public final class Drainer {
    /** In place of the time by which buckets must end, or of a grace: open buckets go too. */
    public static final long ALL = Long.MAX_VALUE;

    /** An index this small is always worth keeping. */
    private static final int FEW_KEYS = 4096;

    /** Events by the clock go to the newest bucket, or just before its start to the one before. */
    private static final int BUCKETS_IN_USE = 2;

    private final RowStore store;
    private final Retention retention;
    private final ValueBudget values;
    private final Coverage coverage;
    private final Options options;
    private long keysOfLastDrain;

    private volatile long corrections;

    /** The thread on which the lease is calling its source at this moment. */
    private volatile @Nullable Thread leaseHolder;

    private volatile LeaseCall leaseCall = LeaseCall.CHANGE;

    /** How long past its end the lease's call leaves a bucket. */
    private volatile long leaseGrace = ALL;

    /** The grace that the lease last named. It says which buckets are closed when the lease drains the open ones too. */
    private volatile long usualGrace = ALL;

    Drainer(RowStore store, Retention retention, ValueBudget values, Coverage coverage, Options options) {
        this.coverage = coverage;
        this.options = options;
        this.store = store;
        this.retention = retention;
        this.values = values;
    }

    public synchronized void setLeased(boolean lease) {
        if (lease && retention.isLeased()) {
            throw new IllegalStateException("this aggregator already has a Flusher or another DrainLease, and two"
                    + " would each get part of its events; close the first, or write to both from one sink");
        }
        ChangeLog log = store.log;
        if (log != null) {
            log.setLeased(lease);
            retention.keepUndelivered();
        }
        retention.setLeased(lease);
        usualGrace = ALL;
    }

    public void setLeaseHolder(@Nullable Thread thread, LeaseCall call, long grace) {
        leaseGrace = grace;
        usualGrace = grace == ALL ? usualGrace : grace;
        leaseHolder = thread;
        leaseCall = call;
    }

    /** False while the lease asks a wrapper what is undrained, whatever reads the wrapper makes of that. */
    boolean readsSeeRetained() {
        return leaseCall != LeaseCall.READ_UNDRAINED || !isCalledByLease();
    }

    private boolean isCalledByLease() {
        return Thread.currentThread().equals(leaseHolder);
    }

    /** Says that all drains so far are safely stored. */
    public synchronized void delivered() {
        ChangeLog log = store.log;
        if (log != null) {
            log.delivered();
        }
        retention.delivered();
    }

    public boolean keepsDrains() {
        return store.log != null || store.settings.retains();
    }

    long corrections() {
        return corrections;
    }

    /** Nothing is closed while the clock has no time. */
    private long closedAfter(long grace) {
        return Math.max(-Boundaries.MAX_MILLIS, coverage.nowOr(-Boundaries.MAX_MILLIS) - grace);
    }

    /** About how many keys a drain with this grace would take. It visits only the buckets that would stay. */
    public long undrainedKeys(long grace) {
        store.buffer().settle(false);
        if (grace == ALL) {
            return store.undrainedKeys();
        }
        usualGrace = grace;
        return undrainedKeysEndingBy(closedAfter(grace));
    }

    private long undrainedKeysEndingBy(long time) {
        long keys = store.undrainedKeys();
        for (Table table : store.timeline().newestFirst()) {
            if (table.end <= time) {
                break;
            }
            keys -= table.drainableKeys();
        }
        return Math.max(0, keys);
    }

    void requireRightTo(String call, String remedy) {
        if (retention.isLeased() && !isCalledByLease() && leaseCall != LeaseCall.CHANGE_ON_ANY_THREAD) {
            throw new IllegalStateException("a Flusher or another DrainLease drains this aggregator, and would"
                    + " miss what this " + call + " took; " + remedy + ", or close the flusher first");
        }
    }

    /** {@code wrap} runs before the cut, and must not read the rows. */
    @SuppressWarnings("unchecked") // The journal's batches have the aggregator's keys.
    synchronized <K, S> S drain(KeyType<K> keyType, long endingBy, Function<SnapshotRows<K>, S> wrap) {
        requireRightTo("drain", "call flush() or snapshot()");
        ChangeLog log = store.log;
        SnapshotRows<?> waiting = log != null && retention.isLeased() ? log.takeWaiting() : null;
        if (waiting != null) {
            return wrap.apply((SnapshotRows<K>) waiting);
        }
        retention.expire();
        long grace = leaseGrace;
        long end = grace == ALL ? endingBy : Math.min(endingBy, options.clock().millis() - grace);
        long closed = end != ALL ? end : usualGrace != ALL ? closedAfter(usualGrace) : Long.MIN_VALUE;
        Coverage.Marks after = coverage.afterDrain(end, closed);
        S taken = take(keyType, end, after, wrap, log);
        coverage.accept(after);
        if (log != null && !retention.isLeased()) {
            // With no lease, nobody else will say so.
            retention.delivered();
        }
        return taken;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The caller holds the monitor.
    <K, S> S take(
            KeyType<K> keyType,
            long endingBy,
            Coverage.@Nullable Marks after,
            Function<SnapshotRows<K>, S> wrap,
            @Nullable ChangeLog log) {
        store.withGate(store.buffer()::cool);
        store.buffer().settle(false);
        long keys = undrainedKeysEndingBy(endingBy);
        // A burst, such as the one fill of a batch job, is not taken for keys in use.
        boolean keepsKeys = keys <= FEW_KEYS || keys / 4 <= keysOfLastDrain;
        keysOfLastDrain = keys;
        RowCollector taken = new RowCollector(store.settings.format());
        List<S> result = new ArrayList<>(1);
        SnapshotRows<K> rows = taken.toRows(keyType);
        Coverage.Undo undo = coverage.undoOf(rows);
        long[] late = {0};
        Consumer<List<Table>> collect = tables -> {
            late[0] = collect(tables, taken);
            result.add(wrap.apply(rows));
        };
        Runnable swap = store.settings.retains()
                ? handOver(keepsKeys, endingBy, collect)
                : endingBy == ALL ? replacement(keepsKeys, collect) : removal(endingBy, collect);
        Runnable cut = () -> {
            store.pause(swap);
            taken.pack();
        };
        if (log == null) {
            cut.run();
        } else {
            log.drain(rows, retention.isLeased(), endingBy, after, cut);
        }
        corrections += late[0];
        if (rows.hasEvents()) {
            coverage.noteTaken(undo);
        }
        if (values.isBounded() && !store.settings.retains()) {
            values.release(taken.exactValues());
        }
        return result.get(0);
    }

    /** Prepares the step of the pause, which it returns. */
    private Runnable replacement(boolean keepsKeys, Consumer<List<Table>> collect) {
        Timeline next = successor(keepsKeys);
        return () -> {
            collect.accept(store.timeline().all());
            store.replaceTimeline(next);
        };
    }

    /** As {@link #replacement}, where open buckets stay. */
    private Runnable removal(long endingBy, Consumer<List<Table>> collect) {
        return () -> {
            List<Table> closed = store.timeline().endingBy(endingBy);
            collect.accept(closed);
            store.takeOut(closed);
        };
    }

    private Timeline successor(boolean keepsKeys) {
        Timeline old = store.timeline();
        try {
            if (keepsKeys) {
                Timeline next = new Timeline(store.settings, old.untimed.keysInUse());
                old.newestFirst().stream()
                        .filter(table -> !table.isEmpty())
                        .limit(BUCKETS_IN_USE)
                        .forEach(table -> next.add(table.keysInUse()));
                return next;
            }
        } catch (OutOfMemoryError | RuntimeException noRoomOrFromAKey) {
            // The keys can be learnt again, and it is a drain that will free the memory.
        }
        return store.emptyTimeline();
    }

    /** As {@link #replacement}, where rows outlive drains. */
    private Runnable handOver(boolean keepsKeys, long endingBy, Consumer<List<Table>> collect) {
        if (keepsKeys) {
            store.timeline().endingBy(endingBy).forEach(this::prepareHandOver);
        }
        return () -> {
            List<Table> closed = store.timeline().endingBy(endingBy);
            List<Table> tables = new ArrayList<>();
            List<Segment> changed = new ArrayList<>();
            forEachSegment(closed, (table, shard, segment) -> {
                if (segment.hasRoomForUndrained()) {
                    segment.prepareHandOver(false);
                    changed.add(segment);
                }
                if (segment.drainableCount() > 0) {
                    tables.add(table);
                }
            });
            collect.accept(closed);
            long drain = retention.nextDrain();
            for (int i = 0; i < tables.size(); i++) {
                tables.get(i).lastDrain = drain;
            }
            for (int i = 0; i < changed.size(); i++) {
                changed.get(i).handOverUndrained();
            }
        };
    }

    private void prepareHandOver(Table table) {
        for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
            Segment segment = table.segment(shard);
            if (segment != null && segment.drainableCount() > 0) {
                store.settings.shards()[shard].hold(() -> segment.prepareHandOver(true));
            }
        }
    }

    /** Returns how many of the events are corrections. */
    private long collect(List<Table> tables, RowCollector taken) {
        long[] late = {0};
        forEachSegment(tables, (table, shard, segment) -> {
            taken.add(
                    table.start,
                    segment.drainable(),
                    segment.drainableCount(),
                    shard == store.settings.overflowShard());
            late[0] += table.start != Table.UNTIMED && table.end <= coverage.closedBy()
                    ? segment.drainable().events()
                    : 0;
        });
        return late[0];
    }

    private interface SegmentAction {
        void accept(Table table, int shard, Segment segment);
    }

    private static void forEachSegment(List<Table> tables, SegmentAction action) {
        for (Table table : tables) {
            for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
                action.accept(table, shard, Objects.requireNonNull(table.segment(shard)));
            }
        }
    }
}
