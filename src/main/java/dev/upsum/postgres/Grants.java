package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The privileges that some work needs, so that a refusal can name all that are missing and not only the first. */
record Grants(Map<String, List<String>> byTable) {
    static final Grants NONE = new Grants(Map.of());

    /** An upsert reads the row that it changes. */
    static final List<String> UPSERT = List.of("SELECT", "INSERT", "UPDATE");

    static boolean areLacking(SQLException failure) {
        return "42501".equals(failure.getSQLState());
    }

    /** Also these, on a qualified table. One that does not exist needs none. */
    Grants and(String table, List<String> privileges) {
        Map<String, List<String>> more = new LinkedHashMap<>(byTable);
        more.put(table, privileges);
        return new Grants(more);
    }

    boolean areHeld(Connection connection) throws SQLException {
        return missing(connection).isEmpty();
    }

    /** The end of a message, with the statements that would grant what the current role lacks. Empty if it lacks nothing. */
    String missing(Connection connection) throws SQLException {
        String sql = """
                SELECT string_agg(privilege, ', '), quote_ident(current_user) FROM unnest(string_to_array(?, ',')) AS privilege
                WHERE NOT has_table_privilege(to_regclass(?), privilege) HAVING count(*) > 0""";
        StringJoiner statements = new StringJoiner(" ", "; have the owner run: ", "").setEmptyValue("");
        for (Map.Entry<String, List<String>> need : byTable.entrySet()) {
            Sql.query(
                            connection,
                            sql,
                            List.of(String.join(",", need.getValue()), need.getKey()),
                            row -> "GRANT " + row.getString(1) + " ON " + need.getKey() + " TO " + row.getString(2)
                                    + ";")
                    .forEach(statements::add);
        }
        return statements.toString();
    }
}
