package dev.upsum;

import dev.upsum.internal.table.Batches;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Table;
import java.util.Objects;

/** One merge of a snapshot into an engine. Whatever could refuse it is checked before the first row changes. */
final class Merger<K, V> {
    private final Engine<K, V> engine;
    private final Snapshot<K, V> partial;
    private final KeyShape<K> keyShape;
    private final RowFormat format;
    private long unspentValues;

    Merger(Engine<K, V> engine, Snapshot<K, V> partial) {
        this.engine = engine;
        this.partial = partial;
        this.keyShape = engine.keyShape;
        this.format = engine.algebra.format;
    }

    void merge() {
        partial.requireMergeableInto(engine.algebra, engine.options.bucketsLabel());
        TimeBuckets buckets = engine.options.buckets();
        if (buckets != null) {
            buckets.requireStarts(partial);
        }
        engine.retention.expire();
        rehearseKeys();
        long events = partial.overflowState.count();
        for (int i = 0; engine.values.isBounded() && i < partial.size(); i++) {
            events += isLate(i) ? 0 : partial.states.get(i).count();
        }
        engine.values.reserve(events);
        unspentValues = events;
        try {
            engine.withKeysHeld(() -> {
                checkRoom();
                apply();
            });
        } finally {
            engine.values.release(unspentValues);
        }
    }

    /** Runs every combine of the merge on copies, so that a user's function refuses now or not at all. */
    void rehearse() {
        partial.requireMergeableInto(engine.algebra, null);
        Row overflow = Objects.requireNonNullElseGet(engine.timeline.untimed.readOverflow(), format::newRow);
        long room = engine.room();
        for (int i = 0; i < partial.size(); i++) {
            K key = partial.keys.get(i);
            Row held = engine.timeline.untimed.read(keyShape.word(key), keyShape.object(key), true);
            if (held == null) {
                held = room-- > 0 || engine.options.rejects() ? format.newRow() : overflow;
            }
            format.merge(held, partial.states.get(i));
        }
        format.merge(overflow, partial.overflowState);
    }

    /** The keys have been compared with each other already, on their way into the snapshot. */
    private void rehearseKeys() {
        for (int i = 0; keyShape.hasObject() && i < partial.size(); i++) {
            K key = partial.keys.get(i);
            Object object = Objects.requireNonNull(keyShape.object(key));
            if (KeyRehearsal.isNeededFor(object)) {
                KeyRehearsal.lookUp(engine.existingTable(keyShape.millis(key)), object);
            }
        }
    }

    private void checkRoom() {
        if (!engine.options.rejects() || partial.size() <= engine.room()) {
            return;
        }
        long added = 0;
        for (int i = 0; i < partial.size(); i++) {
            K key = partial.keys.get(i);
            Table table = engine.existingTable(keyShape.millis(key));
            boolean held = table != null && table.contains(keyShape.word(key), keyShape.object(key));
            added += held || isLate(i) ? 0 : 1;
        }
        if (added > engine.room()) {
            throw engine.noRoom("the " + added + " new keys of this snapshot");
        }
    }

    private boolean isLate(int position) {
        return engine.retention.isLate(keyShape.millis(partial.keys.get(position)));
    }

    private void apply() {
        long[] words = new long[Batches.SIZE];
        for (int from = 0; from < partial.size(); from += Batches.SIZE) {
            int to = Math.min(partial.size(), from + Batches.SIZE);
            for (int i = from; i < to; i++) {
                words[i - from] = keyShape.word(partial.keys.get(i));
            }
            engine.timeline.untimed.prefetch(words, 0, to - from);
            for (int i = from; i < to; i++) {
                mergeRow(i);
            }
        }
        mergeOverflow(partial.overflowState);
    }

    private void mergeRow(int position) {
        K key = partial.keys.get(position);
        Row state = partial.states.get(position);
        Object object = keyShape.object(key);
        long events = state.count();
        if (engine.update(
                keyShape.word(key), object, format.merging(), events, 0, 0, 0, keyShape.millis(key), 0, state)) {
            unspentValues -= events;
        }
    }

    /** A snapshot's overflow has no time, so it joins the untimed table. */
    private void mergeOverflow(Row state) {
        Table.Outcome outcome = Table.Outcome.CLOSED;
        while (state.count() > 0 && outcome == Table.Outcome.CLOSED) {
            outcome = engine.timeline.untimed.update(
                    0, null, Table.Target.OVERFLOW, format.merging(), 0, 0, 0, 0, 0, state);
        }
        unspentValues -= state.count();
    }
}
