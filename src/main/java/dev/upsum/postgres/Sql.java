package dev.upsum.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Quoting, the limits of PostgreSQL's text, and running one statement. */
final class Sql {
    /** PostgreSQL cuts longer names silently, which could make two of them one. */
    static final int LONGEST_NAME_BYTES = 63;

    static final int FETCH_ROWS = 2_000;

    @FunctionalInterface
    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    @FunctionalInterface
    interface RowAction {
        void accept(ResultSet row) throws SQLException;
    }

    /** A parameter that takes the type of its cast. Sent as text, it would be parsed again for each row. */
    record Untyped(String text) {}

    private Sql() {}

    static String requireName(String name, String what) {
        if (name.isEmpty() || !isStorable(name) || name.getBytes(UTF_8).length > LONGEST_NAME_BYTES) {
            throw new IllegalArgumentException("the name of a " + what + " must be 1 to " + LONGEST_NAME_BYTES
                    + " bytes of Unicode without NUL, but was \"" + escape(name, "") + "\"; choose another");
        }
        return name;
    }

    static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** Means the same under either setting of {@code standard_conforming_strings}. */
    static String literal(String text) {
        return (text.contains("\\") ? "E'" : "'") + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    /** The server refuses NUL, and the driver turns a lone surrogate into a question mark. */
    static boolean isStorable(String text) {
        for (int i = 0; i < text.length(); ) {
            int codePoint = text.codePointAt(i);
            if (!isStorable(codePoint)) {
                return false;
            }
            i += Character.charCount(codePoint);
        }
        return true;
    }

    static boolean isStorable(int codePoint) {
        return codePoint != 0 && (codePoint < Character.MIN_SURROGATE || codePoint > Character.MAX_SURROGATE);
    }

    /** Writes what cannot be stored, the percent sign and each of {@code reserved} as % and four hex digits. */
    static String escape(String text, String reserved) {
        StringBuilder escaped = new StringBuilder(text.length());
        text.codePoints().forEach(codePoint -> {
            if (isStorable(codePoint) && codePoint != '%' && reserved.indexOf(codePoint) < 0) {
                escaped.appendCodePoint(codePoint);
            } else {
                escaped.append(String.format(Locale.ROOT, "%%%04X", codePoint));
            }
        });
        return escaped.toString();
    }

    static String unescape(String escaped) {
        StringBuilder text = new StringBuilder(escaped.length());
        int from = 0;
        for (int sign = escaped.indexOf('%'); sign >= 0; sign = escaped.indexOf('%', from)) {
            text.append(escaped, from, sign).append((char) Integer.parseInt(escaped, sign + 1, sign + 5, 16));
            from = sign + 5;
        }
        return text.append(escaped, from, escaped.length()).toString();
    }

    /** One statement only: under prepareThreshold=-1 the driver has the server check them all before it runs the first. */
    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    static String script(List<String> statements) {
        return String.join(";\n", statements) + ";\n";
    }

    /** From the one row of a statement without parameters. */
    static <T> T value(Connection connection, String sql, RowReader<T> reader) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return reader.read(row);
        }
    }

    static boolean hasRows(Connection connection, String sql, List<?> parameters) throws SQLException {
        return !query(connection, sql + " LIMIT 1", parameters, row -> true).isEmpty();
    }

    static long update(Connection connection, String sql, List<? extends @Nullable Object> parameters)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            return statement.executeLargeUpdate();
        }
    }

    static <T> List<T> query(
            Connection connection, String sql, List<? extends @Nullable Object> parameters, RowReader<T> reader)
            throws SQLException {
        List<T> results = new ArrayList<>();
        forEach(connection, sql, parameters, FETCH_ROWS, row -> results.add(reader.read(row)));
        return results;
    }

    static void forEach(
            Connection connection,
            String sql,
            List<? extends @Nullable Object> parameters,
            int fetchRows,
            RowAction action)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, parameters);
            statement.setFetchSize(fetchRows);
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    action.accept(rows);
                }
            }
        }
    }

    private static void bind(PreparedStatement statement, List<? extends @Nullable Object> parameters)
            throws SQLException {
        for (int i = 0; i < parameters.size(); i++) {
            if (parameters.get(i) instanceof Untyped value) {
                statement.setObject(i + 1, value.text, Types.OTHER);
            } else {
                statement.setObject(i + 1, parameters.get(i));
            }
        }
    }
}
