package dev.upsum.store.internal;

import static java.util.Objects.requireNonNull;

import dev.upsum.KeyCodec;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.store.Criteria;
import dev.upsum.store.Selection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A selection that merges in Java what its store has not. It holds one state for each group. */
public final class MergingSelection<K, V> implements Selection<K, V> {
    private final StoreLayout<K, V> layout;
    private final RowSource<K, V> source;
    private final Criteria<K> criteria;

    private MergingSelection(StoreLayout<K, V> layout, RowSource<K, V> source, Criteria<K> criteria) {
        this.layout = layout;
        this.source = source;
        this.criteria = criteria;
    }

    public static <K, V> Selection<K, V> all(StoreLayout<K, V> layout, RowSource<K, V> source) {
        return new MergingSelection<>(
                layout,
                source,
                Criteria.all(layout.keys().codec(), layout.buckets().orElse(null)));
    }

    @Override
    public Selection<K, V> where(String keyColumn, @Nullable Object value) {
        return new MergingSelection<>(layout, source, criteria.where(keyColumn, value));
    }

    @Override
    public Selection<K, V> between(Instant from, Instant to) {
        return new MergingSelection<>(layout, source, criteria.between(from, to));
    }

    @Override
    public V total() {
        return groupedBy(List.of(), values -> "all").total();
    }

    @Override
    public Snapshot<K, V> snapshot() {
        List<Map.Entry<K, ResultState<V>>> rows = new ArrayList<>();
        AtomicReference<ResultState<V>> overflow =
                new AtomicReference<>(layout.parts().empty());
        source.forEachRow(criteria, (id, state) -> {
            if (id.equals(RowId.OVERFLOW)) {
                overflow.set(state);
            } else {
                rows.add(Map.entry(layout.keys().keyOf(id), state));
            }
        });
        return Snapshot.ofStates(
                rows, requireNonNull(overflow.get()), layout.buckets().orElse(null));
    }

    @Override
    public NavigableMap<Instant, V> series() {
        return Collections.unmodifiableNavigableMap(new TreeMap<>(
                groupedBy(List.of(criteria.bucketColumn()), values -> (Instant) requireNonNull(values.get(0)))
                        .asMap()));
    }

    @Override
    public void forEach(BiConsumer<K, V> row) {
        requireNonNull(row, "row");
        source.forEachRow(criteria, (id, state) -> {
            if (!id.equals(RowId.OVERFLOW)) {
                row.accept(layout.keys().keyOf(id), state.result());
            }
        });
    }

    @Override
    public long delete() {
        criteria.requireCondition();
        return source.delete(criteria);
    }

    @Override
    public <G extends Record> Snapshot<G, V> groupBy(Class<G> columns) {
        KeyCodec<G> group = KeyCodec.ofRecord(columns);
        return groupedBy(criteria.columnsOf(group), group::fromColumns);
    }

    private <G> Snapshot<G, V> groupedBy(List<Integer> columns, Function<List<@Nullable Object>, G> groupOf) {
        // By their text, as a hash map stays quick where strings collide, and not where lists do.
        Map<String, Map.Entry<G, ResultParts<V>.Merger>> groups = new LinkedHashMap<>();
        ResultParts<V>.Merger overflow = layout.parts().merger();
        source.forEachShare(criteria, columns, (values, parts) -> {
            if (values == null) {
                overflow.add(parts);
            } else {
                groups.computeIfAbsent(
                                KeyText.join(values),
                                any -> Map.entry(
                                        groupOf.apply(values), layout.parts().merger()))
                        .getValue()
                        .add(parts);
            }
        });
        return Snapshot.ofStates(
                groups.values().stream()
                        .map(group -> Map.entry(group.getKey(), group.getValue().join()))
                        .toList(),
                overflow.join(),
                null);
    }
}
