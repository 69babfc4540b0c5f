package dev.upsum.postgres;

import dev.upsum.postgres.ColumnPlan.NewColumn;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks that a table is what its DDL makes, and if it may, creates it and adds the columns of new measures. Thread-safe. */
record TableOpener<K, V>(
        Database database, TableSpec<K, V> spec, @Nullable String schemaName, boolean creates, boolean needsRejects) {
    /*
     * While ALTER TABLE waits for its lock, every reader and writer waits behind it. So it waits only briefly, and lets them work
     * between its tries. One try in a few outlasts deadlock_timeout, after which autovacuum gives way.
     */
    private static final int[] LOCK_WAITS_MILLIS = {100, 200, 400, 1_200};
    private static final long PAUSE_MILLIS = 300;
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    TotalsTable<K, V> open() {
        long began = System.nanoTime();
        for (int tries = 0; ; tries++) {
            int lockWait = LOCK_WAITS_MILLIS[tries % LOCK_WAITS_MILLIS.length];
            try {
                return database.write(connection -> open(connection, lockWait));
            } catch (StoreException e) {
                if (!(e.getCause() instanceof SQLException failure
                        && LOCK_NOT_AVAILABLE.equals(failure.getSQLState()))) {
                    throw e;
                } else if (System.nanoTime() - began > PATIENCE.toNanos() || !awaitPresentUsers(began)) {
                    throw database.failure(
                            failure,
                            "; other transactions kept the table in use, so it was not changed; end the long ones, and open it again");
                }
            }
        }
    }

    /** No try can succeed before the transactions that now use the table have ended, and each would hold up the others. */
    private boolean awaitPresentUsers(long began) {
        try {
            Set<String> present = new HashSet<>(database.read(this::users));
            do {
                Thread.sleep(PAUSE_MILLIS);
                present.retainAll(database.read(this::users));
            } while (!present.isEmpty() && System.nanoTime() - began < PATIENCE.toNanos());
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** But for vacuums, which give way only to a try, and for the marks of serializable readers, which block nothing. */
    private List<String> users(Connection connection) throws SQLException {
        String sql = """
                SELECT virtualtransaction FROM pg_locks
                WHERE relation = to_regclass(?) AND granted AND mode NOT IN ('ShareUpdateExclusiveLock', 'SIReadLock')
                    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())""";
        String table = Schema.find(connection, schemaName, spec.name()).qualify(spec.name());
        return Sql.query(connection, sql, List.of(table), row -> row.getString(1));
    }

    /** The quoted schema of the hll extension, if the database has it. */
    static @Nullable String hllSchema(Connection connection) throws SQLException {
        return Sql.value(
                        connection,
                        "SELECT (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'hll')",
                        row -> Optional.ofNullable(row.getString(1)))
                .orElse(null);
    }

    private TotalsTable<K, V> open(Connection connection, int lockWaitMillis) throws SQLException {
        if (creates) {
            // The session's own limits are for its queries, and may be shorter than another instance's turn.
            Sql.execute(connection, "SET LOCAL statement_timeout = 0");
            Sql.execute(connection, "SET LOCAL lock_timeout = " + PATIENCE.toMillis());
            Schema.lockCreation(connection);
        }
        String name = spec.name();
        Schema schema = Schema.find(connection, schemaName, name);
        boolean isNew = creates && !schema.has(connection, name);
        schema.require(
                connection,
                name,
                creates,
                isNew
                        ? new TableDdl(spec, Bookkeeping.forNewTable(connection, schema, name))
                                .create(hllSchema(connection))
                        : List.of());
        TotalsTable<K, V> table = check(connection, schema, lockWaitMillis);
        Bookkeeping bookkeeping = table.bookkeeping();
        bookkeeping.require(
                connection, Ledger.TABLE, creates, bookkeeping.ledger().ddl());
        bookkeeping.require(
                connection, Positions.TABLE, creates, bookkeeping.positions().ddl());
        if (needsRejects) {
            bookkeeping.require(
                    connection, Rejects.TABLE, creates, bookkeeping.rejects().ddl());
        }
        if (isNew) {
            bookkeeping.positions().clear(connection);
        }
        return table;
    }

    private TotalsTable<K, V> check(Connection connection, Schema schema, int lockWaitMillis) throws SQLException {
        String table = schema.qualify(spec.name());
        String line = TableComment.read(connection, schema, spec.name());
        TableComment wanted = spec.comment(false, "");
        TableComment comment = TableComment.parse(line)
                .filter(stored -> stored.agreesWith(wanted))
                .orElseThrow(() -> mismatch(
                        table,
                        "its comment says [" + line + "], but these keys and this aggregator need [" + wanted + "]"));
        ColumnPlan<V> plan = plan(connection, table);
        // Were NULLs distinct, each flush would add rows instead of merging them, and without an error.
        String unique = "SELECT 1 FROM pg_index WHERE indrelid = ?::regclass AND indisvalid AND indnullsnotdistinct"
                + " AND indexprs IS NOT NULL AND indnkeyatts = ?";
        if (!Sql.hasRows(
                connection, unique, List.of(table, spec.keys().columns().size()))) {
            throw mismatch(table, "it has no unique index on (" + spec.keys().indexed() + ") NULLS NOT DISTINCT");
        }
        Bookkeeping bookkeeping = new Bookkeeping(schema, comment.suffix(), spec.name());
        if (!plan.newColumns().isEmpty()) {
            add(connection, table, new TableDdl(spec, bookkeeping), plan.newColumns(), lockWaitMillis);
        }
        return new TotalsTable<>(
                new TableSpec<>(
                        spec.name(),
                        spec.keys(),
                        spec.parts(),
                        spec.bucketsLabel().or(comment::buckets)),
                bookkeeping,
                plan.values());
    }

    private ColumnPlan<V> plan(Connection connection, String table) throws SQLException {
        List<StoredColumn> stored = StoredColumn.allOf(connection, table);
        // With no id, a logical replica finds rows by all their columns, and it cannot compare an hll.
        boolean hasId = stored.stream().anyMatch(column -> column.name().equals(TotalsTable.ROW_ID));
        String hllSchema = hasId ? hllSchema(connection) : null;
        try {
            for (Column key : spec.keys().columns()) {
                ColumnPlan.require(
                        stored.stream()
                                .filter(column -> column.name().equals(key.name()))
                                .findAny()
                                .orElse(null),
                        key);
            }
            return new ColumnPlan<>(spec.parts(), spec.keys(), stored, hllSchema);
        } catch (IllegalArgumentException e) {
            throw mismatch(table, String.valueOf(e.getMessage()));
        }
    }

    private void add(Connection connection, String table, TableDdl ddl, List<NewColumn> columns, int lockWaitMillis)
            throws SQLException {
        List<String> statements = ddl.add(columns);
        if (!creates) {
            throw new IllegalArgumentException(
                    "the table " + table + " lacks the columns of some measures; let createTable() add them, or run: "
                            + Sql.script(statements));
        }
        Sql.execute(connection, "SET LOCAL lock_timeout = " + lockWaitMillis);
        try {
            for (String statement : statements) {
                Sql.execute(connection, statement);
            }
        } catch (SQLException e) {
            if (Grants.areLacking(e)) {
                throw database.failure(e, "; have the owner run: " + Sql.script(statements));
            }
            throw e;
        }
    }

    private static IllegalArgumentException mismatch(String table, String difference) {
        return new IllegalArgumentException("cannot use the table " + table + ": " + difference
                + "; use the settings that it was made for, or another table");
    }
}
