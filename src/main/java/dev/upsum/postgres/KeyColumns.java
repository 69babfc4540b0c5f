package dev.upsum.postgres;

import static java.util.stream.Collectors.joining;

import dev.upsum.KeyCodec;
import dev.upsum.KeyColumn;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that identify a row: one for each field of the key, then {@code escaped_key}.
 *
 * <p>A field that PostgreSQL cannot hold is NULL in its own column, and written without loss in {@code escaped_key}. The
 * unique index covers a hash of that, so every key has a row of its own. The overflow is the row whose fields are all NULL
 * and whose {@code escaped_key} is {@code overflow}. All of this is the permanent format in docs/postgres-format.md.
 */
final class KeyColumns<K> {
    static final String ESCAPED = "escaped_key";
    static final String OVERFLOW = "overflow";

    private static final String HASH = "sha256(decode(%s, 'escape'))";
    private static final int MOST_FIELDS = 31; // an index has at most 32 columns
    private static final int TEXT_BYTES = 2_048; // an index entry has at most 2,704
    private static final Set<String> RESERVED = Set.of(
            ESCAPED,
            "count",
            "sum",
            "min",
            "max",
            "sum_squares",
            "last_value",
            "last_time",
            "last_nanos",
            "hll",
            "bins",
            "bin_values",
            "bin_counts",
            "tableoid",
            "xmin",
            "cmin",
            "xmax",
            "cmax",
            "ctid");

    private final KeyCodec<K> codec;
    private final List<KeyColumn> fields;
    private final List<Column> columns = new ArrayList<>();
    private final int longestTextBytes;

    KeyColumns(KeyCodec<K> codec) {
        this.codec = codec;
        this.fields = codec.columns();
        if (fields.size() > MOST_FIELDS) {
            throw new IllegalArgumentException("a stored key has at most " + MOST_FIELDS + " columns, but " + codec
                    + " has " + fields.size() + "; join some fields into one");
        }
        Set<String> taken = new HashSet<>(RESERVED);
        if (isBucketed()) {
            taken.add("bucket");
        }
        for (KeyColumn field : fields) {
            String name = field.isBucket() ? field.name() : freeName(field.name(), taken);
            columns.add(new Column(name, FieldType.sql(field.type()), FieldType.wire(field.type())));
        }
        columns.add(new Column(ESCAPED, "text", Wire.TEXT));
        long texts = fields.stream()
                .filter(field -> field.type() == KeyColumn.Type.STRING)
                .count();
        longestTextBytes = TEXT_BYTES / (int) Math.max(1, texts);
    }

    private static String freeName(String wanted, Set<String> taken) {
        String name = wanted;
        while (!taken.add(name)) {
            name = "key_" + name;
        }
        return Sql.requireName(name, "key column");
    }

    List<Column> columns() {
        return columns;
    }

    boolean isBucketed() {
        return fields.get(fields.size() - 1).isBucket();
    }

    String names() {
        return columns.stream().map(Column::quoted).collect(joining(", "));
    }

    KeyCodec<K> codec() {
        return codec;
    }

    /** The places of all the key's fields. That of {@code escaped_key} follows them. */
    List<Integer> allFields() {
        return IntStream.range(0, fields.size()).boxed().toList();
    }

    String quoted(int column) {
        return columns.get(column).quoted();
    }

    String indexed() {
        return columns.stream().map(column -> indexed(column, column.quoted())).collect(joining(", "));
    }

    private static String indexed(Column column, String value) {
        return column.name().equals(ESCAPED) ? HASH.formatted(value) : value;
    }

    /** The expression that the unique index has for a column, of this value. */
    String indexed(int column, String value) {
        return indexed(columns.get(column), value);
    }

    RowKey overflow() {
        @Nullable Object[] values = new Object[columns.size()];
        values[fields.size()] = OVERFLOW;
        return new RowKey(values);
    }

    RowKey toRow(K key) {
        List<@Nullable Object> given = codec.toColumns(key);
        @Nullable Object[] values = new Object[columns.size()];
        String escaped = null;
        for (int i = 0; i < fields.size(); i++) {
            Object value = given.get(i);
            if (value == null || fits(value)) {
                values[i] = value;
            } else {
                escaped = (escaped == null ? "" : escaped + ",") + entry(i, value);
            }
        }
        values[fields.size()] = escaped;
        return new RowKey(values);
    }

    boolean fits(Object value) {
        return FieldType.fits(value, longestTextBytes);
    }

    /** What {@code escaped_key} has for a field that does not fit. */
    static String entry(int field, Object value) {
        // Backslashes too, which decode(..., 'escape') would interpret.
        return (field + 1) + "=" + Sql.escape(value.toString(), ",\\");
    }

    /** From a result that starts with these fields and then {@code escaped_key}. The other fields are null. */
    RowKey read(ResultSet row, List<Integer> selected) throws SQLException {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < selected.size(); i++) {
            values[selected.get(i)] = FieldType.read(fields.get(selected.get(i)).type(), row, i + 1);
        }
        values[fields.size()] = row.getString(selected.size() + 1);
        return new RowKey(values);
    }

    boolean isOverflow(RowKey row) {
        return OVERFLOW.equals(row.get(fields.size()));
    }

    /** The value of each field, escaped or not. */
    List<@Nullable Object> valuesOf(RowKey row) {
        @Nullable Object[] values = new Object[fields.size()];
        Arrays.setAll(values, row::get);
        if (row.get(fields.size()) instanceof String escaped) {
            for (String entry : escaped.split(",", -1)) {
                int field = Integer.parseInt(entry, 0, entry.indexOf('='), 10) - 1;
                values[field] = valueOfEntry(field, entry);
            }
        }
        return Arrays.asList(values);
    }

    Object valueOfEntry(int field, String entry) {
        return FieldType.parse(fields.get(field).type(), Sql.unescape(entry.substring(entry.indexOf('=') + 1)));
    }
}
