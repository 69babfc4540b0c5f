package dev.upsum;

import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Merges detached states by key, in the order given. It copies a state only when a second one joins it. One thread. */
final class Grouping<K> {
    private final RowFormat format;
    private final KeyIndex<Integer> positions = new KeyIndex<>();
    private final List<K> keys = new ArrayList<>();
    private final List<Row> states = new ArrayList<>();
    private final BitSet copied = new BitSet();

    Grouping(RowFormat format) {
        this.format = format;
    }

    void add(K key, Row state) {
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

    boolean keysAreBuckets() {
        return !keys.isEmpty() && keys.stream().allMatch(Bucket.class::isInstance);
    }

    <V> Snapshot<K, V> toSnapshot(Algebra<V> algebra, Row overflow, @Nullable String buckets) {
        return new Snapshot<>(algebra, keys, states, overflow, buckets);
    }
}
