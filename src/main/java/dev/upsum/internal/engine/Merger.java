package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Table;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/** One merge of a snapshot's rows into an engine. Whatever could refuse it is checked before the first row changes. */
final class Merger<K> extends ReadAhead {
    private final Engine<K, ?> engine;
    private final List<K> keys;
    private final List<Row> states;
    private final Row overflow;
    private final KeyType<K> keyType;
    private final RowFormat format;
    private long unspentValues;

    /** The keys of a user's aggregate that have no room. They are folded as one state, since each merge copies the overflow. */
    private final BitSet pooled = new BitSet(0);

    /** Their states, and then the snapshot's overflow. */
    private final Row pool;

    private long pooledEvents;

    Merger(Engine<K, ?> engine, SnapshotRows<K> partial) {
        super(engine);
        this.engine = engine;
        this.keys = partial.keys();
        this.states = partial.states();
        this.overflow = partial.overflow();
        this.keyType = engine.keyType;
        this.format = engine.type.format;
        this.pool = format.newRow();
    }

    void merge() {
        if (format.runsUserCode()) {
            engine.store.pause(() -> {
                poolKeysWithoutRoom();
                rehearseCombines(true);
                if (engine.store.settings.retains()) {
                    rehearseCombines(false);
                }
                mergeChecked();
            });
            return;
        }
        engine.retention.expire();
        // The keys have been compared with each other already, on their way into the snapshot.
        for (int i = 0; keyType.hasObject() && i < keys.size(); i++) {
            K key = keys.get(i);
            if (KeyRehearsal.isNeededFor(Objects.requireNonNull(keyType.object(key)))) {
                readAhead(i, 0, keys.size());
                boolean unused = holds(key);
            }
        }
        // What was offered before comes before.
        engine.reader.settleAll();
        mergeChecked();
    }

    private void poolKeysWithoutRoom() {
        long room = engine.store.keys.room();
        for (int i = 0; room < keys.size() && !engine.options.rejects() && i < keys.size(); i++) {
            if (!holds(keys.get(i)) && room-- <= 0) {
                pooled.set(i);
                format.merge(pool, states.get(i));
            }
        }
        pooledEvents = pool.count();
        if (pooledEvents > 0) {
            format.merge(pool, overflow);
        }
    }

    private Row forTheOverflow() {
        return pooledEvents > 0 ? pool : overflow;
    }

    /** Runs every combine of the merge on copies, so that a user's function refuses now or not at all. */
    private void rehearseCombines(boolean withRetained) {
        Table table = engine.store.untimed();
        for (int i = pooled.nextClearBit(0); i < keys.size(); i = pooled.nextClearBit(i + 1)) {
            K key = keys.get(i);
            Row held = engine.reader.read(table, keyType.word(key), keyType.object(key), withRetained, false);
            format.merge(Objects.requireNonNullElseGet(held, format::newRow), states.get(i));
        }
        Row folded = Objects.requireNonNullElseGet(engine.reader.readOverflow(table, withRetained), format::newRow);
        format.merge(folded, forTheOverflow());
    }

    private void mergeChecked() {
        long events = overflow.count();
        for (int i = 0; engine.values.isBounded() && i < keys.size(); i++) {
            events += isLate(keys.get(i)) ? 0 : states.get(i).count();
        }
        engine.values.reserve(events);
        unspentValues = events;
        try {
            engine.withRoomFor(keys.size(), this::countNewKeys, "snapshot", this::apply);
        } finally {
            engine.values.release(unspentValues);
        }
    }

    private long countNewKeys() {
        return keys.stream().filter(key -> !holds(key) && !isLate(key)).count();
    }

    private boolean holds(K key) {
        return engine.holds(keyType.word(key), keyType.object(key), engine.millisOf(key));
    }

    private boolean isLate(K key) {
        return engine.retention.isLate(engine.millisOf(key));
    }

    @Override
    protected long word(int i) {
        return keyType.word(keys.get(i));
    }

    @Override
    protected long millis(int i) {
        return engine.millisOf(keys.get(i));
    }

    private void apply() {
        Headroom.forBatch();
        for (int i = pooled.nextClearBit(0); i < keys.size(); i = pooled.nextClearBit(i + 1)) {
            readAhead(i, 0, keys.size());
            K key = keys.get(i);
            Row state = states.get(i);
            if (engine.writer.write(keyType.word(key), keyType.object(key), 0, 0, 0, engine.millisOf(key), 0, state)) {
                unspentValues -= state.count();
            }
        }
        engine.writer.mergeOverflow(forTheOverflow());
        if (pooledEvents > 0) {
            engine.store.countFolded(pooledEvents);
        }
        unspentValues -= forTheOverflow().count();
    }
}
