package dev.upsum.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * Tells a journal where a change went. No key may leave between {@link #foresee} and {@link #placeOf}, so an aggregator that is full
 * stays so, with the same keys. Thread-safe.
 */
public final class Placer {
    /** What is known before a change. */
    public enum Forecast {
        KEPT,
        FOLDED,
        /** There is room, which may be gone by then. */
        OPEN
    }

    private static final int COMPARISON_TRIES = 3;

    static {
        // A class whose initializer meets a full heap is lost for good, so these must not wait for an offer.
        Object[] unused = {Forecast.OPEN, Place.KEY};
    }

    private final Engine<?, ?> engine;
    private final KeyBudget keys;
    private final boolean folds;

    public Placer(Engine<?, ?> engine) {
        this.engine = engine;
        this.keys = engine.store.keys;
        this.folds = keys.isBounded() && !engine.options.rejects();
    }

    /** Whether any change can go to the overflow for want of room. */
    public boolean folds() {
        return folds;
    }

    /** It compares keys now if it can, as after the change it is too late to fail. */
    public Forecast foresee(long word, @Nullable Object key, long millis) {
        if (!folds) {
            return Forecast.KEPT;
        }
        return !keys.foldsNewKeys() ? Forecast.OPEN : engine.holds(word, key, millis) ? Forecast.KEPT : Forecast.FOLDED;
    }

    public Place placeOf(Forecast forecast, long word, @Nullable Object key, long millis) {
        if (forecast == Forecast.KEPT
                || (forecast == Forecast.OPEN && (!keys.foldsNewKeys() || seemsToHold(word, key, millis)))) {
            return Place.KEY;
        }
        boolean timed =
                engine.options.buckets() != null && !engine.type.format.hasLimit() && engine.tableAt(millis) != null;
        return timed ? Place.OVERFLOW : Place.UNTIMED_OVERFLOW;
    }

    /** For a change during which the room ran out. It must be recorded, at worst as folded. */
    private boolean seemsToHold(long word, @Nullable Object key, long millis) {
        for (int attempt = 0; attempt < COMPARISON_TRIES; attempt++) {
            try {
                return engine.holds(word, key, millis);
            } catch (Throwable fromEquals) {
                // The change has just compared these keys, so it should pass.
            }
        }
        return false;
    }
}
