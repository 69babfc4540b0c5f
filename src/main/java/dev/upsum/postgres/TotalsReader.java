package dev.upsum.postgres;

import dev.upsum.ResultState;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a table's rows as they are stored. Each query is one statement, so it sees every batch wholly or not at all. */
final class TotalsReader<K, V> {
    private final TotalsTable<K, V> table;
    private final KeyColumns<K> keys;
    private final ValueColumns<V> values;
    private final List<Integer> fields;
    private final String selectRows;
    private final Map<List<Integer>, GroupQuery<V>> groupings = new ConcurrentHashMap<>();

    TotalsReader(TotalsTable<K, V> table) {
        this.table = table;
        this.keys = table.keys();
        this.values = table.values();
        this.fields = keys.allFields();
        this.selectRows =
                "SELECT " + keys.names() + ", " + values.select() + " FROM " + table.qualified() + " AS stored WHERE ";
    }

    /** Kept, as making its text takes about as long as a small query. */
    GroupQuery<V> groupedBy(List<Integer> some) {
        return groupings.computeIfAbsent(some, any -> new GroupQuery<>(table, some, null));
    }

    /** Streams the rows. The ending may be ORDER BY and LIMIT, on the table {@code stored}. */
    void forEach(Connection connection, Filter filter, String ending, BiConsumer<RowKey, ResultState<V>> action)
            throws SQLException {
        FetchSize fetch = new FetchSize(values.each());
        Sql.forEach(
                connection,
                selectRows + filter.sql() + ending,
                filter.parameters(),
                fetch.first(),
                row -> action.accept(keys.read(row, fields), stateOf(row, fetch)));
    }

    private ResultState<V> stateOf(ResultSet row, FetchSize fetch) throws SQLException {
        List<@Nullable Object> parts = values.read(row, fields.size() + 2);
        fetch.note(row, parts);
        return table.toState(parts);
    }

    ResultState<V> get(Connection connection, K key) throws SQLException {
        List<ResultState<V>> found = new ArrayList<>();
        forEach(connection, Filter.ofKey(keys, keys.toRow(key), false), "", (row, state) -> found.add(state));
        return found.isEmpty() ? values.parts().empty() : found.get(0);
    }

    /** Some stored rows, and which batch ids the ledger had at that same moment. */
    record Recorded<V>(Map<RowKey, ResultState<V>> rows, Predicate<String> hasBatch) {}

    /** It knows the batches of these writers alone. */
    Recorded<V> withRecorded(Connection connection, Filter filter, List<UUID> writers) throws SQLException {
        List<Object> parameters = new ArrayList<>(filter.parameters());
        String recorded = table.bookkeeping().ledger().recordedOf(connection, writers, parameters);
        // A join on false is a union that pads with NULLs.
        String sql = "SELECT * FROM (%s) AS stored FULL JOIN (SELECT %s) AS ledger ON false"
                .formatted(selectRows + filter.sql(), recorded);
        Map<RowKey, ResultState<V>> rows = new HashMap<>();
        List<Predicate<String>> ledger = new ArrayList<>();
        FetchSize fetch = new FetchSize(values.each());
        int last = fields.size()
                + 2
                + values.each().stream().mapToInt(PartColumns::width).sum();
        Sql.forEach(connection, sql, parameters, fetch.first(), row -> {
            Array ranges = row.getArray(last);
            if (ranges == null) {
                rows.put(keys.read(row, fields), stateOf(row, fetch));
            } else {
                ledger.add(Ledger.parse((String[]) ranges.getArray()));
            }
        });
        return new Recorded<>(rows, ledger.get(0));
    }
}
