package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.ChangeLog;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.KeyRehearsal;
import dev.upsum.internal.engine.ReadAhead;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.SpelledEvent;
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
    private int finite;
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
        finite = countFinite();
        engine.retention.expire();
        if (objectKeys != null && needsRehearsal(objectKeys)) {
            // Compares the keys with those held, and the new ones with each other.
            long unused = countNewKeys();
        }
        ChangeLog log = engine.store.log;
        if (log == null) {
            withRoom(this::record);
        } else {
            log.write(new Logged());
        }
        summaries.intake.noteIf(finite > 0, millis);
        if (finite < to - from) {
            engine.countSkipped(to - from - finite);
        }
    }

    private void withRoom(Runnable recording) {
        engine.values.reserve(finite);
        try {
            engine.withRoomFor(finite, this::countNewKeys, "batch", recording);
        } finally {
            engine.values.release(finite - valuesSpent);
        }
    }

    private int countFinite() {
        int count = 0;
        for (int i = from; i < to; i++) {
            if (objectKeys != null && objectKeys[i] == null) {
                throw new NullPointerException("a key must not be null, but the one at index " + i + " is");
            }
            count += summaries.rules.accepts(values[i]) ? 1 : 0;
        }
        return count;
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
            if (Double.isFinite(values[i])) {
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
    public long millis(int i) {
        return millis;
    }

    @Override
    public long word(int i) {
        if (objectKeys == null) {
            return longKeys[i];
        }
        // The key of a skipped value was not rehearsed, so reading ahead must not ask it either.
        return Double.isFinite(values[i]) ? TableSettings.wordOf(objectKeys[i]) : 0;
    }

    private @Nullable Object key(int i) {
        return objectKeys == null ? null : objectKeys[i];
    }

    /** The batch as a journal sees it. Each event is spelled out once, so that the log and the row get the same time. */
    private final class Logged implements ChangeLog.Changes {
        private final int width = summaries.rules.words();
        private final long[] words = new long[Math.multiplyExact(to - from, width)];
        private final SpelledEvent event = new SpelledEvent(width, false);

        Logged() {
            for (int i = 0; i < size(); i++) {
                double value = Values.normalized(values[from + i]);
                summaries.rules.write(words, i * width, Values.wholeOf(value), value, 0, millis, 0);
            }
        }

        @Override
        public int size() {
            return to - from;
        }

        @Override
        public @Nullable SpelledEvent change(int i) {
            System.arraycopy(words, i * width, event.words, SpelledEvent.FROM, width);
            return Double.isFinite(values[from + i]) ? event : null;
        }

        @Override
        public long word(int i) {
            return BulkOffer.this.word(from + i);
        }

        @Override
        public @Nullable Object key(int i) {
            return BulkOffer.this.key(from + i);
        }

        @Override
        public long millis(int i) {
            return millis;
        }

        @Override
        public void apply(boolean[] made) {
            withRoom(() -> {
                for (int i = 0; i < made.length; i++) {
                    made[i] = change(i) != null && summaries.intake.recordWords(word(i), key(i), event, millis, true);
                    valuesSpent += made[i] ? 1 : 0;
                }
            });
        }
    }
}
