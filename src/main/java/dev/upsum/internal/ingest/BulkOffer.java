package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.KeyRehearsal;
import dev.upsum.internal.engine.ReadAhead;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.TableSettings;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One call of {@code offerAll}. Whatever could refuse it is checked before the first event is recorded. */
final class BulkOffer extends ReadAhead {
    static final long[] NO_LONGS = {};

    private final SummaryIntake summaries;
    private final Engine<?, ?> engine;
    private final long[] longKeys;
    private final Object @Nullable [] objectKeys;
    private final double[] values;
    private final int from;
    private final int to;
    private final long millis;
    private int valuesSpent;

    BulkOffer(
            SummaryIntake summaries,
            long[] longKeys,
            Object @Nullable [] objectKeys,
            double[] values,
            int from,
            int to) {
        super(summaries.engine);
        Objects.checkFromToIndex(from, to, objectKeys == null ? longKeys.length : objectKeys.length);
        Objects.checkFromToIndex(from, to, values.length);
        this.summaries = summaries;
        this.engine = summaries.engine;
        this.longKeys = longKeys;
        this.objectKeys = objectKeys;
        this.values = values;
        this.from = from;
        this.to = to;
        this.millis = summaries.now();
    }

    void run() {
        int finite = countFinite();
        engine.retention.expire();
        if (objectKeys != null && needsRehearsal(objectKeys)) {
            // Compares the keys with those held, and the new ones with each other.
            long unused = countNewKeys();
        }
        engine.values.reserve(finite);
        try {
            if (engine.options.rejects()) {
                engine.withRoomFor(finite, this::countNewKeys, "batch", this::record);
            } else {
                record();
            }
        } finally {
            engine.values.release(finite - valuesSpent);
        }
        if (finite < to - from) {
            engine.countSkipped(to - from - finite);
        }
    }

    private int countFinite() {
        int finite = 0;
        for (int i = from; i < to; i++) {
            if (objectKeys != null && objectKeys[i] == null) {
                throw new NullPointerException("a key must not be null, but the one at index " + i + " is");
            }
            finite += summaries.rules.accepts(values[i]) ? 1 : 0;
        }
        return finite;
    }

    private boolean needsRehearsal(Object[] keys) {
        for (int i = from; i < to; i++) {
            if (KeyRehearsal.isNeededFor(keys[i])) {
                return true;
            }
        }
        return false;
    }

    private long countNewKeys() {
        Set<Object> added = null;
        for (int i = from; i < to; i++) {
            readAhead(i, from, to);
            if (Double.isFinite(values[i]) && !engine.holds(word(i), key(i), millis)) {
                added = added == null ? new HashSet<>() : added;
                added.add(objectKeys == null ? Long.valueOf(longKeys[i]) : objectKeys[i]);
            }
        }
        return added == null ? 0 : added.size();
    }

    private void record() {
        int detail = summaries.isTimed() ? Intake.IS_NOW : 0;
        for (int i = from; i < to; i++) {
            if (objectKeys != null) {
                // Long keys wait in a lane, whose fold reads ahead.
                readAhead(i, from, to);
            }
            Lane own = Lane.own(summaries.ownedLanes());
            i = own == null ? i : own.appendFinite(longKeys, values, i, to);
            if (i < to && Double.isFinite(values[i])) {
                double value = Values.normalized(values[i]);
                long word = word(i);
                long whole = Values.wholeOf(value);
                boolean held = summaries.tryShare(word, key(i), whole, value, millis, true)
                        || summaries.intake.record(word, key(i), whole, value, 0, millis, detail, null);
                valuesSpent += held ? 1 : 0;
            }
        }
    }

    @Override
    protected long millis(int i) {
        return millis;
    }

    @Override
    protected long word(int i) {
        if (objectKeys == null) {
            return longKeys[i];
        }
        // The key of a skipped value was not rehearsed, so reading ahead must not ask it either.
        return Double.isFinite(values[i]) ? TableSettings.wordOf(objectKeys[i]) : 0;
    }

    private @Nullable Object key(int i) {
        return objectKeys == null ? null : objectKeys[i];
    }
}
