package dev.upsum.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** How far into each source one table has counted. */
record Positions(String table, String target) {
    static final String TABLE = "upsum_positions";

    private static final int LONGEST_SOURCE_BYTES = 2_000;

    String ddl() {
        return """
                CREATE TABLE IF NOT EXISTS %s (
                    target text NOT NULL,
                    source text NOT NULL,
                    position bigint NOT NULL,
                    PRIMARY KEY (target, source)
                ) WITH (fillfactor = 50)""".formatted(table);
    }

    /** A new table has counted nothing, whatever a dropped one of its name had. */
    String resetDdl(String totalsTable) {
        // Guarded, since a tool that carries on after errors may run the script against a table that is in use.
        return "DELETE FROM %s WHERE target = %s AND NOT EXISTS (SELECT FROM %s)"
                .formatted(table, Sql.literal(target), totalsTable);
    }

    /** In one statement, since a first commit adds both. */
    boolean areMissingFor(Connection connection, String totalsTable) throws SQLException {
        String sql = "SELECT FROM %s WHERE NOT EXISTS (SELECT FROM %s WHERE target = ?)".formatted(totalsTable, table);
        return Sql.hasRows(connection, sql, List.of(target));
    }

    /** Waits for the commits under way and keeps new ones out, as a first one has no row yet that could be locked. */
    void lockAll(Connection connection) throws SQLException {
        Sql.execute(connection, "LOCK TABLE " + table + " IN SHARE ROW EXCLUSIVE MODE");
    }

    /** Needs the right to delete only if there is something to. */
    void clear(Connection connection) throws SQLException {
        if (!read(connection).isEmpty()) {
            Sql.update(connection, "DELETE FROM " + table + " WHERE target = ?", List.of(target));
        }
    }

    Map<String, Long> read(Connection connection) throws SQLException {
        Map<String, Long> positions = new TreeMap<>();
        String sql = "SELECT source, position FROM " + table + " WHERE target = ?";
        Sql.query(connection, sql, List.of(target), row -> Map.entry(row.getString(1), row.getLong(2)))
                .forEach(entry -> positions.put(entry.getKey(), entry.getValue()));
        return Collections.unmodifiableMap(positions);
    }

    /** In the order of their names, so that two consumers cannot deadlock. The caller rolls back if this throws. */
    void move(Connection connection, Map<String, Long> expected, Map<String, Long> next) throws SQLException {
        String insert = "INSERT INTO " + table + " (position, target, source) VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
        String update = "UPDATE " + table + " SET position = ? WHERE target = ? AND source = ? AND position = ?";
        for (Map.Entry<String, Long> move : new TreeMap<>(next).entrySet()) {
            String source = requireSource(move.getKey());
            Long from = expected.get(source);
            Long to = requireNonNull(move.getValue(), "a next position");
            long moved = from == null
                    ? Sql.update(connection, insert, List.of(to, target, source))
                    : Sql.update(connection, update, List.of(to, target, source, from));
            if (moved == 0) {
                throw new PositionConflictException(
                        source, from, read(connection).get(source));
            }
        }
    }

    private static String requireSource(String source) {
        if (!Sql.isStorable(source) || source.getBytes(UTF_8).length > LONGEST_SOURCE_BYTES) {
            throw new IllegalArgumentException("the name of a source must be at most " + LONGEST_SOURCE_BYTES
                    + " bytes of Unicode without NUL, but was \"" + Sql.escape(source, "") + "\"; choose another");
        }
        return source;
    }
}
