package dev.upsum.internal.engine;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds the values that an aggregator holds for exact quantiles. Without a bound it costs a branch. Thread-safe. */
public final class ValueBudget {
    private final long max;
    private final String owners;
    private final String ownRemedies;
    private final AtomicLong held = new AtomicLong();

    public ValueBudget(long max) {
        this(max, "", "");
    }

    /** The texts go into a refusal. See {@link dev.upsum.internal.state.StateType#limitOwners}. */
    public ValueBudget(long max, String owners, String ownRemedies) {
        this.max = max;
        this.owners = owners;
        this.ownRemedies = ownRemedies;
    }

    public boolean isBounded() {
        return max != Options.UNLIMITED;
    }

    long held() {
        return held.get();
    }

    /** Takes room for all of {@code values}, or for none. */
    public boolean tryReserve(long values) {
        while (isBounded()) {
            long before = held.get();
            if (values > max - before) {
                return false;
            }
            if (held.compareAndSet(before, before + values)) {
                break;
            }
        }
        return true;
    }

    public void reserve(long values) {
        if (!tryReserve(values)) {
            throw noRoom(held.get(), values);
        }
    }

    /** For one who counts its values itself, and so has nothing to release. */
    public void requireRoom(long counted, long values) {
        if (isBounded() && values > max - counted) {
            throw noRoom(counted, values);
        }
    }

    private IllegalStateException noRoom(long counted, long values) {
        return new IllegalStateException("exactQuantiles(" + max + ")" + owners + " holds " + counted
                + " values and has no room for " + values
                + " more; " + ownRemedies + "raise maxValues, or use the sketch, quantiles(), which has no limit");
    }

    public void release(long values) {
        if (isBounded() && values != 0) {
            held.addAndGet(-values);
        }
    }
}
