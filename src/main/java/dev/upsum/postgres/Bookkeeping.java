package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * The tables beside a target that hold its batch ids, positions and refused rows. All targets in a schema share one set,
 * but a role that may not use that gets a set of its own, whose names end in a suffix.
 */
record Bookkeeping(Schema schema, String suffix, String target) {
    static Bookkeeping shared(Schema schema, String target) {
        return new Bookkeeping(schema, "", target);
    }

    /** For a table that the current role is about to create. */
    static Bookkeeping forNewTable(Connection connection, Schema schema, String target) throws SQLException {
        Bookkeeping shared = shared(schema, target);
        return shared.isUsable(connection)
                ? shared
                : new Bookkeeping(
                        schema,
                        Sql.value(
                                connection,
                                "SELECT '_' || left(encode(sha256(convert_to(current_user, 'UTF8')), 'hex'), 8)",
                                row -> row.getString(1)),
                        target);
    }

    private boolean isUsable(Connection connection) throws SQLException {
        Positions positions = positions();
        Grants needed = Grants.NONE.and(qualify(Ledger.TABLE), Grants.UPSERT).and(positions.table(), Grants.UPSERT);
        if (!needed.areHeld(connection)) {
            return false;
        }
        // What a dropped table of this name left must go.
        return Grants.NONE.and(positions.table(), List.of("DELETE")).areHeld(connection)
                || positions.read(connection).isEmpty();
    }

    String qualify(String table) {
        return schema.qualify(table + suffix);
    }

    boolean has(Connection connection, String table) throws SQLException {
        return schema.has(connection, table + suffix);
    }

    void require(Connection connection, String table, boolean create, String ddl) throws SQLException {
        schema.require(connection, table + suffix, create, List.of(ddl));
    }

    static String requireTarget(String table) {
        if (List.of(Ledger.TABLE, Positions.TABLE, Rejects.TABLE).contains(table)) {
            throw new IllegalArgumentException("the table " + table + " is Upsum's own; choose another name");
        }
        return Sql.requireName(table, "table");
    }

    Ledger ledger() {
        return new Ledger(qualify(Ledger.TABLE), target);
    }

    Positions positions() {
        return new Positions(qualify(Positions.TABLE), target);
    }

    Rejects rejects() {
        return new Rejects(qualify(Rejects.TABLE), target);
    }
}
