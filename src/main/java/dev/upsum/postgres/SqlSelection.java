package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.KeyCodec;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.TimeBuckets;
import dev.upsum.store.Criteria;
import dev.upsum.store.Selection;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A selection whose work the server does. Immutable. */
final class SqlSelection<K, V> implements Selection<K, V> {
    private final PostgresTable<K, V> store;
    private final Criteria<K> criteria;

    SqlSelection(PostgresTable<K, V> store, Criteria<K> criteria) {
        this.store = store;
        this.criteria = criteria;
    }

    @Override
    public Selection<K, V> where(String keyColumn, @Nullable Object value) {
        return new SqlSelection<>(store, criteria.where(keyColumn, value));
    }

    @Override
    public Selection<K, V> between(Instant from, Instant to) {
        return new SqlSelection<>(store, criteria.between(from, to));
    }

    @Override
    public V total() {
        return grouped(List.of(), row -> true).toSnapshot(null).total();
    }

    @Override
    public Snapshot<K, V> snapshot() {
        TotalsTable<K, V> table = store.table();
        Found<K> found = new Found<>(table::toKey);
        read((connection, filter) -> store.reader().forEach(connection, filter, "", found::add));
        return found.toSnapshot(table.spec().buckets().orElse(null));
    }

    @Override
    public NavigableMap<Instant, V> series() {
        int bucket = criteria.bucketColumn();
        KeyColumns<K> keys = store.table().keys();
        NavigableMap<Instant, V> series = new TreeMap<>();
        grouped(List.of(bucket), row ->
                        (Instant) requireNonNull(keys.valuesOf(row).get(bucket)))
                .toSnapshot(null)
                .asMap()
                .forEach(series::put);
        return Collections.unmodifiableNavigableMap(series);
    }

    @Override
    public void forEach(BiConsumer<K, V> row) {
        requireNonNull(row, "row");
        TotalsTable<K, V> table = store.table();
        read((connection, filter) -> store.reader().forEach(connection, filter.and(Filter.KEYED), "", (key, state) -> {
            if (state.count() > 0) {
                row.accept(table.toKey(key), state.result());
            }
        }));
    }

    @Override
    public <G extends Record> Snapshot<G, V> groupBy(Class<G> columns) {
        KeyCodec<G> group = KeyCodec.ofRecord(columns);
        List<Integer> fields = criteria.columnsOf(group);
        TotalsTable<K, V> table = store.table();
        return grouped(fields, row -> table.toGroup(row, fields, group)).toSnapshot(null);
    }

    /*
     * The lock waits for the writes under way, whose new rows a DELETE would not see. One of them may be a send that its flusher gave up
     * on. It also rules out a deadlock with them.
     */
    @Override
    public long delete() {
        criteria.requireCondition();
        TotalsTable<K, V> table = store.table();
        return store.database.write(Grants.NONE.and(table.qualified(), List.of("SELECT", "DELETE")), connection -> {
            Sql.execute(connection, "LOCK TABLE " + table.qualified() + " IN SHARE ROW EXCLUSIVE MODE");
            Filter filter = Filter.of(connection, table, criteria);
            return Sql.update(
                    connection, "DELETE FROM " + table.qualified() + " WHERE " + filter.sql(), filter.parameters());
        });
    }

    private <G> Found<G> grouped(List<Integer> fields, Function<RowKey, G> keyOf) {
        Found<G> found = new Found<>(keyOf);
        GroupQuery<V> query = store.reader().groupedBy(fields);
        read((connection, filter) -> query.run(connection, filter, (row, place, state) -> found.add(row, state)));
        return found;
    }

    private interface Query {
        void run(Connection connection, Filter filter) throws SQLException;
    }

    private void read(Query query) {
        TotalsTable<K, V> table = store.table();
        boolean unused = store.database.read(connection -> {
            query.run(connection, Filter.of(connection, table, criteria));
            return true;
        });
    }

    /** The states of a result. */
    private final class Found<G> {
        private final List<Map.Entry<G, ResultState<V>>> states = new ArrayList<>();
        private ResultState<V> overflow = store.table().values().parts().empty();
        private final KeyColumns<K> keys = store.table().keys();
        private final Function<RowKey, G> keyOf;

        Found(Function<RowKey, G> keyOf) {
            this.keyOf = keyOf;
        }

        void add(RowKey row, ResultState<V> state) {
            if (keys.isOverflow(row)) {
                overflow = state;
            } else if (state.count() > 0) {
                states.add(Map.entry(keyOf.apply(row), state));
            }
        }

        Snapshot<G, V> toSnapshot(@Nullable TimeBuckets buckets) {
            return Snapshot.ofStates(states, overflow, buckets);
        }
    }
}
