package dev.upsum.internal.table;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/**
 * The budgets of the tables that one drain takes together. The next generation starts with all of them unspent, so a
 * key that is offered during a drain is never refused for want of the room that it held itself. Thread-safe.
 */
public final class Generation {
    final Shape shape;
    final Stripes stripes;
    final LockedRows lockedRows;
    /** Rows with events since the last drain. Kept only where rows outlive drains. */
    final LongAdder undrained = new LongAdder();

    // A cap needs one exact counter; without a cap, inserting threads need not meet on one.
    private final AtomicLong cappedKeys = new AtomicLong();
    private final LongAdder uncappedKeys = new LongAdder();

    public Generation(Shape shape, Shortcuts shortcuts) {
        this.shape = shape;
        this.stripes = new Stripes(shape, shortcuts);
        this.lockedRows = new LockedRows(shape, stripes);
    }

    public long keys() {
        return Math.max(0, cappedKeys.get() + uncappedKeys.sum());
    }

    public long undrainedKeys() {
        return shape.retains() ? Math.max(0, undrained.sum()) : keys();
    }

    /** Folds back the keys that have cooled, and counts the rest. */
    public int hotKeys() {
        stripes.coolIfDue();
        return stripes.inUse();
    }

    public long stripeBytes() {
        return stripes.heapBytes();
    }

    void countDrained(Row state) {
        if (shape.retains() && state.count() > 0) {
            undrained.decrement();
        }
    }

    boolean tryAddKey() {
        long max = shape.maxKeys();
        if (max == Shape.UNLIMITED) {
            uncappedKeys.increment();
            return true;
        }
        for (long held = cappedKeys.get(); held < max; held = cappedKeys.get()) {
            if (cappedKeys.compareAndSet(held, held + 1)) {
                return true;
            }
        }
        return false;
    }

    void removeKeys(int count) {
        if (shape.maxKeys() == Shape.UNLIMITED) {
            uncappedKeys.add(-count);
        } else {
            cappedKeys.addAndGet(-count);
        }
    }
}
