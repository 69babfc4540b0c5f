package dev.upsum.postgres;

import static java.util.stream.Collectors.joining;

import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Adds one snapshot to a table: each statement upserts thousands of rows, sent as one array per column. It names no other columns. */
final class TotalsWriter<K, V> {
    private static final int CHUNK_ROWS = 10_000;
    private static final int CHUNK_BYTES = 8 << 20;

    /** What one row gains. */
    record Delta<V>(RowKey key, ResultState<V> state) {}

    final ResultParts<V> parts;
    private final TotalsTable<K, V> table;
    private final ValueColumns<V> values;
    private final List<Column> columns = new ArrayList<>();
    private final String insert;
    private final String onConflict;

    /** The parts are those of the snapshot, whose settings the caller has checked. */
    TotalsWriter(TotalsTable<K, V> table, ResultParts<V> parts) {
        this.table = table;
        this.parts = parts;
        this.values = table.values().only(parts);
        columns.addAll(table.keys().columns());
        columns.addAll(values.columns());
        this.insert = "INSERT INTO %s AS stored (%s) SELECT "
                .formatted(
                        table.qualified(), columns.stream().map(Column::quoted).collect(joining(", ")));
        this.onConflict = " ON CONFLICT (%s) DO UPDATE SET %s"
                .formatted(
                        table.keys().indexed(),
                        values.each().stream()
                                .map(PartSql::merge)
                                .filter(set -> !set.isEmpty())
                                .collect(joining(", ")));
    }

    void write(Connection connection, List<Delta<V>> deltas) throws SQLException {
        int keyColumns = table.keys().columns().size();
        BytesMerger inJava = new BytesMerger(table, values);
        List<@Nullable Object> cells = new ArrayList<>();
        int from = 0;
        long bytes = 0;
        for (int i = 0; i < deltas.size(); i++) {
            Delta<V> delta = deltas.get(i);
            List<@Nullable Object> split = parts.split(delta.state());
            int rowStart = cells.size();
            for (int column = 0; column < keyColumns; column++) {
                cells.add(delta.key().get(column));
            }
            for (int part = 0; part < split.size(); part++) {
                values.each().get(part).addCells(split.get(part), cells);
            }
            bytes += inJava.add(delta.key(), split);
            for (int cell = rowStart; cell < cells.size(); cell++) {
                bytes += sizeOf(cells.get(cell));
            }
            if (i + 1 == deltas.size() || i + 1 - from == CHUNK_ROWS || bytes >= CHUNK_BYTES) {
                upsert(connection, cells, inJava);
                cells.clear();
                from = i + 1;
                bytes = 0;
            }
        }
    }

    private static int sizeOf(@Nullable Object cell) {
        return cell instanceof String text ? text.length() : cell instanceof byte[] bytes ? bytes.length : Long.BYTES;
    }

    private void upsert(Connection connection, List<@Nullable Object> cells, BytesMerger inJava) throws SQLException {
        StringJoiner sql = new StringJoiner(", ", insert, onConflict);
        List<Object> arrays = new ArrayList<>();
        for (int column = 0; column < columns.size(); column++) {
            List<@Nullable Object> own = new ArrayList<>(cells.size() / columns.size());
            for (int cell = column; cell < cells.size(); cell += columns.size()) {
                own.add(cells.get(cell));
            }
            Wire wire = columns.get(column).wire().suiting(own);
            sql.add(wire.unnestAs(columns.get(column).type()));
            arrays.add(wire.array(connection, own));
        }
        if (inJava.isEmpty()) {
            Sql.update(connection, sql.toString(), arrays);
        } else {
            inJava.upsertThenMerge(connection, sql.toString(), arrays);
        }
    }
}
