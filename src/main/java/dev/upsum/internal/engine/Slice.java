package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Copies the rows whose keys pass a test, and no others. One thread makes it, and calls its methods in order. */
public final class Slice<K> {
    private record Chosen<K>(long bucketStart, K key) {}

    private final Engine<K, ?> engine;
    private final List<Chosen<K>> chosen = new ArrayList<>();

    public Slice(Engine<K, ?> engine) {
        this.engine = engine;
        engine.retention.expire();
        engine.reader.settleAll();
    }

    /** The test runs under no lock. */
    public void choose(Predicate<? super K> keeps) {
        for (Table table : engine.store.timeline().all()) {
            engine.reader.liveKeys(table, engine.keyType).stream()
                    .filter(keeps)
                    .forEach(key -> chosen.add(new Chosen<>(table.start, key)));
        }
    }

    /** Oldest bucket first. A key that has been drained meanwhile is left out. */
    public SnapshotRows<K> copy() {
        KeyType<K> keyType = engine.keyType;
        boolean withRetained = engine.readsSeeRetained();
        List<K> keys = new ArrayList<>();
        List<Row> states = new ArrayList<>();
        for (Chosen<K> row : chosen) {
            K key = row.key;
            Table table = engine.tableAt(row.bucketStart);
            Row state = table == null
                    ? null
                    : engine.reader.read(table, keyType.word(key), keyType.object(key), withRetained, false);
            if (state != null) {
                keys.add(key);
                states.add(state);
            }
        }
        return new SnapshotRows<>(keys, states, engine.type.format.newRow());
    }
}
