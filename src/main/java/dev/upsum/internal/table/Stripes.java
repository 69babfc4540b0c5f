package dev.upsum.internal.table;

import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Crushes hot rows into stripes, and folds them back. Thread-safe.
 *
 * <p>A striped row holds no events, only a pointer to its stripe in a {@link StripePool}. Writers lock one sub-row.
 * Whoever reads or folds the stripe locks the row and then all of its sub-rows, and so sees one instant of it.
 *
 * <p>Pools never move. When the newest is too full for its shortcuts to work, a larger one is added, and the keys of
 * the older ones are folded back, to be striped again if they stay hot.
 */
final class Stripes {
    private static final int FIRST_POOL_SIZE = 16;
    private static final int POOL_GROWTH = 8;
    private static final int POOL_SHIFT = 17;
    private static final int MOST_SUB_ROWS = 131_072;
    /** Sub-rows with sketches take kilobytes each. */
    private static final int MOST_SUB_ROWS_WITH_SKETCHES = 16_384;

    private static final long COOLING_NANOS = 1_000_000_000;
    private static final long HOT_NANOS_PER_EVENT = 5_000_000;

    private final Shape shape;
    private final Shortcuts shortcuts;
    private final RowFormat format;
    private final int laneCount;
    private final int largestPool;
    private final Heat heat = new Heat();
    private final ReentrantLock growing = new ReentrantLock();

    private volatile StripeLedger[] ledgers = {};
    private volatile long lastCooled = System.nanoTime();

    Stripes(Shape shape, Shortcuts shortcuts) {
        this.shortcuts = shortcuts;
        this.shape = shape;
        this.format = shape.format();
        this.laneCount = shape.tuning().lanes();
        this.largestPool = (format.refCount == 0 ? MOST_SUB_ROWS : MOST_SUB_ROWS_WITH_SKETCHES) / laneCount;
    }

    StripePool pool(long pointer) {
        return ledger(pointer).pool;
    }

    static int stripe(long pointer) {
        return (int) Control.count(pointer) & ((1 << POOL_SHIFT) - 1);
    }

    private StripeLedger ledger(long pointer) {
        return ledgers[(int) Control.count(pointer) >> POOL_SHIFT];
    }

    private static long pointer(int pool, int stripe) {
        return Control.plusEvents(Control.USED | Control.STRIPED, (long) pool << POOL_SHIFT | stripe);
    }

    /** Called after a sampled update of an unstriped row, which the caller no longer holds. */
    void stripeIfHot(Segment segment, int slot) {
        if (!format.mayStripe() || shape.retainsAtOnce()) {
            return;
        }
        try {
            long hash = segment.hashAt(slot);
            boolean contended = shape.tuning().eager() || heat.isContended(hash, (long) segment.used << segment.depth);
            // A row that takes nearly every event gains from the shortcut alone, but is not worth a larger pool.
            if (contended || (format.refCount == 0 && heat.isDominant(hash))) {
                coolIfDue();
                addPoolIfNeeded(contended);
                stripe(segment, slot);
            }
        } catch (OutOfMemoryError noRoomForStripes) {
            // The event is in, so its offer must not fail. The key is only slower without a stripe.
        }
    }

    private void addPoolIfNeeded(boolean mayGrow) {
        StripeLedger[] before = ledgers;
        StripeLedger last = before.length == 0 ? null : before[before.length - 1];
        if ((last != null && !(mayGrow && last.isFull() && last.pool.size < largestPool)) || !growing.tryLock()) {
            return;
        }
        try {
            if (ledgers.length > before.length) {
                return;
            }
            int size = last == null ? FIRST_POOL_SIZE : Math.min(POOL_GROWTH * last.pool.size, largestPool);
            StripePool pool = new StripePool(shape, size);
            StripeLedger[] more = Arrays.copyOf(before, before.length + 1);
            more[before.length] = new StripeLedger(pool, size == largestPool ? size * 3 / 4 : size / 4);
            ledgers = more;
            shortcuts.publish(this, pool);
        } finally {
            growing.unlock();
        }
        coolAll();
    }

    private void stripe(Segment segment, int slot) {
        StripeLedger[] current = ledgers;
        if (current.length == 0 || current[current.length - 1].isFull() || !segment.lock(slot)) {
            return;
        }
        try {
            long control = segment.control(slot);
            if (!Control.has(control, Control.STRIPED) && Control.count(control) > 0) {
                moveToStripe(segment, slot, current[current.length - 1], current.length - 1);
            }
        } finally {
            segment.unlock(slot);
        }
    }

    private void moveToStripe(Segment segment, int slot, StripeLedger ledger, int poolNumber) {
        StripePool pool = ledger.pool;
        Row state = segment.peek(slot);
        boolean shortcut = segment.hasShortcuts;
        int stripe = ledger.allocate(pool.home(shortcut ? segment.wordAt(slot) : segment.hashAt(slot)), segment, slot);
        if (stripe == StripeLedger.FULL) {
            return;
        }
        ledger.countThen[stripe] = state.count();
        ledger.nanosThen[stripe] = System.nanoTime();
        int ownRow = pool.ownRow(stripe);
        for (int lane = 0; lane < laneCount; lane++) {
            int row = pool.row(stripe, lane);
            pool.assign(row, shortcut ? segment.wordAt(slot) : pool.wordThatMisses(stripe), segment.keyAt(slot));
            if (row == ownRow) {
                pool.put(row, state);
            }
            pool.unlock(row);
        }
        segment.clear(slot);
        Control.publish(segment.words, segment.at(slot), pointer(poolNumber, stripe) | Control.LOCKED);
    }

