package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * The other ledgers on a sink's search path, in which an earlier start may have recorded a batch that a spool still holds.
 * Another sink or a store of the same name may use one of them too, and be given the same batches, so only a record that
 * cannot be theirs counts.
 *
 * @param openedAt the server's time as the sink opened, in seconds since the epoch
 */
record FormerLedgers(List<Ledger> ledgers, String openedAt) {
    static final FormerLedgers NONE = new FormerLedgers(List.of(), "0");

    static FormerLedgers find(Connection connection, Bookkeeping own) throws SQLException {
        List<Ledger> former = new ArrayList<>();
        for (Schema schema : Schema.holding(connection, Ledger.TABLE)) {
            Ledger other = Bookkeeping.shared(schema, own.target()).ledger();
            if (!schema.equals(own.schema())
                    && TableComment.parse(TableComment.read(connection, schema, own.target()))
                            .isEmpty()
                    && mayBeFormer(connection, other, own.ledger())) {
                former.add(other);
            }
        }
        return new FormerLedgers(
                former,
                Sql.value(connection, "SELECT extract(epoch FROM clock_timestamp())::text", row -> row.getString(1)));
    }

    /** A batch that is in both ledgers shows that they serve two sinks. */
    private static boolean mayBeFormer(Connection connection, Ledger other, Ledger own) throws SQLException {
        Grants reading = Grants.NONE.and(other.table(), List.of("SELECT")).and(own.table(), List.of("SELECT"));
        String inBoth =
                "SELECT FROM %s AS other JOIN %s AS own USING (target, writer) WHERE target = ? AND other.applied && own.applied"
                        .formatted(other.table(), own.table());
        return reading.areHeld(connection)
                && Sql.hasRows(connection, "SELECT FROM " + other.table() + " WHERE target = ?", List.of(own.target()))
                && !Sql.hasRows(connection, inBoth, List.of(own.target()));
    }

    /** What was recorded since this sink opened is another's. */
    boolean have(Connection connection, String batchId) throws SQLException {
        for (Ledger ledger : ledgers) {
            if (ledger.hadBefore(connection, batchId, openedAt)) {
                return true;
            }
        }
        return false;
    }
}
