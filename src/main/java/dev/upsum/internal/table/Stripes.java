package dev.upsum.internal.table;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The sub-rows of hot keys. A stripe has one sub-row in each lane, and a lane's sub-rows lie together in pages, so a
 * thread's hot keys stay dense in its own cache and need no padding each.
 *
 * <p>A striped row holds no events, only the number of its stripe. A writer locks its sub-row and then checks that the
 * row is unlocked and still points there. Whoever folds a stripe locks the row and then each sub-row. So either the
 * writer sees the row locked and backs off, or the folder waits for the writer and gets its event.
 */
final class Stripes {
    private static final int PAGE_ROWS = 32;
    private static final int PADDING_WORDS = 16;
    private static final int SUB_ROW_BUDGET = 32_768;
    /** Sub-rows with sketches take kilobytes each. */
    private static final int SKETCH_SUB_ROW_BUDGET = 8_192;

    private static final long COOLING_NANOS = 1_000_000_000;
    private static final long HOT_NANOS_PER_EVENT = 2_000_000;

    private final RowFormat format;
    private final Tuning tuning;
    private final int laneCount;
    private final int budget;
    private final Heat heat = new Heat();
    private final Lanes lanes;

    /** Only ever grows. Page p of lane l is at p * laneCount + l. */
    private volatile Rows[] pages = {};

    private volatile long lastCooled = System.nanoTime();

    /** Guards what follows. Nothing else is locked while it is held. */
    private final ReentrantLock lock = new ReentrantLock();

    private final BitSet taken = new BitSet(0);
    private final List<@Nullable Owner> owners = new ArrayList<>();

    /** The row that points at a stripe, and the stripe's count at a time. */
    private record Owner(int stripe, Segment segment, int slot, long count, long nanoTime) {}

    Stripes(Shape shape) {
        format = shape.format();
        tuning = shape.tuning();
        laneCount = tuning.lanes();
        lanes = new Lanes(laneCount);
        budget = (format.refCount == 0 ? SUB_ROW_BUDGET : SKETCH_SUB_ROW_BUDGET) / laneCount;
    }

    /** The calling thread's page for the stripe that {@code pointer} names. */
    Rows page(long pointer) {
        return page(Control.stripe(pointer), lanes.current());
    }

    static int row(long pointer) {
        return Control.stripe(pointer) & (PAGE_ROWS - 1);
    }

    private Rows page(int stripe, int lane) {
        return pages[(stripe >>> Integer.numberOfTrailingZeros(PAGE_ROWS)) * laneCount + lane];
    }

    /** Locks a sub-row for writing, and returns its control word from before; or zero, if the caller must try again. */
    long tryEnter(long[] subWords, int subAt, long[] words, int at, long pointer) {
        long control = Control.read(subWords, subAt) & ~Control.LOCKED;
        if (!Control.tryLock(subWords, subAt, control)) {
            lanes.change();
            return 0;
        }
        if (Control.read(words, at) != pointer) {
            Control.publish(subWords, subAt, control);
            return 0;
        }
        return control;
    }

    /** Called after an update of an unstriped row, whose control word was {@code before}. */
    void stripeIfHot(Segment segment, int slot, long hash, long before) {
        boolean sampled = Heat.isSampled(before) && Control.count(before) > 0;
        if (format.mayStripe() && (tuning.eager() || (sampled && heat.isContended(hash)))) {
            coolIfDue();
            stripe(segment, slot);
        }
    }

    private void stripe(Segment segment, int slot) {
        if (!segment.lock(slot)) {
            return;
        }
        try {
            long control = segment.control(slot);
            if (Control.has(control, Control.STRIPED) || Control.count(control) == 0) {
                return;
            }
            Row state = segment.peek(slot);
            int stripe = allocate(segment, slot, state.count());
            if (stripe < budget) {
                long pointer = Control.pointingAt(stripe);
                Rows page = page(pointer);
                page.lock(row(pointer));
                page.put(row(pointer), state);
                page.unlock(row(pointer));
                segment.clear(slot);
                Control.publish(segment.words, segment.at(slot), pointer | Control.LOCKED);
            }
        } finally {
            segment.unlock(slot);
        }
    }

    /** A copy of all events of a stripe whose row is locked. */
    Row copy(long pointer) {
        Row all = format.newRow();
        int row = row(pointer);
        for (int lane = 0; lane < laneCount; lane++) {
            Rows page = page(Control.stripe(pointer), lane);
            page.lock(row);
            try {
                format.merge(all, page.peek(row));
            } finally {
                page.unlock(row);
            }
        }
        return all;
    }