    /** A copy of all events of a stripe whose row is locked. */
    Row copy(long pointer) {
        lockLanes(pointer);
        try {
            return copyLanes(pointer);
        } finally {
            unlockLanes(pointer);
        }
    }

    /** Takes all events of a stripe whose row is locked, and frees it. The row must not point at it afterwards. */
    Row take(long pointer) {
        Row all = format.newRow();
        StripePool pool = pool(pointer);
        lockLanes(pointer);
        try {
            for (int lane = 0; lane < laneCount; lane++) {
                format.absorb(all, pool.peek(pool.row(stripe(pointer), lane)));
            }
            return all;
        } finally {
            releaseLanes(pointer);
        }
    }

    /** The heap behind the references of a stripe whose row is locked. */
    long referencedBytes(long pointer) {
        long bytes = 0;
        StripePool pool = pool(pointer);
        lockLanes(pointer);
        try {
            for (int lane = 0; lane < laneCount; lane++) {
                bytes += format.heapBytes(pool.refs, pool.ref(pool.row(stripe(pointer), lane)));
            }
            return bytes;
        } finally {
            unlockLanes(pointer);
        }
    }

    /** Follows a locked row into the segment that replaces its own. */
    void moved(long pointer, Segment segment, int slot) {
        ledger(pointer).setOwner(stripe(pointer), segment, slot);
    }

    /** Folds back the stripes that have had few events lately. The caller holds no row. */
    void coolIfDue() {
        if (shape.tuning().eager() || System.nanoTime() - lastCooled >= COOLING_NANOS) {
            coolAll();
        }
    }

    private void coolAll() {
        lastCooled = System.nanoTime();
        StripeLedger[] current = ledgers;
        for (int i = 0; i < current.length; i++) {
            int poolNumber = i;
            boolean outgrown = i < current.length - 1 || shape.tuning().eager();
            current[i].forEachOwner(
                    (stripe, segment, slot) -> cool(segment, slot, pointer(poolNumber, stripe), outgrown));
        }
    }

    private void cool(Segment segment, int slot, long pointer, boolean evenIfHot) {
        // A row that is busy, or no longer points here, is left for next time.
        if (!Control.tryLock(segment.words, segment.at(slot), pointer)) {
            return;
        }
        try {
            if (evenIfHot || hasCooled(pointer)) {
                foldBack(segment, slot, pointer);
            }
        } finally {
            segment.unlock(slot);
        }
    }

    private boolean hasCooled(long pointer) {
        StripeLedger ledger = ledger(pointer);
        int stripe = stripe(pointer);
        long now = System.nanoTime();
        long count = 0;
        for (int lane = 0; lane < laneCount; lane++) {
            count += Control.count(ledger.pool.control(ledger.pool.row(stripe, lane)));
        }
        boolean cooled = count - ledger.countThen[stripe] < (now - ledger.nanosThen[stripe]) / HOT_NANOS_PER_EVENT;
        ledger.countThen[stripe] = count;
        ledger.nanosThen[stripe] = now;
        return cooled;
    }

    private void foldBack(Segment segment, int slot, long pointer) {
        lockLanes(pointer);
        Row all;
        try {
            all = copyLanes(pointer);
        } catch (Throwable fromTheUsersCombine) {
            // The key stays striped, and its own readers meet the failure.
            all = null;
        }
        if (all == null || (segment.narrow && Control.form(all.words[0]) != 0)) {
            unlockLanes(pointer);
        } else {
            releaseLanes(pointer);
            segment.put(slot, all);
        }
    }

    private Row copyLanes(long pointer) {
        Row all = format.newRow();
        StripePool pool = pool(pointer);
        for (int lane = 0; lane < laneCount; lane++) {
            format.merge(all, pool.peek(pool.row(stripe(pointer), lane)));
        }
        return all;
    }

    private void lockLanes(long pointer) {
        StripePool pool = pool(pointer);
        for (int lane = 0; lane < laneCount; lane++) {
            pool.lock(pool.row(stripe(pointer), lane));
        }
    }

    private void unlockLanes(long pointer) {
        StripePool pool = pool(pointer);
        for (int lane = 0; lane < laneCount; lane++) {
            pool.unlock(pool.row(stripe(pointer), lane));
        }
    }

    private void releaseLanes(long pointer) {
        StripePool pool = pool(pointer);
        for (int lane = 0; lane < laneCount; lane++) {
            pool.release(pool.row(stripe(pointer), lane), stripe(pointer));
        }
        ledger(pointer).setOwner(stripe(pointer), null, 0);
    }

    long heapBytes() {
        return Arrays.stream(ledgers).mapToLong(StripeLedger::heapBytes).sum();
    }

    int inUse() {
        return Arrays.stream(ledgers).mapToInt(StripeLedger::inUse).sum();
    }
}
