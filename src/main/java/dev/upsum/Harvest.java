package dev.upsum;

import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the rows of one table after another into a snapshot. It runs no user code, so it cannot be refused. */
final class Harvest<K, V> implements Table.Visitor {
    private final Algebra<V> algebra;
    private final KeyShape<K> keyShape;
    private final List<K> keys;
    private final List<Row> states;
    private final Row overflow;
    private long bucketStart = Timeline.UNTIMED;
    private long events;

    Harvest(Algebra<V> algebra, KeyShape<K> keyShape, long expectedKeys) {
        int capacity = (int) Math.min(expectedKeys + expectedKeys / 64, 1 << 30);
        this.algebra = algebra;
        this.keyShape = keyShape;
        this.keys = new ArrayList<>(capacity);
        this.states = new ArrayList<>(capacity);
        this.overflow = algebra.format.newRow();
    }

    /** Readies it for the rows of this slice. */
    Harvest<K, V> of(Timeline.Slice slice) {
        bucketStart = slice.start();
        return this;
    }

    @Override
    public void row(long word, @Nullable Object key, Row state) {
        keys.add(keyShape.key(word, key, bucketStart));
        states.add(state);
        events += state.count();
    }

    @Override
    public void overflow(Row state) {
        algebra.format.absorb(overflow, state);
        events += state.count();
    }

    long events() {
        return events;
    }

    Snapshot<K, V> toSnapshot(@Nullable String buckets) {
        return new Snapshot<>(algebra, keys, states, overflow, buckets);
    }
}
