package dev.upsum.internal.table;

import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A concurrent open-addressing table from keys to mergeable states: the one mechanism under every aggregator.
 *
 * <p><b>Keys.</b> A key is a word, or an object with {@link #wordOf its hash code} as the word. No value is reserved.
 *
 * <p><b>Rows.</b> A row's state changes only under the lock bit of its {@link Control} word, so a reader that holds the
 * lock sees each event wholly or not at all. A row moves through these states:
 *
 * <pre>
 *   unused --insert--&gt; live &lt;--hot, cool--&gt; striped
 *                       |  ^                   |
 *                       v  | same key again    |
 *                      retired &lt;---------------+
 * </pre>
 *
 * <p><b>Retiring.</b> Growth, removal, draining and expiry all lock a row, take its state, and mark it retired in the
 * store that unlocks it. An event either got the lock first and travels with the state, or finds the mark and starts
 * again from the directory. There is no third way, which is why none is lost or counted twice.
 *
 * <p><b>Closing.</b> A drain puts a new table in this one's place and then {@link #close closes} it. Inserts check for
 * that under their segment's lock, which the drain takes too, so no row appears behind its back.
 *
 * <p><b>Lock order.</b> Segments, by ascending hash, then row, then sub-row. An update runs with only its row locked.
 *
 * <p><b>Not promised.</b> A walk is not one instant across keys. Nothing is lock-free: a thread that is descheduled
 * inside a row delays that row's writers, and a rebuild of its segment.
 */
public final class Table extends Directory {
    /** Which row an update goes to. */
    public enum Target {
        /** The key's, which is made if there is room. */
        KEY,
        /** The key's, if it has one. */
        KNOWN_KEY,
        /** The one row that has no key. */
        OVERFLOW
    }

    /** What became of an update. Only {@code APPLIED} changed anything. */
    public enum Outcome {
        APPLIED,
        NO_ROW,
        /** Try the table that took this one's place. */
        CLOSED
    }

    /** Receives detached states. The overflow row comes last, to {@link #overflow}. */
    public interface Visitor {
        void row(long word, @Nullable Object key, Row state);

        void overflow(Row state);
    }

    private static final int TRY_AGAIN = -1;
    private static final int REFUSED = -2;
    private static final int FEWEST_REMOVED_TO_SHRINK = 16;

    private final Generation generation;
    private final LockedRows locked;
    private final Segment overflow;
    private volatile boolean closed;

    /**
     * Makes an empty table, which allocates for {@code expectedKeys} only as they arrive. A {@code narrow} one leaves
     * out the last word of its rows until they need it. Only one table of a generation may have shortcuts.
     */
    public Table(Generation generation, long expectedKeys, boolean narrow, boolean hasShortcuts) {
        // A seed of its own, or keys that arrive in another table's order would pile up in one cluster.
        super(generation, generation.shape.tuning().eager() ? 0 : randomSeed(), expectedKeys, narrow, hasShortcuts);
        this.generation = generation;
        this.locked = generation.lockedRows;
        this.overflow = Segment.single(shape, seed);
    }

    private static long randomSeed() {
        return ThreadLocalRandom.current().nextLong();
    }

    public static long wordOf(Object key) {
        return key.hashCode() & 0xFFFFFFFFL;
    }

    /** Updates a known key whose row is free. False means that nothing happened, and {@link #update} must do it. */
    public boolean tryUpdate(long word, @Nullable Object key, QuickUpdate update, long whole, double value) {
        long hash = Segment.hash(word, seed);
        Segment segment = segmentFor(hash);
        return segment.tryUpdate(segment.home(hash), word, key, update, whole, value, stripes);
    }

    /** Applies an update under the row's lock. If it throws, a row that was made for it is taken away again. */
    public Outcome update(
            long word,
            @Nullable Object key,
            Target target,
            Update update,
            long whole,
            double value,
            long id,
            long millis,
            int nanos,
            @Nullable Object argument) {
        long hash = Segment.hash(word, seed);
        boolean keyed = target != Target.OVERFLOW;
        for (int attempt = 0; ; attempt++) {
            Segment segment = keyed ? segmentFor(hash) : overflow;
            int slot = keyed ? segment.find(hash, word, key) : 0;
            long control = slot == Segment.ABSENT ? Control.RETIRED : segment.control(slot);
            boolean fresh = Control.has(control, Control.RETIRED);
            StripePool pool = Control.has(control, Control.STRIPED) ? stripes.pool(control) : null;
            Rows rows = pool == null ? segment : pool;
            int row = pool == null ? slot : pool.ownRow(Stripes.stripe(control));
            if (fresh) {
                if (closed) {
                    return Outcome.CLOSED;
                }
                if (key != null) {
                    shape.onNewKey().accept(key);
                }
                row = claim(segment, hash, word, key, target);
                if (row == REFUSED) {
                    return Outcome.NO_ROW;
                }
                if (row == TRY_AGAIN) {
                    continue;
                }
            } else if (!tryEnter(segment, slot, control, pool, row)) {
                Backoff.pause(attempt);
                continue;
            }

            boolean applied = false;
            try {
                if (locked.retainsAtOnce) {
                    Row all = locked.retainedOrNew(segment, row);
                    update.apply(all.words, 0, all.refs, 0, whole, value, id, millis, nanos, argument);
                }
                if (!segment.narrow || update.fitsNarrow(rows.words, rows.at(row), whole, value, argument)) {
                    update.apply(
                            rows.words,
                            rows.at(row),
                            rows.refs,
                            rows.ref(row),
                            whole,
                            value,
                            id,
                            millis,
                            nanos,
                            argument);
                    applied = true;
                }
            } finally {
                if (fresh && !applied) {
                    generation.removeKeys(1);
                    locked.takeRetained(segment, row);
                    rows.retire(row);
                } else {
                    rows.unlock(row);
                }
            }
            if (!applied) {
                if (closed) {
                    return Outcome.CLOSED;
                }
                widen(hash);
                continue;
            }
            if (pool == null) {
                if (shape.retains() && keyed && Control.count(control) == 0) {
                    generation.undrained.increment();
                }
                if (shape.tuning().eager() || Heat.isSampled(Control.plusEvents(control, 1))) {
                    stripes.stripeIfHot(segment, row);
                }
            }
            return Outcome.APPLIED;
        }
    }

    private static boolean tryEnter(Segment segment, int slot, long control, @Nullable StripePool pool, int row) {
        if (Control.has(control, Control.LOCKED)) {
            return false;
        }
        return pool == null
                ? Control.tryLock(segment.words, segment.at(slot), control)
                : pool.tryEnter(row, segment, slot, control);
    }

    /** Makes a blank, locked row for a key that seemed to have none. */
    private int claim(Segment segment, long hash, long word, @Nullable Object key, Target target) {
        segment.lock.lock();
        try {
            if (segment.replaced || closed) {
                return TRY_AGAIN;
            }
            int slot = segment.find(hash, word, key);
            if (slot != Segment.ABSENT && !Control.has(segment.control(slot), Control.RETIRED)) {
                return TRY_AGAIN;
            }
            if (target == Target.KNOWN_KEY) {
                return REFUSED;
            }
            if (slot == Segment.ABSENT && !segment.hasRoom()) {
                rebuild(segment, hash, segment.narrow);
                return TRY_AGAIN;
            }
            if (!generation.tryAddKey()) {
                return REFUSED;
            }
            if (slot == Segment.ABSENT) {
                return insert(segment, hash, word, key);
            }
            segment.removed = Math.max(0, segment.removed - 1);
            segment.clear(slot);
            return slot;
        } finally {
            segment.lock.unlock();
        }
    }

    private int insert(Segment segment, long hash, long word, @Nullable Object key) {
        try {
            return segment.insert(hash, word, key);
        } catch (RuntimeException | Error fromTheKey) {
            generation.removeKeys(1);
            throw fromTheKey;
        }
    }

    private void widen(long hash) {
        Segment segment = lockSegmentFor(hash);
        try {
            if (segment.narrow && !closed) {
                rebuild(segment, hash, false);
            }
        } finally {
            segment.lock.unlock();
        }
    }

    /** A copy of the key's state, with or without what was drained and retained; null if it has no row. */
    public @Nullable Row read(long word, @Nullable Object key, boolean withRetained) {
        long hash = Segment.hash(word, seed);
        Segment segment = segmentFor(hash);
        int slot = segment.find(hash, word, key);
        if (slot != Segment.ABSENT && segment.lock(slot)) {
            return locked.copyAndUnlock(segment, slot, withRetained);
        }
        // The row may be on its way to another segment, whose lock is held until it is there.
        segment = lockSegmentFor(hash);
        try {
            slot = segment.find(hash, word, key);
            boolean found = slot != Segment.ABSENT && segment.lock(slot);
            return found ? locked.copyAndUnlock(segment, slot, withRetained) : null;
        } finally {
            segment.lock.unlock();
        }
    }

    /** Runs the comparisons that an update of this key would. Takes no lock, so it may miss a row that is moving. */
    public boolean probe(long word, Object key) {
        long hash = Segment.hash(word, seed);
        return segmentFor(hash).find(hash, word, key) != Segment.ABSENT;
    }

    public boolean contains(long word, @Nullable Object key) {
        long hash = Segment.hash(word, seed);
        Segment segment = lockSegmentFor(hash);
        try {
            int slot = segment.find(hash, word, key);
            return slot != Segment.ABSENT && !Control.has(segment.control(slot), Control.RETIRED);
        } finally {
            segment.lock.unlock();
        }
    }

    public @Nullable Row readOverflow() {
        return overflow.lock(0) ? locked.copyAndUnlock(overflow, 0, true) : null;
    }

    /** Takes the key's state, retained part and all; null if it has no row. */
    public @Nullable Row remove(long word, @Nullable Object key) {
        long hash = Segment.hash(word, seed);
        Segment segment = lockSegmentFor(hash);
        try {
            int slot = segment.find(hash, word, key);
            if (slot == Segment.ABSENT || !segment.lock(slot)) {
                return null;
            }
            Row retained = locked.takeRetained(segment, slot);
            Row undrained = locked.takeAndRetire(segment, slot);
            generation.removeKeys(1);
            generation.countDrained(undrained);
            if (++segment.removed > Math.max(FEWEST_REMOVED_TO_SHRINK, segment.used / 2) && !closed) {
                rebuild(segment, hash, segment.narrow);
            }
            return locked.joined(retained, undrained);
        } finally {
            segment.lock.unlock();
        }
    }

    /** Visits a copy of each row, with or without what was drained and retained. */
    public void copyTo(Visitor visitor, boolean withRetained) {
        walk().copyTo(visitor, withRetained);
    }

    /** Takes what is new from each row, which retains it and stays. Only for a shape that retains. */
    public void drainTo(Visitor visitor) {
        walk().drainTo(visitor);
    }

    /** Retires every row, and refuses all later updates. Call it once, after writers can find a successor. */
    public void close(Visitor undrained, Visitor retained) {
        closed = true;
        walk().retireAll(undrained, retained);
    }

    public boolean isClosed() {
        return closed;
    }

    /**
     * Retires each row that has nothing undrained, and visits what it retained. The others stay where they are, so no
     * event is out of sight for a moment. Only for a shape that retains.
     */
    public void retireDrained(Visitor retained) {
        walk().retireDrained(retained);
    }

    /**
     * Closes the table if it has no key and no undrained overflow, and visits the overflow that it retained.
     *
     * @param hide runs just before, while no writer can get in, and makes them look for a successor
     */
    public void closeIfEmpty(Runnable hide, Visitor retained) {
        walk().retireOverflowIfAlone(
                        () -> {
                            hide.run();
                            closed = true;
                        },
                        retained);
    }

    /** An estimate that leaves out the keys themselves. It visits every row that has references. */
    public long heapBytes() {
        return walk().heapBytes();
    }

    private Walk walk() {
        return new Walk(this, overflow, generation);
    }
}
