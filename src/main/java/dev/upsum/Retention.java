package dev.upsum;

import dev.upsum.Timeline.Slice;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Table;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Expires buckets by the clock, on the threads of readers and writers, and counts what goes. While the aggregator is
 * leased to a flusher, no event goes before it has been delivered, however late it came. Thread-safe.
 */
final class Retention<K, V> {
    private static final long NO_HORIZON = Long.MIN_VALUE;

    private final Engine<K, V> engine;
    private final @Nullable TimeBuckets buckets;
    private final LongAdder expired = new LongAdder();

    // Under a lease. Written under the engine's draining lock.
    private volatile boolean awaitingDelivery;
    /** Buckets that are overdue but undelivered are not looked at again before this horizon, or the next delivery. */
    private volatile long nextLook = NO_HORIZON;

    Retention(Engine<K, V> engine) {
        TimeBuckets all = engine.options.buckets();
        this.engine = engine;
        this.buckets = all == null || all.retainMillis == TimeBuckets.FOREVER ? null : all;
    }

    long expiredEvents() {
        return expired.sum();
    }

    /** A bucket that ends at or before this has expired. */
    private long horizon() {
        return buckets == null ? NO_HORIZON : engine.options.clock().millis() - buckets.retainMillis;
    }

    void setAwaitingDelivery(boolean awaiting) {
        awaitingDelivery = awaiting;
        nextLook = NO_HORIZON;
    }

    private boolean isDue(long horizon) {
        return engine.timeline.earliestEnd() <= horizon
                && (!engine.leased || (engine.options.retainsDrained() && !awaitingDelivery && horizon >= nextLook));
    }

    /** The horizon for an event now. Clears what lies behind it, unless that would mean waiting for a drain. */
    long horizonForWriters() {
        if (buckets == null) {
            return NO_HORIZON;
        }
        long horizon = horizon();
        if (isDue(horizon) && engine.draining.tryLock()) {
            expireAndUnlock(horizon, buckets);
        }
        return engine.leased ? NO_HORIZON : horizon;
    }

    boolean isLate(long millis) {
        return buckets != null && !engine.leased && buckets.spanOf(millis).end() <= horizon();
    }

    boolean countIfLate(long millis, long events) {
        boolean late = isLate(millis);
        if (late) {
            expired.add(events);
        }
        return late;
    }

    /** Returns once nothing is due, even if another thread is doing the work. */
    void expire() {
        long horizon = horizon();
        if (buckets != null && isDue(horizon)) {
            engine.draining.lock();
            expireAndUnlock(horizon, buckets);
        }
    }

    private void expireAndUnlock(long horizon, TimeBuckets buckets) {
        try {
            if (!isDue(horizon)) {
                return;
            }
            nextLook = buckets.spanOf(horizon).end();
            Timeline timeline = engine.timeline;
            for (Slice slice : timeline.startingIn(Long.MIN_VALUE, horizon)) {
                if (slice.end() <= horizon && !(engine.leased && slice.table().hasUndrainedEvents())) {
                    timeline.drop(slice, buckets);
                    close(slice);
                }
            }
            timeline.noteEarliestEnd();
        } finally {
            engine.draining.unlock();
        }
    }

    private void close(Slice slice) {
        Table.Visitor discard = new Table.Visitor() {
            @Override
            public void row(long word, @Nullable Object key, Row state) {
                overflow(state);
            }

            @Override
            public void overflow(Row state) {
                expired.add(state.count());
                engine.values.release(state.count());
            }
        };
        if (!engine.leased) {
            slice.table().close(discard, discard);
            return;
        }
        // Writers may have got in since the check. Their events go back, to wait for the flusher.
        Harvest<K, V> stragglers = new Harvest<>(engine.algebra, engine.keyShape, 0);
        slice.table().close(stragglers.of(slice), discard);
        new Merger<>(engine, stragglers.toSnapshot(null)).putBack();
    }
}
