package dev.upsum.clickhouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.upsum.clickhouse.RowsTable.Row;
import dev.upsum.store.internal.RowId;
import dev.upsum.store.internal.RowText;
import dev.upsum.store.internal.StoreLayout.Delta;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What one writer has stored for the keys of a step.
 *
 * @param foreign the types of the columns of measures that these rows have and this instance lacks, as after a rollback; they are copied
 */
record StoredRows(Map<RowId, Row> rows, Map<String, String> foreign, long chars) {
    /** A step holds its rows several times over, so they may have only so many characters, unless there is only one. */
    static final int MOST_CHARS = 8_000_000;

    static final Comparator<RowId> TABLE_ORDER = Comparator.comparingLong((RowId id) -> Sql.dateTime(id.bucket()))
            .thenComparing(RowId::text)
            .thenComparing(RowId::bucket, Comparator.nullsFirst(Comparator.naturalOrder()));

    static final class TooLarge extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static <V> StoredRows read(Server server, RowsTable<?, V> table, UUID writer, List<Delta<V>> step) {
        StoredRows own = read(server, table, writer, step, Map.of());
        if (own.rows.values().stream().allMatch(row -> table.layout.rows().knowsAllOf(row.state()))) {
            return own;
        }
        Map<String, String> foreign = new LinkedHashMap<>();
        server.select(
                List.of("name", "type"),
                "FROM system.columns WHERE database = currentDatabase() AND table = " + Sql.text(table.ownName)
                        + " AND match(name, '^upsum_[0-9a-f]{32}[_a-z]*$')",
                column -> foreign.put(column[0], column[1]));
        foreign.keySet().removeAll(table.types().keySet());
        return read(server, table, writer, step, foreign);
    }

    private static <V> StoredRows read(
            Server server, RowsTable<?, V> table, UUID writer, List<Delta<V>> step, Map<String, String> foreign) {
        // Sorted, and so unharmed by keys whose hash codes collide.
        Map<RowId, Row> rows = new TreeMap<>(TABLE_ORDER);
        step.forEach(delta -> rows.put(delta.id(), new Row(delta.id(), 0, List.of(), RowText.ABSENT, List.of())));
        List<String> columns = new ArrayList<>(RowsTable.ID);
        columns.addAll(List.of("upsum_version", "upsum_recent", "upsum_state"));
        columns.addAll(foreign.keySet());
        String rest = "FROM %s FINAL WHERE upsum_time IN (%s) AND upsum_key IN (%s) AND upsum_writer = '%s'"
                .formatted(
                        table.name,
                        listOf(rows, id -> Long.toString(Sql.dateTime(id.bucket()))),
                        listOf(rows, id -> Sql.text(id.text())),
                        writer);
        AtomicLong chars = new AtomicLong();
        if (!step.isEmpty()) {
            server.select(columns, rest, found -> {
                List<Long> recent =
                        Stream.of(found[4].split(" ", -1)).map(Long::valueOf).toList();
                Row row = new Row(
                        table.idOf(found),
                        Long.parseLong(found[3]),
                        recent,
                        found[5],
                        List.of(found).subList(6, columns.size()));
                // The query also finds a key in the buckets of the others.
                if (rows.replace(row.id(), row) != null
                        && chars.addAndGet(row.state().length()) > MOST_CHARS
                        && step.size() > 1) {
                    throw new TooLarge();
                }
            });
        }
        return new StoredRows(rows, foreign, chars.get());
    }

    private static String listOf(Map<RowId, Row> rows, Function<RowId, String> literal) {
        return rows.keySet().stream().map(literal).distinct().collect(joining(","));
    }

    /** One with no state if none is stored. */
    Row get(RowId id) {
        return requireNonNull(rows.get(id));
    }
}
