package dev.upsum;

import dev.upsum.Timeline.Slice;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Table;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Expires buckets by the clock, on the threads of readers and writers, and counts what goes. While the aggregator is
 * leased to a flusher, no event goes before a drain has taken it, however late it came. Thread-safe.
 */
final class Retention<K, V> {
    private static final long NO_HORIZON = Long.MIN_VALUE;

    private final Engine<K, V> engine;
    private final @Nullable TimeBuckets buckets;
    private final LongAdder expired = new LongAdder();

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

    /** The horizon for an event now. Clears what lies behind it, unless that would mean waiting for a drain. */
    long horizonForWriters() {
        if (buckets == null || engine.leased) {
            return NO_HORIZON;
        }
        long horizon = horizon();
        if (engine.timeline.earliestEnd() <= horizon && engine.draining.tryLock()) {
            expireAndUnlock(horizon, buckets);
        }
        return horizon;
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

    void expire() {
        long horizon = horizon();
        if (buckets != null && engine.timeline.earliestEnd() <= horizon) {
            engine.draining.lock();
            expireAndUnlock(horizon, buckets);
        }
    }

    private void expireAndUnlock(long horizon, TimeBuckets buckets) {
        try {
            if (engine.leased && !engine.options.retainsDrained()) {
                return;
            }
            Timeline timeline = engine.timeline;
            for (Slice slice : timeline.startingIn(Long.MIN_VALUE, horizon)) {
                if (slice.end() <= horizon && !(engine.leased && slice.table().hasUndrainedEvents())) {
                    timeline.drop(slice, buckets);
                    close(slice);
                }
            }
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
