package dev.upsum.postgres;

import java.util.Comparator;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The settings of an {@link UpsertSink}. For one thread. */
public final class UpsertSinkBuilder {
    private final Database database;
    private final String name;
    private @Nullable String schemaName;
    private boolean create;

    UpsertSinkBuilder(DataSource dataSource, String name) {
        this.name = Sql.requireName(name, "sink");
        this.database = new Database(dataSource, name);
    }

    /** The schema of the ledger, taken as written. Unless set, the search path decides. */
    public UpsertSinkBuilder schema(String schema) {
        schemaName = Sql.requireName(schema, "schema");
        return this;
    }

    /** Lets {@link #open} create {@code upsum_batches} and {@code upsum_rejected}. Safe when instances start together. */
    public UpsertSinkBuilder createLedger() {
        create = true;
        return this;
    }

    /**
     * The statements that {@link #createLedger()} would run, for a migration tool. Changes nothing.
     *
     * @throws StoreException if the database cannot be asked for the schema
     */
    public String ddl() {
        Schema schema = database.read(connection -> Schema.find(connection, schemaName, Ledger.TABLE));
        return new Ledger(schema, name).ddl() + new Rejects(schema, name).ddl();
    }

    /**
     * Checks for the ledger, and returns the sink.
     *
     * @param upsert a statement that adds one key's value to your table
     * @param keyOrder the order of the upserts; with the same total order in every instance, they cannot deadlock
     * @throws IllegalStateException if the ledger is missing, or the server is not one that Upsum supports
     * @throws StoreException if the database fails
     */
    public <K, V> UpsertSink<K, V> open(String upsert, Comparator<? super K> keyOrder, UpsertSink.Binder<K, V> binder) {
        return database.write(connection -> {
            Schema.lockCreation(connection);
            Schema schema = Schema.find(connection, schemaName, Ledger.TABLE);
            Ledger ledger = new Ledger(schema, name);
            Rejects rejects = new Rejects(schema, name);
            schema.require(connection, Ledger.TABLE, create, ledger.ddl());
            schema.require(connection, Rejects.TABLE, create, rejects.ddl());
            return new UpsertSink<>(database, ledger, rejects, upsert, keyOrder, binder);
        });
    }
}
