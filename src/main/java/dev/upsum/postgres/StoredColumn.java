package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A column that a table has.
 *
 * @param type as {@code format_type} writes it
 * @param hllSchema the quoted schema of its type, if that is {@code hll}
 * @param comment the first line; empty if there is none
 */
record StoredColumn(String name, String type, @Nullable String hllSchema, String comment) {
    static List<StoredColumn> allOf(Connection connection, String qualifiedTable) throws SQLException {
        String sql = """
                SELECT attname, format_type(atttypid, atttypmod),
                       CASE typname WHEN 'hll' THEN typnamespace::regnamespace::text END, col_description(attrelid, attnum)
                FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
                WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped""";
        return Sql.query(
                connection,
                sql,
                List.of(qualifiedTable),
                row -> new StoredColumn(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        Objects.toString(row.getString(4), "")
                                .lines()
                                .findFirst()
                                .orElse("")));
    }

    /** format_type names the schema of hll only where the search path lacks it. */
    boolean hasTypeOf(Column wanted) {
        return wanted.type().equals(type) || wanted.type().endsWith("." + type);
    }
}
