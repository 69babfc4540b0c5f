package dev.upsum.internal.engine;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Holds an aggregator to {@code maxKeys}. Without a limit it costs a branch. Thread-safe.
 *
 * <p>A long key may enter a lane before anyone has looked whether it is new, but only while room is <i>ample</i>: enough for all
 * that the lanes can hold. Otherwise a new key is admitted under the gate with the lanes held, so none that came before it can
 * be left without room.
 */
final class KeyBudget {
    private final long max;
    private final boolean rejects;
    private final long slack;
    private final boolean defers;

    /** Live keys, and those that are about to be. */
    private final AtomicLong taken = new AtomicLong();

    private final AtomicLong live = new AtomicLong();

    /** What the batch that holds the gate may yet add. */
    volatile long reserved;

    KeyBudget(Options options, boolean objectKeys) {
        Tuning tuning = options.tuning();
        this.max = options.maxKeys();
        this.rejects = options.rejects();
        this.slack = (long) tuning.lanes() * tuning.laneEvents() + tuning.shards();
        this.defers = !objectKeys && max > slack;
    }

    boolean isBounded() {
        return max != Options.UNLIMITED;
    }

    boolean isAmple() {
        return !isBounded() || taken.get() + reserved + slack < max;
    }

    /** Whether keys that wait in lanes must be let in before another is. */
    boolean isContested() {
        return defers && !isAmple();
    }

    /** Whether an admission is under way, which may yet fail and give its room back. */
    boolean isInDoubt() {
        return live.get() != taken.get();
    }

    boolean isFull() {
        return taken.get() >= max;
    }

    /** Whether a key that is not live now is sure to be folded. No admission is under way, so a lookup with no lock can tell. */
    boolean foldsNewKeys() {
        return !rejects && live.get() >= max;
    }

    long taken() {
        return taken.get();
    }

    long room() {
        return max - taken.get();
    }

    /** Follow it with {@link #settle}. */
    boolean tryTake() {
        while (isBounded()) {
            long before = taken.get();
            if (before >= max) {
                return false;
            }
            if (taken.compareAndSet(before, before + 1)) {
                break;
            }
        }
        return true;
    }

    void settle(boolean becameLive) {
        if (isBounded()) {
            (becameLive ? live : taken).addAndGet(becameLive ? 1 : -1);
        }
    }

    void release(long keys) {
        if (isBounded()) {
            live.addAndGet(-keys);
            taken.addAndGet(-keys);
        }
    }
}
