package dev.upsum.internal.ingest;

import dev.upsum.Aggregate;
import dev.upsum.internal.aggregates.CustomType;
import dev.upsum.internal.engine.ChangeLog;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EventWriter;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.measures.AllOf;
import dev.upsum.internal.measures.EventSource;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.SpelledEvent;
import dev.upsum.internal.table.TableSettings;
import java.time.InstantSource;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The way into an aggregator of a user's aggregate, or of measures, with or without time buckets. Thread-safe. */
public final class CustomIntake<K, R> {
    public final Engine<K, R> engine;

    private final Intake intake;
    private final RowStore store;
    private final ChangeLog.Applier applier = this::applyLogged;

    /** Null unless it keeps measures. */
    private final @Nullable EventSource measures;

    /** Null unless the user's functions run under its locks. */
    private final @Nullable ReentryGuard guard;

    /** Null unless it is a time series. */
    private final @Nullable InstantSource clock;

    public CustomIntake(Aggregate<?, ?, R> aggregate, KeyType<K> keys, Options options) {
        AllOf<?, R> all = AllOf.from(aggregate);
        StateType<R> type = all == null ? new CustomType<>(aggregate) : all.type;
        boolean runsUserCode = type.format.runsUserCode();
        EventWriter events = new EventWriter.None(all == null || runsUserCode ? 0 : all.events.words);
        this.engine = new Engine<>(type, keys, all == null ? options : options.withMaxValues(all.maxValues), events);
        this.intake = new Intake(engine, events);
        this.store = engine.store;
        this.measures = all == null ? null : all.events;
        this.guard = runsUserCode ? new ReentryGuard() : null;
        this.clock = options.buckets() == null ? null : options.clock();
    }

    /** Adds an event at its own time, or at {@link SummaryIntake#NOW}. */
    public void offer(Object key, Object value, long millis) {
        long word = TableSettings.wordOf(key);
        Objects.requireNonNull(value, "a value must not be null");
        boolean isNow = millis == SummaryIntake.NOW;
        EventSource source = measures;
        if (source == null) {
            recordGuarded(word, key, value, timeOf(millis), isNow);
            return;
        }
        SpelledEvent event = source.take();
        try {
            source.spell(value, event);
            long time = timeOf(millis);
            if (store.log != null || !intake.tryBypass(word, key, event, time, isNow)) {
                recordGuarded(word, key, event, time, isNow);
            } else {
                intake.noteIf(!isNow, time);
            }
        } finally {
            event.giveBack();
        }
    }

    private long timeOf(long millis) {
        return clock == null ? 0 : millis == SummaryIntake.NOW ? clock.millis() : millis;
    }

    private void recordGuarded(long word, Object key, Object change, long time, boolean isNow) {
        int seat = guard == null ? 0 : guard.enter();
        try {
            ChangeLog log = store.log;
            if (log == null) {
                intake.noteIf(record(word, key, change, time, isNow), time);
            } else {
                log.offer(word, intake.ownKey(word, key, time, isNow), 0, 0, 0, time, 0, isNow, change, applier);
            }
        } finally {
            if (guard != null) {
                guard.seats[seat] = 0;
            }
        }
    }

    private boolean applyLogged(long word, @Nullable Object key, Object change, long time, boolean isNow) {
        Objects.requireNonNull(key);
        boolean held = (change instanceof SpelledEvent event && intake.tryBypass(word, key, event, time, isNow))
                || record(word, key, change, time, isNow);
        intake.noteIf(held, time);
        return held;
    }

    private boolean record(long word, Object key, Object change, long time, boolean isNow) {
        if (measures == null) {
            return addNow(word, key, change, time, isNow);
        }
        SpelledEvent event = (SpelledEvent) change;
        int values = event.exactValues;
        if (values > 0 && !engine.reserveValues(values, time)) {
            return false;
        }
        boolean held = false;
        try {
            held = guard != null
                    ? addNow(word, key, event, time, isNow)
                    : intake.recordWords(word, key, event, time, isNow);
        } finally {
            engine.values.release(held ? 0 : values);
        }
        if (event.skipped > 0) {
            engine.countSkipped(event.skipped);
        }
        return held;
    }

    private boolean addNow(long word, Object key, Object value, long time, boolean isNow) {
        try {
            return intake.record(word, key, value, time, isNow);
        } catch (VirtualMachineError noHeapOrStackToShrinkWith) {
            throw noHeapOrStackToShrinkWith;
        } catch (Throwable refused) {
            engine.shrinkAfterRefusal(word, time);
            throw refused;
        }
    }

    /** Runs another call that takes the aggregator's locks. */
    public <V> V guarded(Supplier<V> call) {
        if (guard == null) {
            return call.get();
        }
        int seat = guard.enter();
        try {
            return call.get();
        } finally {
            guard.seats[seat] = 0;
        }
    }
}
