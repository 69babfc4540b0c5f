package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the rows that a table refuses for their data, and writes the others. */
final class RefusedRows<R> {
    /** A rival that inserted the same key is seen by the next try, so more are needed only if it keeps deleting it. */
    private static final int TRIES_AFTER_A_RACE = 5;

    interface Writer<R> {
        void write(List<R> rows) throws SQLException;
    }

    /** Sets the row aside, or throws to fail them all. */
    interface Handler<R> {
        void refused(R row, Exception reason) throws SQLException;
    }

    private final Connection connection;
    private final Writer<R> writer;
    private final Handler<R> handler;

    RefusedRows(Connection connection, Writer<R> writer, Handler<R> handler) {
        this.connection = connection;
        this.writer = writer;
        this.handler = handler;
    }

    /** A deferred constraint would fail the commit, where no one row can be blamed. */
    static void checkConstraintsAtOnce(Connection connection) throws SQLException {
        Sql.execute(connection, "SET CONSTRAINTS ALL IMMEDIATE");
    }

    /**
     * The classes are cardinality, data, integrity, check options and limits. The driver reports a parameter that was never
     * set as 22023, which the server uses for values such as an unknown time zone.
     */
    static boolean blamesTheData(SQLException failure) {
        String state = String.valueOf(failure.getSQLState());
        return state.matches("(21|22|23|44|54)...")
                && (!state.equals("22023") || Driver.serverRoutine(failure).isPresent());
    }

    /** Halves the rows until the refused ones stand alone. Returns how many those were. */
    int writeAround(List<R> rows) throws SQLException {
        for (int tries = 1; ; tries++) {
            Exception refusal = tryToWrite(rows);
            if (refusal == null) {
                return 0;
            } else if (rows.size() > 1) {
                int half = rows.size() / 2;
                return writeAround(rows.subList(0, half)) + writeAround(rows.subList(half, rows.size()));
            } else if (tries == TRIES_AFTER_A_RACE || !mayBeARace(refusal)) {
                handler.refused(rows.get(0), refusal);
                return 1;
            }
        }
    }

    /**
     * A unique or exclusion violation, as MERGE gets when another transaction inserts the same key; or a row that was sent to the
     * default partition while its own was being attached.
     */
    private static boolean mayBeARace(Exception refusal) {
        return refusal instanceof SQLException failure
                && (String.valueOf(failure.getSQLState()).matches("23505|23P01")
                        || Driver.serverRoutine(failure).equals(Optional.of("ExecPartitionCheckEmitError")));
    }

    private @Nullable Exception tryToWrite(List<R> rows) throws SQLException {
        try {
            Database.allOrNothing(connection, same -> {
                writer.write(rows);
                return true;
            });
            return null;
        } catch (SQLException | ArithmeticException e) {
            if (e instanceof SQLException failure && !blamesTheData(failure)) {
                throw failure;
            }
            // A batch's exception wraps the server's.
            return e.getCause() instanceof SQLException cause ? cause : e;
        }
    }
}
