package dev.upsum;

import dev.upsum.internal.table.Batches;
import dev.upsum.internal.table.Table;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One call of {@code offerAll}. Whatever could refuse it is checked before the first event is recorded. */
final class BulkOffer {
    private static final long[] NO_LONGS = {};

    private final Intake<?> intake;
    private final long[] longKeys;
    private final Object @Nullable [] objectKeys;
    private final double[] values;
    private final int from;
    private final int to;
    private final long millis;
    private long[] hashCodes = NO_LONGS;
    private int valuesSpent;

    private BulkOffer(
            Intake<?> intake, long[] longKeys, Object @Nullable [] objectKeys, double[] values, int from, int to) {
        Objects.checkFromToIndex(from, to, objectKeys == null ? longKeys.length : objectKeys.length);
        Objects.checkFromToIndex(from, to, values.length);
        this.intake = intake;
        this.longKeys = longKeys;
        this.objectKeys = objectKeys;
        this.values = values;
        this.from = from;
        this.to = to;
        this.millis = intake.now();
    }

    static void offer(Intake<?> intake, long[] keys, double[] values, int from, int to) {
        new BulkOffer(intake, keys, null, values, from, to).run();
    }

    static void offer(Intake<?> intake, Object[] keys, double[] values, int from, int to) {
        new BulkOffer(intake, NO_LONGS, Objects.requireNonNull(keys, "keys"), values, from, to).run();
    }

    private void run() {
        Engine<?, Summary> engine = intake.engine;
        int finite = countFinite();
        engine.retention.expire();
        if (objectKeys != null) {
            rehearse(objectKeys);
        }
        engine.values.reserve(finite);
        try {
            if (engine.options.rejects()) {
                engine.withKeysHeld(this::checkRoomAndRecord);
            } else {
                record();
            }
        } finally {
            engine.values.release(finite - valuesSpent);
        }
        if (finite < to - from) {
            engine.skipped.add(to - from - finite);
        }
    }

    private int countFinite() {
        int finite = 0;
        for (int i = from; i < to; i++) {
            if (objectKeys != null && objectKeys[i] == null) {
                throw new NullPointerException("a key must not be null, but the one at index " + i + " is");
            }
            finite += intake.events.accepts(values[i]) ? 1 : 0;
        }
        return finite;
    }

    private void rehearse(Object[] keys) {
        int first = from;
        while (first < to && !KeyRehearsal.isNeededFor(keys[first])) {
            first++;
        }
        if (first == to) {
            return;
        }
        Table table = intake.engine.existingTable(millis);
        // New keys will be compared with each other too.
        Set<Object> added = null;
        for (int i = from; i < to; i++) {
            if (Double.isFinite(values[i]) && !KeyRehearsal.lookUp(table, keys[i])) {
                added = added == null ? new HashSet<>() : added;
                added.add(keys[i]);
            }
        }
    }

    private void checkRoomAndRecord() {
        Engine<?, Summary> engine = intake.engine;
        if (to - from > engine.room()) {
            Table table = engine.existingTable(millis);
            Set<Object> added = new HashSet<>();
            for (int i = from; i < to; i++) {
                if (Double.isFinite(values[i]) && (table == null || !table.contains(word(i), key(i)))) {
                    added.add(objectKeys == null ? Long.valueOf(longKeys[i]) : objectKeys[i]);
                }
            }
            if (added.size() > engine.room()) {
                throw engine.noRoom("the " + added.size() + " new keys of this batch");
            }
        }
        record();
    }

    private void record() {
        for (int start = from, end; start < to; start = end) {
            end = start + Math.min(Batches.SIZE, to - start);
            Table table = intake.engine.existingTable(millis);
            long left = table != null && table.isLarge() ? overlapMisses(table, start, end) : Batches.all(end - start);
            for (; left != 0; left &= left - 1) {
                int i = start + Long.numberOfTrailingZeros(left);
                if (Double.isFinite(values[i]) && intake.applyReserved(word(i), key(i), values[i], millis)) {
                    valuesSpent++;
                }
            }
        }
    }

    /** Applies these events together, or at least loads their rows together. Returns a bit for each that is left. */
    private long overlapMisses(Table table, int start, int end) {
        if (intake.batches != null) {
            return intake.batches.tryUpdate(table, longKeys, values, start, end);
        }
        if (objectKeys == null) {
            table.prefetch(longKeys, start, end);
        } else {
            hashCodes = hashCodes.length == 0 ? new long[Batches.SIZE] : hashCodes;
            for (int i = start; i < end; i++) {
                hashCodes[i - start] = word(i);
            }
            table.prefetch(hashCodes, 0, end - start);
        }
        return Batches.all(end - start);
    }

    private long word(int i) {
        return objectKeys == null ? longKeys[i] : Table.wordOf(objectKeys[i]);
    }

    private @Nullable Object key(int i) {
        return objectKeys == null ? null : objectKeys[i];
    }
}
