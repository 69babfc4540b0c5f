package dev.upsum.postgres;

import static java.lang.System.Logger.Level.WARNING;
import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Keeps a table's rows and its positions in step. Thread-safe. */
final class Progress {
    private static final System.Logger LOG = System.getLogger(PostgresStore.class.getName());

    private final String table;
    private final Positions positions;
    private final boolean refusesRowsWithoutPositions;
    private final AtomicBoolean warned = new AtomicBoolean();

    Progress(TotalsTable<?, ?> table, boolean refusesRowsWithoutPositions) {
        this.table = table.qualified();
        this.positions = table.bookkeeping().positions();
        this.refusesRowsWithoutPositions = refusesRowsWithoutPositions;
    }

    Map<String, Long> read(Connection connection) throws SQLException {
        Map<String, Long> stored = positions.read(connection);
        if (stored.isEmpty()) {
            checkForRowsWithoutPositions(connection);
        }
        return stored;
    }

    Delivery.Claim moving(Map<String, Long> expected, Map<String, Long> next) {
        requireNonNull(expected, "expected");
        requireNonNull(next, "next");
        return connection -> {
            if (expected.isEmpty() && !next.isEmpty()) {
                checkForRowsWithoutPositions(connection);
            }
            positions.move(connection, expected, next);
            return true;
        };
    }

    private void checkForRowsWithoutPositions(Connection connection) throws SQLException {
        if (warned.get() || !positions.areMissingFor(connection, table)) {
            return;
        }
        String problem =
                "the table " + table + " has rows but no positions, as after a restore without " + positions.table()
                        + ", so a consumer would count its queue again; restore the two together, or call reset(), or insert the positions that the rows stand for";
        if (refusesRowsWithoutPositions) {
            throw new IllegalStateException(problem);
        }
        warned.set(true);
        LOG.log(WARNING, problem);
    }

    Grants neededToReset() {
        return Grants.NONE.and(table, List.of("TRUNCATE")).and(positions.table(), List.of("SELECT", "DELETE"));
    }

    /** Positions first, as in a commit. */
    boolean reset(Connection connection) throws SQLException {
        positions.lockAll(connection);
        positions.clear(connection);
        Sql.execute(connection, "TRUNCATE " + table);
        return true;
    }
}
