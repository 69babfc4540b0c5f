package dev.upsum.internal.engine;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds the values that an aggregator holds for exact quantiles. Without a bound it costs a branch. Thread-safe. */
public final class ValueBudget {
    private final long max;
    private final String ownRemedies;
    private final AtomicLong held = new AtomicLong();

    public ValueBudget(long max) {
        this(max, "");
    }

    public ValueBudget(long max, String ownRemedies) {
        this.max = max;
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
        return new IllegalStateException("exactQuantiles(" + max + ") holds " + counted
                + " values and has no room for " + values
                + " more; " + ownRemedies + "raise maxValues, or use the sketch, quantiles(), which has no limit");
    }

    public void release(long values) {
        if (isBounded() && values != 0) {
            held.addAndGet(-values);
        }
    }
}
