package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that is open on a connection as the data source hands it out. Either the caller is working in it, and it
 * must not be ended, or a pool without auto-commit left it after setting the connection up, and a rollback would undo that.
 */
final class OpenTransaction {
    private static final String ACTIVE_TRANSACTION = "25001";
    private static final @Nullable Class<?> SPRING =
            Driver.find("org.springframework.transaction.support.TransactionSynchronizationManager");

    private static final @Nullable Class<?> SPRINGS_PROXY =
            Driver.find("org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy");

    // A transaction that has written holds a lock on its id. Objects below 16384 are the system's own.
    private static final String HOLDS_LOCKS = """
            SELECT EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND locktype <> 'virtualxid'
                AND (relation IS NULL OR relation >= 16384))""";

    private OpenTransaction() {}

    /** Commits a pool's set-up. Returns false if the connection is in a transaction of the caller's, which stays open. */
    static boolean endUnlessCallers(DataSource from, Connection connection) throws SQLException {
        if (!isOpen(connection)) {
            return true;
        }
        // What HikariCP hands out itself is nobody else's.
        boolean borrowed = connection.getClass().getName().startsWith("com.zaxxer.hikari.");
        if (!borrowed && (isSprings(from) || Sql.value(connection, HOLDS_LOCKS, row -> row.getBoolean(1)))) {
            return false;
        }
        Sql.execute(connection, "COMMIT");
        return true;
    }

    /** JDBC has no call that asks, but has one that is forbidden in a transaction, and costs no round trip. */
    private static boolean isOpen(Connection connection) throws SQLException {
        try {
            if (!connection.getAutoCommit()) {
                connection.setReadOnly(connection.isReadOnly());
            }
            return false;
        } catch (SQLException e) {
            if (ACTIVE_TRANSACTION.equals(e.getSQLState())) {
                return true;
            }
            throw e;
        }
    }

    /** The server cannot tell a caller that has only run SET LOCAL from a pool that has run SET. */
    private static boolean isSprings(DataSource from) throws SQLException {
        try {
            return SPRING != null
                    && SPRINGS_PROXY != null
                    && (Boolean) SPRING.getMethod("isActualTransactionActive").invoke(null)
                    && from.isWrapperFor(SPRINGS_PROXY);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Spring has no isActualTransactionActive", e);
        }
    }
}
