package dev.upsum.store;

import static java.util.Objects.requireNonNull;

import dev.upsum.AnyAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A selection of the rows in an aggregator. */
record HeldRows<K, V>(AnyAggregator<K, V> aggregator, KeyCodec<K> keys, Criteria<K> criteria)
        implements Selection<K, V> {
    @Override
    public Selection<K, V> where(String keyColumn, @Nullable Object value) {
        return new HeldRows<>(aggregator, keys, criteria.where(keyColumn, value));
    }

    @Override
    public Selection<K, V> between(Instant from, Instant to) {
        return new HeldRows<>(aggregator, keys, criteria.between(from, to));
    }

    @Override
    public V total() {
        return snapshot().total();
    }

    @Override
    public Snapshot<K, V> snapshot() {
        return criteria.selectsAll() ? aggregator.snapshot() : aggregator.slice(criteria::matches);
    }

    @Override
    public NavigableMap<Instant, V> series() {
        int bucket = criteria.bucketColumn();
        return Collections.unmodifiableNavigableMap(new TreeMap<>(snapshot()
                .rollUp(key -> (Instant) requireNonNull(keys.toColumns(key).get(bucket)))
                .asMap()));
    }

    @Override
    public void forEach(BiConsumer<K, V> row) {
        requireNonNull(row, "row");
        snapshot().asMap().forEach(row);
    }

    @Override
    public long delete() {
        criteria.requireCondition();
        Set<K> deleted = ConcurrentHashMap.newKeySet();
        aggregator.discard(key -> {
            boolean matches = criteria.matches(key);
            if (matches) {
                deleted.add(key);
            }
            return matches;
        });
        return deleted.size();
    }

    @Override
    public <G extends Record> Snapshot<G, V> groupBy(Class<G> columns) {
        KeyCodec<G> group = KeyCodec.ofRecord(columns);
        List<Integer> places = criteria.columnsOf(group);
        return snapshot().rollUp(key -> {
            List<@Nullable Object> all = keys.toColumns(key);
            List<@Nullable Object> some = new ArrayList<>();
            places.forEach(place -> some.add(all.get(place)));
            return group.fromColumns(some);
        });
    }
}
