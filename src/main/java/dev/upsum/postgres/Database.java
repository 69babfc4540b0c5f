package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import javax.sql.DataSource;

/** Runs work in transactions, and leaves each connection as it found it. */
final class Database {
    /*
     * Read committed, whatever the pool's level: a retry must wait for its earlier self and then see it, and concurrent
     * upserts must not fail each other. A commit must be on disk before the spool lets go of the batch. And a transaction
     * whose client has vanished must not keep its locks until TCP notices. All three end with the transaction.
     */
    private static final String BEGIN_WRITE = """
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
            SELECT set_config('idle_in_transaction_session_timeout', '1min', true)
            WHERE current_setting('idle_in_transaction_session_timeout') = '0'""";

    @FunctionalInterface
    interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    private final DataSource dataSource;
    private final String target;

    Database(DataSource dataSource, String target) {
        this.dataSource = requireNonNull(dataSource, "dataSource");
        this.target = target;
    }

    <T> T write(Work<T> work) {
        return inTransaction(connection -> {
            Sql.execute(connection, BEGIN_WRITE);
            T result = work.run(connection);
            connection.commit();
            return result;
        });
    }

    /** In a transaction too, since the driver streams rows only there. */
    <T> T read(Work<T> work) {
        return inTransaction(connection -> {
            T result = work.run(connection);
            connection.rollback();
            return result;
        });
    }

    private <T> T inTransaction(Work<T> work) {
        try (Connection connection = dataSource.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(false);
            T result;
            try {
                result = work.run(connection);
            } catch (SQLException | RuntimeException | Error e) {
                try {
                    connection.rollback();
                    // Only after a rollback that worked: turning auto-commit on commits.
                    connection.setAutoCommit(autoCommit);
                } catch (SQLException broken) {
                    suppress(e, broken);
                }
                throw e;
            }
            connection.setAutoCommit(autoCommit);
            return result;
        } catch (SQLException e) {
            throw new StoreException(target, e);
        }
    }

    /** Runs inside the caller's transaction, which a failure leaves as it was. */
    <T> T join(Connection connection, Work<T> work) {
        try {
            if (connection.getAutoCommit()) {
                throw new IllegalArgumentException(
                        "the connection is in auto-commit mode; call setAutoCommit(false), and commit it afterwards");
            }
            return allOrNothing(connection, work);
        } catch (SQLException e) {
            throw new StoreException(target, e);
        }
    }

    static <T> T allOrNothing(Connection connection, Work<T> work) throws SQLException {
        Savepoint start = connection.setSavepoint();
        T result;
        try {
            result = work.run(connection);
        } catch (SQLException | RuntimeException | Error e) {
            try {
                connection.rollback(start);
                connection.releaseSavepoint(start);
            } catch (SQLException broken) {
                suppress(broken, e);
                throw broken;
            }
            throw e;
        }
        connection.releaseSavepoint(start);
        return result;
    }

    @SuppressWarnings("ReferenceEquality") // a broken connection may throw one object twice
    private static void suppress(Throwable kept, Throwable other) {
        if (kept != other) {
            kept.addSuppressed(other);
        }
    }
}
