package dev.upsum.internal.snapshot;

import dev.upsum.Bucket;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/** Merges detached states by key, in the order given. It copies a state only when a second one joins it. One thread. */
public final class Grouping<K> {
    private final RowFormat format;
    private final SnapshotIndex<Integer> positions = new SnapshotIndex<>();
    private final List<K> keys = new ArrayList<>();
    private final List<Row> states = new ArrayList<>();
    private final BitSet copied = new BitSet();

    public Grouping(RowFormat format) {
        this.format = format;
    }

    public void add(K key, Row state) {
        Objects.requireNonNull(key, "a key or group must not be null");
        if (state.count() == 0) {
            return;
        }
        Integer position = positions.putIfAbsent(key, keys.size());
        if (position == null) {
            keys.add(key);
            states.add(state);
            return;
        }
        if (!copied.get(position)) {
            states.set(position, format.copy(states.get(position)));
            copied.set(position);
        }
        format.merge(states.get(position), state);
    }

    public boolean keysAreBuckets() {
        return !keys.isEmpty() && keys.stream().allMatch(Bucket.class::isInstance);
    }

    public SnapshotRows<K> toRows(Row overflow) {
        return new SnapshotRows<>(keys, states, overflow);
    }
}
