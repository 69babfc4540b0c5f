package dev.upsum;

import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.Table;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One call of {@code offerAll}. Whatever could refuse it is checked before the first event is recorded. */
final class BulkOffer {
    /** Enough cache misses to keep the memory system busy, and few enough rows to stay in the first-level cache. */
    private static final int PREFETCHED = 64;

    private static final long[] NO_LONGS = {};

    private final Intake<?> intake;
    private final long[] longKeys;
    private final Object @Nullable [] objectKeys;
    private final double[] values;
    private final int from;
    private final int to;
    private final long millis;
    private int held;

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
        engine.values.reserve(finite);
        try {
            if (engine.options.rejects()) {
                engine.withKeysHeld(this::checkRoomAndRecord);
            } else {
                record();
            }
        } finally {
            engine.values.release(finite - held);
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
            end = start + Math.min(PREFETCHED, to - start);
            Table table = intake.engine.existingTable(millis);
            for (int i = start; table != null && i < end; i++) {
                table.prefetch(word(i));
            }
            for (int i = start; i < end; i++) {
                if (Double.isFinite(values[i]) && record(word(i), key(i), values[i])) {
                    held++;
                }
            }
        }
    }

    private boolean record(long word, @Nullable Object key, double offered) {
        long whole = Values.wholeOf(offered);
        double value = Values.normalized(offered);
        return intake.tryPlain(word, key, whole, value) || intake.apply(word, key, whole, value, false, 0, millis, 0);
    }

    private long word(int i) {
        return objectKeys == null ? longKeys[i] : Table.wordOf(objectKeys[i]);
    }

    private @Nullable Object key(int i) {
        return objectKeys == null ? null : objectKeys[i];
    }
}
