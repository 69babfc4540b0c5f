package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import javax.sql.DataSource;

/** Runs work on a data source, in a transaction of its own or inside the caller's, which it never ends. */
final class Database {
    @FunctionalInterface
    interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    private interface LookUp {
        String run() throws SQLException;
    }

    private final DataSource dataSource;
    private final String target;

    Database(DataSource dataSource, String target) {
        this.dataSource = requireNonNull(dataSource, "dataSource");
        this.target = target;
    }

    <T> T write(Work<T> work) {
        return write(Grants.NONE, work);
    }

    <T> T write(Grants needed, Work<T> work) {
        try (Connection connection = dataSource.getConnection();
                Transactions transactions = new Transactions(connection)) {
            if (!OpenTransaction.endUnlessCallers(dataSource, connection)) {
                throw new IllegalStateException("the DataSource handed out a connection that is in a transaction of the"
                        + " caller's, which a write to " + target + " would commit; pass the pool itself, or call this"
                        + " outside the transaction, or join it with commit(connection, ...)");
            }
            try {
                return transactions.write(work);
            } catch (SQLException e) {
                throw explained(e, () -> transactions.read(needed::missing));
            }
        } catch (SQLException e) {
            throw failure(e, "");
        }
    }

    <T> T read(Work<T> work) {
        try (Connection connection = dataSource.getConnection()) {
            return read(connection, work);
        } catch (SQLException e) {
            throw failure(e, "");
        }
    }

    /** As {@link #read}, with a limit on each wait for the server, unless the connection has one. */
    <T> T readWithin(int millis, Work<T> work) {
        try (Connection connection = dataSource.getConnection()) {
            int own = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, own == 0 ? millis : own);
            try {
                return read(connection, work);
            } finally {
                restoreTimeout(connection, own);
            }
        } catch (SQLException e) {
            throw failure(e, "");
        }
    }

    private static void restoreTimeout(Connection connection, int millis) {
        try {
            connection.setNetworkTimeout(Runnable::run, millis);
        } catch (SQLException closed) {
            // The read has reported why.
        }
    }

    private <T> T read(Connection connection, Work<T> work) throws SQLException {
        try (Transactions transactions = new Transactions(connection)) {
            return OpenTransaction.endUnlessCallers(dataSource, connection)
                    ? transactions.read(work)
                    : transactions.readInCallers(work);
        }
    }

    /** Runs inside the caller's transaction, which a failure leaves as it was. */
    <T> T join(Connection connection, Grants needed, Work<T> work) {
        try (Transactions transactions = new Transactions(connection)) {
            if (connection.getAutoCommit()) {
                throw new IllegalArgumentException(
                        "the connection is in auto-commit mode; call setAutoCommit(false), and commit it afterwards");
            }
            try {
                return transactions.writeInCallers(work);
            } catch (SQLException e) {
                throw explained(e, () -> transactions.readInCallers(needed::missing));
            }
        } catch (SQLException e) {
            throw failure(e, "");
        }
    }

    StoreException failure(SQLException cause, String explanation) {
        return new StoreException(target, cause, explanation);
    }

    private StoreException explained(SQLException failure, LookUp missingGrants) {
        try {
            return failure(failure, Grants.areLacking(failure) ? missingGrants.run() : "");
        } catch (SQLException unknown) {
            suppress(failure, unknown);
            return failure(failure, "");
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
    static void suppress(Throwable kept, Throwable other) {
        if (kept != other) {
            kept.addSuppressed(other);
        }
    }
}
