package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps PostgreSQL's driver from naming statements on the server, until it is closed. Every client calls its first one
 * S_1, so where a pooler lets clients share a session, a name can run another's statement.
 */
final class StatementNames implements AutoCloseable {
    private static final @Nullable Class<?> PG_CONNECTION = Driver.find("org.postgresql.PGConnection");

    /** Null for another driver. */
    private final @Nullable Object connection;

    private final int threshold;

    private StatementNames(@Nullable Object connection) {
        this.connection = connection;
        this.threshold = connection == null ? 0 : get("getPrepareThreshold");
    }

    static StatementNames suspend(Connection connection) throws SQLException {
        StatementNames names = new StatementNames(
                PG_CONNECTION != null && connection.isWrapperFor(PG_CONNECTION)
                        ? connection.unwrap(PG_CONNECTION)
                        : null);
        names.setPrepareThreshold(0);
        return names;
    }

    /** Returns whether there is a pooler, which makes up the process id that it gives the driver. Without one, names resume. */
    boolean staySuspended(int serverPid) {
        boolean pooled = connection != null && get("getBackendPID") != serverPid;
        if (!pooled) {
            close();
        }
        return pooled;
    }

    @Override
    public void close() {
        setPrepareThreshold(threshold);
    }

    private int get(String getter) {
        try {
            return (Integer) requireNonNull(PG_CONNECTION).getMethod(getter).invoke(connection);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the PostgreSQL driver has no " + getter, e);
        }
    }

    private void setPrepareThreshold(int executions) {
        try {
            if (connection != null) {
                requireNonNull(PG_CONNECTION)
                        .getMethod("setPrepareThreshold", int.class)
                        .invoke(connection, executions);
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the PostgreSQL driver has no setPrepareThreshold", e);
        }
    }
}
