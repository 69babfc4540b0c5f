package dev.upsum.postgres;

import dev.upsum.postgres.Database.Work;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Optional;

/** Transactions on one connection, which is left as it was found once this is closed. For one thread. */
final class Transactions implements AutoCloseable {
    /** Whatever the server's settings: floats with every digit, type names unquoted, and NULL in an array as null. */
    private static final String EXACT_TEXT = """
            set_config('extra_float_digits', '3', true), set_config('quote_all_identifiers', 'off', true),
            set_config('array_nulls', 'on', true)""";

    /*
     * A commit must be on disk before the spool lets go of the batch. And a transaction whose client has vanished must not
     * keep its locks until TCP notices. Both end with the transaction.
     */
    private static final String SAFE_WRITES = """
            CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END,
            CASE current_setting('idle_in_transaction_session_timeout')
                WHEN '0' THEN set_config('idle_in_transaction_session_timeout', '1min', true) END""";

    /*
     * The server overrates the cost of a selection's union, and would compile it or start workers for longer than it runs. And a plan
     * that it keeps for any parameters takes a wide range for a narrow one.
     */
    private static final String PLAIN_PLANS = """
            set_config('jit', 'off', true), set_config('enable_parallel_append', 'off', true),
            set_config('plan_cache_mode', 'force_custom_plan', true)""";

    private final Connection connection;
    private final StatementNames names;

    /** Assumed until the server has answered. */
    private boolean pooled = true;

    Transactions(Connection connection) throws SQLException {
        this.connection = connection;
        this.names = StatementNames.suspend(connection);
    }

    /** In a transaction of its own. Returns only if the server says that it is committed. */
    <T> T write(Work<T> work) throws SQLException {
        return orRollBack(same -> {
            // Whatever the pool's level: a retry must wait for its earlier self and then see it, and concurrent upserts
            // must not fail each other.
            Sql.execute(same, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            T result = run(EXACT_TEXT + ", " + SAFE_WRITES, work);
            commit();
            return result;
        });
    }

    /** In a transaction of its own too, since the driver streams rows only there. */
    <T> T read(Work<T> work) throws SQLException {
        return orRollBack(same -> {
            T result = run(EXACT_TEXT + ", " + PLAIN_PLANS, work);
            rollBack();
            return result;
        });
    }

    /** In the caller's transaction, which a failure leaves as it was. */
    <T> T writeInCallers(Work<T> work) throws SQLException {
        return Database.allOrNothing(connection, same -> run("NULL", work));
    }

    /** In the caller's transaction, from which it then takes back its own settings and locks. */
    <T> T readInCallers(Work<T> work) throws SQLException {
        return Database.allOrNothing(connection, same -> {
            Savepoint start = same.setSavepoint();
            T result = run(EXACT_TEXT, work);
            same.rollback(start);
            return result;
        });
    }

    @Override
    public void close() {
        names.close();
    }

    private <T> T run(String settings, Work<T> work) throws SQLException {
        pooled = names.staySuspended(
                Sql.value(connection, "SELECT pg_backend_pid(), " + settings, row -> row.getInt(1)));
        return work.run(connection);
    }

    private <T> T orRollBack(Work<T> work) throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        connection.setAutoCommit(false);
        T result;
        try {
            result = work.run(connection);
        } catch (SQLException | RuntimeException | Error e) {
            try {
                rollBack();
                // Only after a rollback that worked: turning auto-commit on commits.
                connection.setAutoCommit(autoCommit);
            } catch (SQLException broken) {
                Database.suppress(e, broken);
            }
            throw e;
        }
        connection.setAutoCommit(autoCommit);
        return result;
    }

    private void commit() throws SQLException {
        Optional<String> id = Sql.value(
                connection,
                "SELECT pg_current_xact_id_if_assigned()::text",
                row -> Optional.ofNullable(row.getString(1)));
        endBehindPooler("COMMIT");
        connection.commit();
        if (id.isPresent()) {
            // A commit that returns is no proof: something between us and the server may have run another statement.
            String status = Sql.value(
                    connection,
                    "SELECT pg_xact_status(" + Sql.literal(id.get()) + "::xid8)",
                    row -> String.valueOf(row.getString(1)));
            if (!status.equals("committed")) {
                throw new SQLException(
                        "the commit returned, but the server says that the transaction is " + status
                                + "; behind a pooler in transaction mode, set the driver's prepareThreshold=0",
                        "40003");
            }
            rollBack();
        }
    }

    private void rollBack() throws SQLException {
        endBehindPooler("ROLLBACK");
        connection.rollback();
    }

    /** The driver's own COMMIT and ROLLBACK are named statements. After this, it finds nothing left to send. */
    private void endBehindPooler(String statement) throws SQLException {
        if (pooled) {
            Sql.execute(connection, statement);
        }
    }
}
