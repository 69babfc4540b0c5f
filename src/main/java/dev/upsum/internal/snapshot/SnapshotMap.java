package dev.upsum.internal.snapshot;

import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A snapshot as a map. Most snapshots are only walked, so the index is built at the first lookup. */
public final class SnapshotMap<K, V> extends AbstractMap<K, V> {
    private final Function<Row, V> finish;
    private final List<K> keys;
    private final List<Row> states;
    private final AtomicReference<@Nullable SnapshotIndex<Integer>> index;

    public SnapshotMap(StateType<V> type, SnapshotRows<K> rows) {
        this(type::finish, rows.keys(), rows.states(), new AtomicReference<>());
    }

    private SnapshotMap(
            Function<Row, V> finish,
            List<K> keys,
            List<Row> states,
            AtomicReference<@Nullable SnapshotIndex<Integer>> index) {
        this.finish = finish;
        this.keys = keys;
        this.states = states;
        this.index = index;
    }

    /** The same keys and the same index, with other values. */
    public <R> Map<K, R> viewedAs(Function<Row, R> value) {
        return new SnapshotMap<>(value, keys, states, index);
    }

    @Override
    public @Nullable V get(@Nullable Object key) {
        Integer position = index().get(key);
        return position == null ? null : finish.apply(states.get(position));
    }

    @Override
    public boolean containsKey(@Nullable Object key) {
        return index().get(key) != null;
    }

    @Override
    public void forEach(BiConsumer<? super K, ? super V> action) {
        for (int i = 0; i < keys.size(); i++) {
            action.accept(keys.get(i), finish.apply(states.get(i)));
        }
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
        return new SimpleImmutableEntry<>(keys.get(position), finish.apply(states.get(position)));
    }

    private SnapshotIndex<Integer> index() {
        SnapshotIndex<Integer> built = index.get();
        if (built == null) {
            built = new SnapshotIndex<>();
            for (int i = 0; i < keys.size(); i++) {
                built.putIfAbsent(keys.get(i), i);
            }
            index.set(built);
        }
        return built;
    }
}