    /** Takes all events of a stripe whose row is locked, and frees it. The row must not point at it afterwards. */
    Row take(long pointer) {
        Row all = format.newRow();
        int row = row(pointer);
        for (int lane = 0; lane < laneCount; lane++) {
            Rows page = page(Control.stripe(pointer), lane);
            page.lock(row);
            try {
                format.absorb(all, page.peek(row));
                page.clear(row);
            } finally {
                page.unlock(row);
            }
        }
        setOwner(Control.stripe(pointer), null);
        return all;
    }

    /** Follows a locked row into the segment that replaces its own. */
    void moved(int stripe, Segment segment, int slot) {
        setOwner(stripe, new Owner(stripe, segment, slot, countOf(stripe), System.nanoTime()));
    }

    /** Folds back the stripes that have had few events lately. The caller holds no row. */
    void coolIfDue() {
        long now = System.nanoTime();
        if (!tuning.eager() && now - lastCooled < COOLING_NANOS) {
            return;
        }
        lastCooled = now;
        for (Owner owner : currentOwners()) {
            if (owner != null) {
                cool(owner, now);
            }
        }
    }

    private void cool(Owner owner, long now) {
        Segment segment = owner.segment;
        long pointer = Control.pointingAt(owner.stripe);
        if (!Control.tryLock(segment.words, segment.at(owner.slot), pointer)) {
            return;
        }
        try {
            long count = countOf(owner.stripe);
            if (!tuning.eager() && count - owner.count >= (now - owner.nanoTime) / HOT_NANOS_PER_EVENT) {
                setOwner(owner.stripe, new Owner(owner.stripe, segment, owner.slot, count, now));
                return;
            }
            Row all = copyOrNull(pointer);
            if (all != null && !(segment.narrow && Control.form(all.words[0]) != 0)) {
                take(pointer);
                segment.put(owner.slot, all);
            }
        } finally {
            segment.unlock(owner.slot);
        }
    }

    /** A user's combine may throw. The key then stays striped, and its own readers meet the failure. */
    private @Nullable Row copyOrNull(long pointer) {
        try {
            return copy(pointer);
        } catch (Throwable refused) {
            return null;
        }
    }

    private long countOf(int stripe) {
        long count = 0;
        for (int lane = 0; lane < laneCount; lane++) {
            count += Control.count(page(stripe, lane).control(stripe % PAGE_ROWS));
        }
        return count;
    }

    /** The heap behind the references of a stripe whose row is locked. */
    long referencedBytes(long pointer) {
        long bytes = 0;
        int row = row(pointer);
        for (int lane = 0; lane < laneCount; lane++) {
            Rows page = page(Control.stripe(pointer), lane);
            page.lock(row);
            try {
                bytes += format.heapBytes(page.refs, page.ref(row));
            } finally {
                page.unlock(row);
            }
        }
        return bytes;
    }

    long heapBytes() {
        Rows[] current = pages;
        return current.length == 0 ? 0 : current.length * current[0].arrayBytes();
    }

    int inUse() {
        return (int) currentOwners().stream().filter(Objects::nonNull).count();
    }

    private List<@Nullable Owner> currentOwners() {
        lock.lock();
        try {
            return new ArrayList<>(owners);
        } finally {
            lock.unlock();
        }
    }

    /** The lowest free stripe, or the budget if there is none. */
    private int allocate(Segment segment, int slot, long count) {
        lock.lock();
        try {
            int stripe = taken.nextClearBit(0);
            if (stripe < budget) {
                if (stripe == owners.size()) {
                    addStripe(stripe);
                }
                setOwner(stripe, new Owner(stripe, segment, slot, count, System.nanoTime()));
            }
            return stripe;
        } finally {
            lock.unlock();
        }
    }

    private void setOwner(int stripe, @Nullable Owner owner) {
        lock.lock();
        try {
            owners.set(stripe, owner);
            taken.set(stripe, owner != null);
        } finally {
            lock.unlock();
        }
    }

    /** Readies the sub-rows of a stripe that has never been used. */
    private void addStripe(int stripe) {
        if (stripe / PAGE_ROWS * laneCount == pages.length) {
            Rows[] more = Arrays.copyOf(pages, pages.length + laneCount);
            int width = format.blank.length;
            for (int i = pages.length; i < more.length; i++) {
                more[i] = new Rows(format, width, width, format.refCount, PAGE_ROWS, PADDING_WORDS, 2 * PADDING_WORDS);
            }
            pages = more;
        }
        for (int lane = 0; lane < laneCount; lane++) {
            page(stripe, lane).clear(stripe % PAGE_ROWS);
            page(stripe, lane).unlock(stripe % PAGE_ROWS);
        }
        owners.add(null);
    }
}
