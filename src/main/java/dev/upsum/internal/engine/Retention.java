package dev.upsum.internal.engine;

import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Expires buckets by the clock, on the threads of readers and writers, and counts what goes. While the aggregator is
 * leased to a flusher, no event goes before it has been delivered, however late it came. Thread-safe.
 */
public final class Retention {
    private static final long NO_HORIZON = Long.MIN_VALUE;

    private final RowStore store;
    private final ValueBudget values;
    private final Options options;

    /** Null if nothing expires. */
    private final @Nullable Boundaries buckets;

    private final AtomicLong expired = new AtomicLong();

    // The rest changes only under the gate.
    private volatile boolean leased;

    /** Drains are numbered. A table's events are delivered once its {@link Table#lastDrain} is. */
    private long drains;

    private long deliveredDrains;

    /** What is left of the buckets that start before this is undelivered, and is not looked at until a delivery. */
    private long looked = Long.MIN_VALUE;

    /** The end of the bucket that starts there. */
    private volatile long nextLook = NO_HORIZON;

    Retention(RowStore store, ValueBudget values, Options options) {
        this.store = store;
        this.values = values;
        this.options = options;
        this.buckets = options.retainMillis() == Options.UNLIMITED ? null : options.buckets();
    }

    long expiredEvents() {
        return expired.get();
    }

    public void countExpired(long events) {
        expired.addAndGet(events);
    }

    boolean isLeased() {
        return leased;
    }

    void setLeased(boolean lease) {
        synchronized (store.gate) {
            leased = lease;
            delivered();
        }
    }

    /** In a pause. */
    long nextDrain() {
        return ++drains;
    }

    void delivered() {
        synchronized (store.gate) {
            deliveredDrains = drains;
            looked = Long.MIN_VALUE;
            nextLook = NO_HORIZON;
        }
    }

    /** A bucket that ends at or before this has expired. */
    private long horizon() {
        return buckets == null ? NO_HORIZON : options.clock().millis() - options.retainMillis();
    }

    long horizonUnlessLeased() {
        return leased ? NO_HORIZON : horizon();
    }

    /** The horizon for an event now, once what lies behind it has gone. */
    long horizonForWriters() {
        return buckets == null ? NO_HORIZON : horizonForWriters(options.clock().millis());
    }

    long horizonForWriters(long now) {
        if (buckets == null) {
            return NO_HORIZON;
        }
        long horizon = now - options.retainMillis();
        expire(horizon);
        return leased ? NO_HORIZON : horizon;
    }

    /** An event before this time is too late now. */
    long lateBefore() {
        long horizon = horizonUnlessLeased();
        return buckets == null || horizon == NO_HORIZON
                ? Long.MIN_VALUE
                : buckets.spanOf(horizon).start();
    }

    /** Returns once nothing is due, even if another thread is doing the work. */
    public void expire() {
        expire(horizon());
    }

    private void expire(long horizon) {
        if (buckets != null && isDue(horizon)) {
            expireNow(horizon, buckets);
        }
    }

    private boolean isDue(long horizon) {
        return store.timeline().earliestEnd() <= horizon
                && (!leased || (options.retainsDrained() && horizon >= nextLook));
    }

    private void expireNow(long horizon, Boundaries boundaries) {
        store.withGate(() -> {
            if (isDue(horizon)) {
                store.pause(() -> expireBefore(boundaries.spanOf(horizon)));
            }
        });
    }

    private void expireBefore(Span current) {
        Timeline timeline = store.timeline();
        for (Table table : timeline.startingIn(looked, current.start())) {
            if (!leased || table.lastDrain <= deliveredDrains) {
                for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
                    expire(table, shard);
                }
                if (table.isEmpty()) {
                    timeline.drop(table);
                }
            }
        }
        timeline.tidy();
        if (leased) {
            looked = current.start();
            nextLook = current.end();
        }
    }

    /** Under a lease, late events are still accepted, and their rows stay until those too are delivered. */
    private void expire(Table table, int shard) {
        Segment old = Objects.requireNonNull(table.segment(shard));
        Segment kept = leased && old.drainableCount() > 0 ? table.subset(shard, old::hasUndrained) : null;
        long events = old.events() - (kept == null ? 0 : kept.events());
        long exactValues = values.isBounded() ? old.exactValues() - (kept == null ? 0 : kept.exactValues()) : 0;
        table.replace(shard, kept);
        if (shard != store.settings.overflowShard()) {
            store.forget(old.live() - (kept == null ? 0 : kept.live()));
            store.forgetUndrained(options.retainsDrained() && kept == null ? old.drainableCount() : 0);
        }
        expired.addAndGet(events);
        values.release(exactValues);
    }
}
