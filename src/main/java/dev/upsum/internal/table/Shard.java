package dev.upsum.internal.table;

import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One of an aggregator's locks, with the counts that it guards. To hold it is to have {@link #taken} set.
 *
 * <p>A few stores or loads on a plain row only {@link #tryTake} it. All else first enters its monitor, where others can sleep, and
 * then {@link #take}s it. Either way it is released by a plain assignment if anything goes wrong, because a call could overflow the
 * stack and leave it held.
 *
 * <p>A monitor lets a reader in a loop barge past a waiting writer for ever. So writers {@link #arrive} before they ask for
 * it and {@link #enter} once they have it, and whoever may hold it for long first {@linkplain #letWritersPass lets them
 * pass}. That is only a courtesy: nothing is lost if the counts are off.
 */
public final class Shard {
    private static final AtomicIntegerFieldUpdater<Shard> ARRIVED =
            AtomicIntegerFieldUpdater.newUpdater(Shard.class, "arrived");
    private static final long PATIENCE_NANOS = 2_000_000;

    public static final int FREE = 0;
    private static final int BRIEFLY = 1;
    private static final int WITH_MONITOR = 2;
    private static final AtomicIntegerFieldUpdater<Shard> TAKEN =
            AtomicIntegerFieldUpdater.newUpdater(Shard.class, "taken");
    private static final int BRIEF_SPINS = 16;

    public volatile int taken;

    @SuppressWarnings("UnusedVariable") // Only the store matters.
    private int wanted;

    private volatile int arrived;
    private int entered;

    // Guarded by this, and read without it where about the right number will do. Only their sums over all shards mean
    // anything.
    public long keys;
    public long undrainedKeys;

    // For the ContentionSampler. They are here to share the cache line of the lock.
    int writes;
    int reads;
    long windowStart;
    int lastWriter;
    int writerChanges;
    boolean wasContended;

    private long @Nullable [] event;
    private @Nullable Row row;

    /** Starts fetching the lock's cache line, so that the wait for it overlaps with a lookup. */
    public void prefetch() {
        wanted = 0;
    }

    /**
     * Follow it with {@link #release}.
     *
     * @param fetched anything read from the row, which so is in the cache before the lock is taken
     */
    public boolean tryTake(long fetched) {
        wanted = (int) fetched;
        for (int attempt = 0; !TAKEN.compareAndSet(this, FREE, BRIEFLY); attempt++) {
            wasContended = true;
            if (attempt == BRIEF_SPINS || taken == WITH_MONITOR) {
                return false;
            }
            Thread.onSpinWait();
        }
        return true;
    }

    public void release() {
        TAKEN.lazySet(this, FREE);
    }

    /** For one who holds the monitor, and who assigns the result to {@link #taken} at the end. */
    public int take() {
        for (int attempt = 0; taken != WITH_MONITOR; attempt++) {
            if (TAKEN.compareAndSet(this, FREE, WITH_MONITOR)) {
                return FREE;
            }
            Backoff.pause(attempt);
        }
        return WITH_MONITOR;
    }

    /** Runs a step with the shard held. */
    public synchronized <V extends @Nullable Object> V holding(Supplier<V> step) {
        int before = take();
        try {
            return step.get();
        } finally {
            taken = before;
        }
    }

    public synchronized void hold(Runnable step) {
        int before = take();
        try {
            step.run();
        } finally {
            taken = before;
        }
    }

    public void arrive() {
        ARRIVED.incrementAndGet(this);
    }

    public void enter() {
        int waiting = arrived - entered;
        if (waiting > 0) {
            entered++;
            wasContended |= waiting > 1;
        }
    }

    public void letWritersPass() {
        int waitingFor = arrived;
        if (waitingFor - entered <= 0 || Thread.holdsLock(this)) {
            return;
        }
        long start = System.nanoTime();
        for (int attempt = 0; System.nanoTime() - start < PATIENCE_NANOS; attempt++) {
            Backoff.pause(attempt);
            VarHandle.acquireFence();
            if (waitingFor - entered <= 0) {
                return;
            }
        }
        // A writer has died between its two calls, or is not running. Do not wait for it again.
        synchronized (this) {
            entered += Math.max(0, waitingFor - entered);
        }
    }

    /** Room for the holder to spell an event out in. */
    public long[] event(int words) {
        if (event == null) {
            event = new long[words];
        }
        return event;
    }

    /** Room for the holder to work on a state in. */
    Row row(RowFormat format) {
        if (row == null) {
            row = format.newRow();
        }
        return row;
    }
}
