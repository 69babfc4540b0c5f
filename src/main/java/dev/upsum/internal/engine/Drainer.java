package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.RowCollector;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes an aggregator's events in one clean cut, and knows who may. Thread-safe.
 *
 * <p>The segments' own arrays become the snapshot. Beforehand, with writers still at work, it builds their successors, which
 * know the keys in use and have no events. The pause then only lists segments and swaps pointers. Until that swap nothing has
 * changed, and after it nothing can fail. With {@code retainDrained} the tables stay, and each hands over what is new in it.
 */
public final class Drainer {
    /** An index this small is always worth keeping. */
    private static final int FEW_KEYS = 4096;

    /** Events by the clock go to the newest bucket, or just before its start to the one before. */
    private static final int BUCKETS_IN_USE = 2;

    private final RowStore store;
    private final Retention retention;
    private final ValueBudget values;
    private long keysOfLastDrain;

    /** The thread on which the lease is calling its source at this moment. */
    private volatile @Nullable Thread leaseHolder;

    private volatile boolean anyThreadMayDrain;

    Drainer(RowStore store, Retention retention, ValueBudget values) {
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
    }

    public void setLeaseHolder(@Nullable Thread thread, boolean anyThread) {
        leaseHolder = thread;
        anyThreadMayDrain = anyThread;
    }

    boolean isCalledByLease() {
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

    /** {@code wrap} runs before the cut, and must not read the rows. */
    @SuppressWarnings("unchecked") // The journal's batches have the aggregator's keys.
    synchronized <K, S> S drain(KeyType<K> keyType, Function<SnapshotRows<K>, S> wrap) {
        if (retention.isLeased() && !isCalledByLease() && !anyThreadMayDrain) {
            throw new IllegalStateException("a Flusher or another DrainLease drains this aggregator, and would"
                    + " miss what this drain took; call flush() or snapshot(), or close the flusher first");
        }
        ChangeLog log = store.log;
        SnapshotRows<?> waiting = log != null && retention.isLeased() ? log.takeWaiting() : null;
        if (waiting != null) {
            return wrap.apply((SnapshotRows<K>) waiting);
        }
        retention.expire();
        S taken = take(keyType, wrap, log);
        if (log != null && !retention.isLeased()) {
            // With no lease, nobody else will say so.
            retention.delivered();
        }
        return taken;
    }

    <K, S> S take(KeyType<K> keyType, Function<SnapshotRows<K>, S> wrap, @Nullable ChangeLog log) {
        store.withGate(store.buffer()::cool);
        store.buffer().settle(false);
        long keys = store.undrainedKeys();
        // A burst, such as the one fill of a batch job, is not taken for keys in use.
        boolean keepsKeys = keys <= FEW_KEYS || keys / 4 <= keysOfLastDrain;
        keysOfLastDrain = keys;
        RowCollector taken = new RowCollector(store.settings.format());
        List<S> result = new ArrayList<>(1);
        SnapshotRows<K> rows = taken.toRows(keyType);
        Runnable wrapping = () -> result.add(wrap.apply(rows));
        Runnable swap = store.settings.retains()
                ? handOver(keepsKeys, taken, wrapping)
                : replacement(keepsKeys, taken, wrapping);
        Runnable cut = () -> {
            store.pause(swap);
            taken.pack();
        };
        if (log == null) {
            cut.run();
        } else {
            log.drain(rows, retention.isLeased(), cut);
        }
        if (values.isBounded() && !store.settings.retains()) {
            values.release(taken.exactValues());
        }
        return result.get(0);
    }

    /** Prepares the step of the pause, which it returns. */
    private Runnable replacement(boolean keepsKeys, RowCollector taken, Runnable wrap) {
        Timeline next = successor(keepsKeys);
        return () -> {
            collect(taken);
            wrap.run();
            store.replaceTimeline(next);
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
    private Runnable handOver(boolean keepsKeys, RowCollector taken, Runnable wrap) {
        if (keepsKeys) {
            store.timeline().all().forEach(this::prepareHandOver);
        }
        return () -> {
            collect(taken);
            List<Table> tables = new ArrayList<>();
            List<Segment> changed = new ArrayList<>();
            forEachSegment((table, shard, segment) -> {
                if (segment.hasRoomForUndrained()) {
                    segment.prepareHandOver(false);
                    changed.add(segment);
                }
                if (segment.drainableCount() > 0) {
                    tables.add(table);
                }
            });
            wrap.run();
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

    private void collect(RowCollector taken) {
        forEachSegment((table, shard, segment) -> taken.add(
                table.start, segment.drainable(), segment.drainableCount(), shard == store.settings.overflowShard()));
    }

    private interface SegmentAction {
        void accept(Table table, int shard, Segment segment);
    }

    private void forEachSegment(SegmentAction action) {
        for (Table table : store.timeline().all()) {
            for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
                action.accept(table, shard, Objects.requireNonNull(table.segment(shard)));
            }
        }
    }
}
