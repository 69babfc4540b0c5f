package dev.upsum.internal.snapshot;

import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A snapshot as a map. Most snapshots are only walked, so the index is built at the first lookup. */
public final class SnapshotMap<K, V> extends AbstractMap<K, V> {
    private final StateType<V> type;
    private final List<K> keys;
    private final List<Row> states;
    private volatile @Nullable SnapshotIndex<Integer> index;

    public SnapshotMap(StateType<V> type, SnapshotRows<K> rows) {
        this.type = type;
        this.keys = rows.keys();
        this.states = rows.states();
    }

    @Override
    public @Nullable V get(@Nullable Object key) {
        Integer position = index().get(key);
        return position == null ? null : type.finish(states.get(position));
    }

    @Override
    public boolean containsKey(@Nullable Object key) {
        return index().get(key) != null;
    }

    @Override
    public Set<K> keySet() {
        return new AbstractSet<>() {
            @Override
            public Iterator<K> iterator() {
                return keys.iterator();
            }

            @Override
            public boolean contains(@Nullable Object key) {
                return containsKey(key);
            }

            @Override
            public int size() {
                return keys.size();
            }
        };
    }

    @Override
    public Set<Entry<K, V>> entrySet() {
        return new AbstractSet<>() {
            @Override
            public Iterator<Entry<K, V>> iterator() {
                return IntStream.range(0, size())
                        .mapToObj(SnapshotMap.this::entry)
                        .iterator();
            }

            @Override
            public boolean contains(@Nullable Object other) {
                return other instanceof Entry<?, ?> entry
                        && containsKey(entry.getKey())
                        && Objects.equals(get(entry.getKey()), entry.getValue());
            }

            @Override
            public int size() {
                return keys.size();
            }
        };
    }

    private Entry<K, V> entry(int position) {
        return new SimpleImmutableEntry<>(keys.get(position), type.finish(states.get(position)));
    }

    private SnapshotIndex<Integer> index() {
        SnapshotIndex<Integer> built = index;
        if (built == null) {
            built = new SnapshotIndex<>();
            for (int i = 0; i < keys.size(); i++) {
                built.putIfAbsent(keys.get(i), i);
            }
            index = built;
        }
        return built;
    }
}
