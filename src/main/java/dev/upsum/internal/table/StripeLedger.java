package dev.upsum.internal.table;

import java.util.BitSet;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Which row owns each stripe of a pool, and how busy it last was. Thread-safe; it locks nothing else. */
final class StripeLedger {
    static final int FULL = -1;

    final StripePool pool;

    // Guarded by the lock of the row that owns the stripe.
    final long[] countThen;
    final long[] nanosThen;

    private final ReentrantLock lock = new ReentrantLock();
    private final int limit;
    private final BitSet taken;
    private final @Nullable Segment[] segments;
    private final int[] slots;
    private volatile int inUse;

    StripeLedger(StripePool pool, int limit) {
        this.pool = pool;
        this.limit = limit;
        this.taken = new BitSet(pool.size);
        this.segments = new Segment[pool.size];
        this.slots = new int[pool.size];
        this.countThen = new long[pool.size];
        this.nanosThen = new long[pool.size];
    }

    int inUse() {
        return inUse;
    }

    boolean isFull() {
        return inUse >= limit;
    }

    /** A free stripe, as near to {@code home} as there is one; or {@link #FULL}. */
    int allocate(int home, Segment segment, int slot) {
        lock.lock();
        try {
            if (isFull()) {
                return FULL;
            }
            int stripe = taken.get(home) ? taken.nextClearBit(home & ~1) : home;
            stripe = stripe < pool.size ? stripe : taken.nextClearBit(0);
            setOwner(stripe, segment, slot);
            return stripe;
        } finally {
            lock.unlock();
        }
    }

    /** A null segment frees the stripe. */
    void setOwner(int stripe, @Nullable Segment segment, int slot) {
        lock.lock();
        try {
            int held = inUse - (taken.get(stripe) ? 1 : 0);
            segments[stripe] = segment;
            slots[stripe] = slot;
            taken.set(stripe, segment != null);
            inUse = held + (segment == null ? 0 : 1);
        } finally {
            lock.unlock();
        }
    }

    interface OwnerAction {
        void accept(int stripe, Segment segment, int slot);
    }

    /** Runs the action with no lock held, so the stripe may have changed hands. */
    void forEachOwner(OwnerAction action) {
        for (int stripe = 0; stripe < segments.length && inUse > 0; stripe++) {
            if (segments[stripe] == null) {
                continue;
            }
            Segment segment;
            int slot;
            lock.lock();
            try {
                segment = segments[stripe];
                slot = slots[stripe];
            } finally {
                lock.unlock();
            }
            if (segment != null) {
                action.accept(stripe, segment, slot);
            }
        }
    }

    long heapBytes() {
        return pool.arrayBytes() + 24L * pool.size;
    }
}
