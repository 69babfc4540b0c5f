package dev.upsum.clickhouse;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.upsum.store.internal.RowId;
import dev.upsum.store.internal.RowText;
import dev.upsum.store.internal.StoreLayout;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The table that holds each writer's running totals, a row for each key. A flush replaces a row with a later version, so an insert
 * that comes after its own retry changes nothing. Immutable.
 */
final class RowsTable<K, V> {
    static final String ENGINE =
            "ReplacingMergeTree(upsum_version) ORDER BY (upsum_time, upsum_key, upsum_seconds, upsum_nanos, upsum_writer)";

    /** For {@link #idOf}. */
    static final List<String> ID = List.of("upsum_seconds", "upsum_nanos", "upsum_key");

    /**
     * @param recent the batches in it that the ledger may lack
     * @param state as {@link RowText} writes it; the other columns of parts are copies
     * @param foreign the cells of {@link StoredRows#foreign}, as text
     */
    record Row(RowId id, long version, List<Long> recent, String state, List<String> foreign) {}

    final StoreLayout<K, V> layout;
    final String name;
    final String ownName;
    private final List<Column> fields = new ArrayList<>();
    private final List<PartColumns> parts = new ArrayList<>();

    RowsTable(StoreLayout<K, V> layout, Server server, String ownName) {
        this.layout = layout;
        this.name = server.qualify(ownName);
        this.ownName = ownName;
        layout.keys().fields().forEach(field -> fields.add(FieldColumns.of(field, fields.size())));
        layout.parts().list().forEach(part -> parts.add(PartColumns.of(part, parts.size())));
    }

    List<PartColumns> parts() {
        return parts;
    }

    /** The type of each column that an insert fills, in the order of {@link #write}. */
    Map<String, String> types() {
        Map<String, String> types = new LinkedHashMap<>();
        types.put("upsum_time", "DateTime");
        types.put("upsum_key", "String");
        types.put("upsum_seconds", "Int64");
        types.put("upsum_nanos", "Int32");
        types.put("upsum_writer", "String");
        types.put("upsum_version", "UInt64");
        types.put("upsum_recent", "String");
        types.put("upsum_written", "Int64");
        types.put("upsum_deadline", "DateTime");
        types.put("upsum_state", "String");
        types.put("upsum_plain", "UInt8");
        fields.forEach(column -> types.put(column.name(), column.type()));
        parts.forEach(part -> part.columns().forEach(column -> types.put(column.name(), column.type())));
        return types;
    }

    void write(Row row, UUID writer, long writtenMicros, long deadline, RowBinary out) {
        Instant bucket = requireNonNullElse(row.id.bucket(), Instant.EPOCH);
        List<@Nullable Object> values = layout.rows().read(row.state);
        List<@Nullable Object> key = row.id.equals(RowId.OVERFLOW)
                ? Collections.nCopies(fields.size(), null)
                : layout.keys().valuesOf(row.id);
        out.whole(Sql.dateTime(bucket), Integer.BYTES)
                .string(row.id.text())
                .int64(bucket.getEpochSecond())
                .whole(bucket.getNano(), Integer.BYTES)
                .string(writer.toString())
                .int64(row.version)
                .string(row.recent.stream().map(String::valueOf).collect(joining(" ")))
                .int64(writtenMicros)
                .whole(deadline, Integer.BYTES)
                .string(row.state)
                .flag(row.foreign.isEmpty()
                        && IntStream.range(0, parts.size())
                                .allMatch(i -> parts.get(i).holds(values.get(i))));
        fields.forEach(column -> column.write().accept(key.get(column.source()), out));
        parts.forEach(part ->
                part.columns().forEach(column -> column.write().accept(values.get(column.source()), out)));
    }

    /** From a row of a result that starts with {@link #ID}. */
    RowId idOf(String[] row) {
        boolean hasBucket = layout.keys().isBucketed() && !row[2].equals(RowId.OVERFLOW.text());
        return new RowId(
                hasBucket ? Instant.ofEpochSecond(Long.parseLong(row[0]), Long.parseLong(row[1])) : null, row[2]);
    }

    /** The view's columns for this instance's key and measures. */
    List<ViewColumn> shown() {
        List<ViewColumn> shown = new ArrayList<>();
        if (layout.keys().isBucketed()) {
            shown.add(new ViewColumn("bucket", "upsum_time"));
        }
        fields.forEach(column -> shown.add(
                new ViewColumn(layout.keys().fields().get(column.source()).name(), column.name())));
        shown.add(new ViewColumn("is_overflow", "upsum_key = " + Sql.text(RowId.OVERFLOW.text())));
        parts.forEach(part -> shown.addAll(part.shown()));
        return shown;
    }

    String viewQuery(Map<String, ViewColumn> columns) {
        return "SELECT %s FROM %s FINAL GROUP BY upsum_time, %s, %s"
                .formatted(
                        columns.entrySet().stream()
                                .map(column -> column.getValue().expression() + " AS " + Sql.name(column.getKey()))
                                .collect(joining(", ")),
                        name,
                        String.join(", ", ID),
                        fields.stream().map(Column::name).collect(joining(", ")));
    }
}
