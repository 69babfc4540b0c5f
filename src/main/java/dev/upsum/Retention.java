package dev.upsum;

import dev.upsum.Timeline.Slice;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Table;
import java.util.HashSet;
import java.util.Set;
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
    private final Discard discard = new Discard();

    // Under a lease, and changed only under the engine's draining lock.

    /** The buckets that have had events drained since the last delivery. */
    private final Set<Slice> awaitingDelivery = new HashSet<>();

    /** What is left of the buckets that start before this is undelivered, and is not looked at until a delivery. */
    private long looked = Long.MIN_VALUE;

    /** The end of the bucket that starts there. */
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

    /** Keeps a bucket that the lease's holder has drained from until the next {@link #delivered}. */
    void awaitDelivery(Slice slice) {
        if (buckets != null) {
            awaitingDelivery.add(slice);
        }
    }

    void delivered() {
        awaitingDelivery.clear();
        looked = Long.MIN_VALUE;
        nextLook = NO_HORIZON;
    }

    private boolean isDue(long horizon) {
        return engine.timeline.earliestEnd() <= horizon
                && (!engine.leased || (engine.options.retainsDrained() && horizon >= nextLook));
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
            Timeline timeline = engine.timeline;
            TimeBuckets.Span current = buckets.spanOf(horizon);
            for (Slice slice : timeline.startingIn(looked, current.start())) {
                if (!engine.leased) {
                    timeline.drop(slice, buckets);
                    slice.table().close(discard, discard);
                } else if (!awaitingDelivery.contains(slice)) {
                    // Row by row, as late events are still accepted and must stay under their keys.
                    slice.table().retireDrained(discard);
                    slice.table().closeIfEmpty(() -> timeline.drop(slice, buckets), discard);
                }
            }
            // Only now, so that a writer who finds no room meanwhile waits for it.
            timeline.noteEarliestEnd();
            if (engine.leased) {
                looked = current.start();
                nextLook = current.end();
            }
        } finally {
            engine.draining.unlock();
        }
    }

    private final class Discard implements Table.Visitor {
        @Override
        public void row(long word, @Nullable Object key, Row state) {
            overflow(state);
        }

        @Override
        public void overflow(Row state) {
            expired.add(state.count());
            engine.values.release(state.count());
        }
    }
}
