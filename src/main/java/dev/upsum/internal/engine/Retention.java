package dev.upsum.internal.engine;

import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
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

    /** While there is a lease, and for good once a journal has had one. */
    private volatile boolean keepsUndelivered;

    private boolean keepsForGood;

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

    public boolean isLeased() {
        return leased;
    }

    void setLeased(boolean lease) {
        synchronized (store.gate) {
            leased = lease;
            keepsUndelivered = lease || keepsForGood;
            delivered();
        }
    }

    void keepUndelivered() {
        synchronized (store.gate) {
            keepsForGood = true;
            keepsUndelivered = true;
        }
    }

    /** In a pause. */
    long nextDrain() {
        return ++drains;
    }

    void delivered() {
        synchronized (store.gate) {
            ChangeLog log = store.log;
            deliveredDrains = log != null && log.hasUndelivered() ? deliveredDrains : drains;
            looked = Long.MIN_VALUE;
            nextLook = NO_HORIZON;
        }
    }

    /** A bucket that ends at or before this has expired. */
    private long horizon() {
        return buckets == null ? NO_HORIZON : options.clock().millis() - options.retainMillis();
    }

    long horizonUnlessLeased() {
        return keepsUndelivered ? NO_HORIZON : horizon();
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
        return keepsUndelivered ? NO_HORIZON : horizon;
    }

    /** An event before this time is too late now. */
    long lateBefore() {
        long horizon = horizonUnlessLeased();
        return buckets == null || horizon == NO_HORIZON
                ? Long.MIN_VALUE
                : buckets.spanOf(horizon).start();
    }

    /** The start of the oldest bucket that has not expired at this time. */
    long keptSince(long now) {
        return buckets == null
                ? Long.MIN_VALUE
                : buckets.spanOf(now - options.retainMillis()).start();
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
                && (!keepsUndelivered || (options.retainsDrained() && horizon >= nextLook));
    }

    private void expireNow(long horizon, Boundaries boundaries) {
        ChangeLog log = store.log;
        Runnable expiry = () -> store.withGate(() -> {
            if (isDue(horizon)) {
                store.pause(() -> expireBefore(boundaries.spanOf(horizon), log));
            }
        });
        if (log == null) {
            expiry.run();
        } else {
            log.unlessWriting(expiry);
        }
    }

    private void expireBefore(Span current, @Nullable ChangeLog log) {
        Timeline timeline = store.timeline();
        List<Table> due = new ArrayList<>(timeline.startingIn(looked, current.start()));
        due.removeIf(table -> keepsUndelivered && table.lastDrain > deliveredDrains);
        if (log != null && !due.isEmpty()) {
            long[] starts = due.stream().mapToLong(table -> table.start).toArray();
            if (!log.tryNoteExpiry(starts, keepsUndelivered)) {
                return;
            }
        }
        for (Table table : due) {
            expire(table, keepsUndelivered, expired);
        }
        timeline.tidy();
        if (keepsUndelivered) {
            looked = current.start();
            nextLook = current.end();
        }
    }

    /** In a pause. Under a lease, late events are still accepted, and their rows stay until those too are delivered. */
    void expire(Table table, boolean keepsUndrained, AtomicLong events) {
        for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
            events.addAndGet(expire(table, shard, keepsUndrained));
        }
        if (table.isEmpty()) {
            store.timeline().drop(table);
        }
    }

    private long expire(Table table, int shard, boolean keepsUndrained) {
        Segment old = Objects.requireNonNull(table.segment(shard));
        Segment kept = keepsUndrained && old.drainableCount() > 0 ? table.subset(shard, old::hasUndrained) : null;
        long events = old.events() - (kept == null ? 0 : kept.events());
        long exactValues = values.isBounded() ? old.exactValues() - (kept == null ? 0 : kept.exactValues()) : 0;
        table.replace(shard, kept);
        if (shard != store.settings.overflowShard()) {
            store.forget(old.live() - (kept == null ? 0 : kept.live()));
            store.forgetUndrained(options.retainsDrained() && kept == null ? old.drainableCount() : 0);
        }
        values.release(exactValues);
        return events;
    }
}
