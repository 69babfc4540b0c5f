package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The schema that holds a table and its bookkeeping. Found once, so that no later statement needs the search path. */
record Schema(String name) {
    /** Only for statements that are written with no database to ask. */
    static final Schema ON_THE_PATH = new Schema("");

    private static final int OLDEST_SERVER = 15;
    private static final long CREATION_LOCK = 0x757073756dL; // "upsum"

    // Not to_regclass: its cache can miss a table that another instance created while we waited for the lock.
    private static final String HOLDER = """
            SELECT n.nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relname = ? AND n.nspname = ANY (%1$s) ORDER BY array_position(%1$s, n.nspname)""";

    /** The named schema; or else the first on the search path that has the table; or else the current one. */
    static Schema find(Connection connection, @Nullable String named, String table) throws SQLException {
        requireSuitableServer(connection);
        if (named != null) {
            return new Schema(named);
        }
        String sql = "SELECT coalesce((" + HOLDER.formatted("current_schemas(false)") + " LIMIT 1), current_schema())";
        return Sql.query(connection, sql, List.of(table), row -> Optional.ofNullable(row.getString(1)))
                .get(0)
                .map(Schema::new)
                .orElseThrow(() -> new IllegalStateException(
                        "the search path has no schema that exists; name one with schema(...)"));
    }

    /** Every schema on the search path that has the table, in order. */
    static List<Schema> holding(Connection connection, String table) throws SQLException {
        return Sql.query(
                connection,
                HOLDER.formatted("current_schemas(false)"),
                List.of(table),
                row -> new Schema(row.getString(1)));
    }

    private static void requireSuitableServer(Connection connection) throws SQLException {
        int version = connection.getMetaData().getDatabaseMajorVersion();
        String encoding = Sql.query(connection, "SHOW server_encoding", List.of(), row -> row.getString(1))
                .get(0);
        // In any other encoding, some ordinary key would fail its batch for ever.
        if (version < OLDEST_SERVER || !List.of("UTF8", "SQL_ASCII").contains(encoding)) {
            throw new IllegalStateException("Upsum needs PostgreSQL " + OLDEST_SERVER
                    + " or later and a UTF8 database, but this is version " + version + " in " + encoding);
        }
    }

    /** Until the transaction ends. IF NOT EXISTS alone fails when instances start together. */
    static void lockCreation(Connection connection) throws SQLException {
        Sql.execute(connection, "SELECT pg_advisory_xact_lock(" + CREATION_LOCK + ")");
    }

    String qualify(String table) {
        return equals(ON_THE_PATH) ? Sql.quote(table) : Sql.quote(name) + "." + Sql.quote(table);
    }

    boolean has(Connection connection, String table) throws SQLException {
        String sql = HOLDER.formatted("ARRAY[" + Sql.literal(name) + "]::name[]");
        return Sql.hasRows(connection, sql, List.of(table));
    }

    /** Runs no DDL for a table that exists, so that a role without the right to create may ask for it too. */
    void require(Connection connection, String table, boolean create, List<String> ddl) throws SQLException {
        if (has(connection, table)) {
            return;
        }
        if (!create) {
            throw new IllegalStateException(
                    "the table " + qualify(table)
                            + " does not exist; call the builder's createTable() or createLedger(), or run the statements from PostgresDdl or the builder's ddl");
        }
        for (String statement : ddl) {
            Sql.execute(connection, statement);
        }
    }
}
