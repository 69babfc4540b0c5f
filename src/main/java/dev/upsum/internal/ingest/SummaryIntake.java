package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.ChangeLog;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.engine.ValueBudget;
import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.SpelledEvent;
import java.time.InstantSource;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks and times the offers of an aggregator of summaries, for long keys, object keys and time series alike. Thread-safe. */
public final class SummaryIntake {
    /** The time of an event that brings none. */
    public static final long NOW = Long.MIN_VALUE;

    public final EventRules rules;

    final Engine<?, ?> engine;
    final Intake intake;

    /** Whether an event is a value and no more, and needs no room of its own. */
    private final boolean isBare;

    private final ValueBudget values;
    private final RowStore store;
    private final ChangeLog.Applier applier = this::applyLogged;

    /** Null unless it is a time series. */
    private final @Nullable InstantSource clock;

    public SummaryIntake(Engine<?, ?> engine, EventRules rules) {
        this.engine = engine;
        this.rules = rules;
        this.intake = new Intake(engine, rules);
        this.values = engine.values;
        this.store = engine.store;
        this.isBare = rules.words() == Event.VALUE_WORDS;
        this.clock = engine.options.buckets() == null ? null : engine.options.clock();
    }

    public boolean isTimed() {
        return clock != null;
    }

    /** Where a long key's offer looks first. */
    public @Nullable Lane[] ownedLanes() {
        return isBare ? intake.owned : Lane.NO_OWNERS;
    }

    public void offer(
            long word, @Nullable Object key, double value, boolean hasId, long idHash, long millis, int nanos) {
        if (rules.accepts(value)) {
            record(word, key, Values.wholeOf(value), Values.normalized(value), hasId, idHash, millis, nanos);
        } else {
            engine.countSkipped(1);
        }
    }

    public void offer(long word, @Nullable Object key, long value, boolean hasId, long idHash, long millis, int nanos) {
        record(word, key, value, (double) value, hasId, idHash, millis, nanos);
    }

    public void offerAll(long[] keys, double[] values, int from, int to) {
        Objects.checkFromToIndex(from, to, Math.min(keys.length, values.length));
        if (Lane.own(ownedLanes()) == null || !areFinite(values, from, to)) {
            new BulkOffer(this, keys, null, values, from, to).run();
            return;
        }
        // Where a thread owns a lane, there is no limit and no journal that could refuse a part of the batch.
        for (int i = from; i < to; i++) {
            Lane own = Lane.own(ownedLanes());
            i = own == null ? i : own.appendFinite(keys, values, i, to);
            if (i < to) {
                offer(keys[i], null, values[i], false, 0, NOW, 0);
            }
        }
    }

    private static boolean areFinite(double[] values, int from, int to) {
        int i = from;
        while (i < to && Double.isFinite(values[i])) {
            i++;
        }
        return i == to;
    }

    public void offerAll(Object[] keys, double[] values, int from, int to) {
        new BulkOffer(this, BulkOffer.NO_LONGS, Objects.requireNonNull(keys, "keys"), values, from, to).run();
    }

    /** Records a checked event, whose value is a {@link Values} pair. */
    private void record(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            boolean hasId,
            long idHash,
            long millis,
            int nanos) {
        long time = millis == NOW ? now() : millis;
        ChangeLog log = store.log;
        if (log != null) {
            recordLogged(log, word, key, whole, value, idHash, time, Event.detail(hasId, nanos), millis == NOW);
        } else if (!tryShare(word, key, whole, value, time, millis == NOW)) {
            int detail = Event.detail(hasId, nanos) | (millis == NOW && clock != null ? Intake.IS_NOW : 0);
            intake.noteIf(recordSlowly(word, key, whole, value, idHash, time, detail, null), time);
        } else {
            // The first event of a bucket never comes this way, and a later one at the clock's time says nothing new.
            intake.noteIf(millis != NOW, time);
        }
    }

    private void recordLogged(
            ChangeLog log,
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long idHash,
            long time,
            int detail,
            boolean isNow) {
        Object own = key == null ? null : intake.ownKey(word, key, time, isNow);
        log.offer(word, own, whole, value, idHash, time, detail, isNow, null, applier);
    }

    private boolean applyLogged(long word, @Nullable Object key, Object change, long time, boolean isNow) {
        SpelledEvent event = (SpelledEvent) change;
        boolean held = (isBare && key != null && intake.tryBypass(word, key, event, time, isNow))
                || recordSlowly(word, key, 0, 0, 0, time, isNow ? Intake.IS_NOW : 0, event);
        intake.noteIf(held, time);
        return held;
    }

    private boolean recordSlowly(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long idHash,
            long time,
            int detail,
            @Nullable SpelledEvent spelled) {
        if (!values.isBounded()) {
            return intake.record(word, key, whole, value, idHash, time, detail, spelled);
        }
        if (!engine.reserveValues(1, time)) {
            return false;
        }
        boolean held = false;
        try {
            held = intake.record(word, key, whole, value, idHash, time, detail, spelled);
            return held;
        } finally {
            values.release(held ? 0 : 1);
        }
    }

    /** The short way of a checked event into a shared lane. False means that nothing happened. */
    boolean tryShare(long word, @Nullable Object key, long whole, double value, long time, boolean isNow) {
        if (!isBare) {
            return false;
        }
        if (key == null) {
            return intake.tryShare(word, whole, value);
        }
        return clock == null
                ? intake.tryShare(word, key, whole, value)
                : intake.tryShare(word, key, whole, value, time, isNow);
    }

    /** The time that picks an event's bucket. */
    long now() {
        return clock == null ? 0 : clock.millis();
    }
}
