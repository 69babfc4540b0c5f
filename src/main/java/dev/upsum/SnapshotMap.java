package dev.upsum;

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
final class SnapshotMap<K, V> extends AbstractMap<K, V> {
    private final Algebra<V> algebra;
    private final List<K> keys;
    private final List<Row> states;
    private volatile @Nullable KeyIndex<Row> index;

    SnapshotMap(Algebra<V> algebra, List<K> keys, List<Row> states) {
        this.algebra = algebra;
        this.keys = keys;
        this.states = states;
    }

    @Override
    public @Nullable V get(@Nullable Object key) {
        Row state = index().get(key);
        return state == null ? null : algebra.finish(state);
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
        return new SimpleImmutableEntry<>(keys.get(position), algebra.finish(states.get(position)));
    }

    private KeyIndex<Row> index() {
        KeyIndex<Row> built = index;
        if (built == null) {
            built = new KeyIndex<>();
            for (int i = 0; i < keys.size(); i++) {
                built.putIfAbsent(keys.get(i), states.get(i));
            }
            index = built;
        }
        return built;
    }
}
