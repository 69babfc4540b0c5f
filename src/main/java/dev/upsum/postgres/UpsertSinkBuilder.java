package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The settings of an {@link UpsertSink}. For one thread. */
public final class UpsertSinkBuilder {
    private final Database database;
    private final String name;
    private @Nullable String schemaName;
    private boolean create;
    private Duration partitionWait = PartitionWait.DEFAULT;

    UpsertSinkBuilder(DataSource dataSource, String name) {
        this.name = Sql.requireName(name, "sink");
        this.database = new Database(dataSource, name);
    }

    /**
     * The schema of the ledger, taken as written. Unless set, the search path decides, and a batch that an earlier
     * start recorded in another ledger on it is skipped too.
     */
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
     * How long a batch is failed, and so retried, while one of its rows has no partition: ten minutes unless set. The row is
     * then set aside. The time counts from the batch's first such failure in this sink, or from when an earlier run
     * spooled it. The wait also ends if the flusher closes with no copy on disk, as the other rows would be lost.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public UpsertSinkBuilder waitForPartitions(Duration limit) {
        partitionWait = PartitionWait.checked(limit);
        return this;
    }

    /**
     * The statements that {@link #createLedger()} would run, for a migration tool. Changes nothing.
     *
     * @throws StoreException if the database cannot be asked for the schema
     */
    public String ddl() {
        Bookkeeping bookkeeping = database.read(this::findBookkeeping);
        return Sql.script(
                List.of(bookkeeping.ledger().ddl(), bookkeeping.rejects().ddl()));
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
            Bookkeeping bookkeeping = findBookkeeping(connection);
            bookkeeping.require(
                    connection, Ledger.TABLE, create, bookkeeping.ledger().ddl());
            bookkeeping.require(
                    connection, Rejects.TABLE, create, bookkeeping.rejects().ddl());
            FormerLedgers former =
                    schemaName == null ? FormerLedgers.find(connection, bookkeeping) : FormerLedgers.NONE;
            return new UpsertSink<>(
                    database, bookkeeping, former, new PartitionWait(partitionWait), upsert, keyOrder, binder);
        });
    }

    /** A ledger that was made for sinks comes before one that a store has since put earlier on the search path. */
    private Bookkeeping findBookkeeping(Connection connection) throws SQLException {
        Schema first = Schema.find(connection, schemaName, Ledger.TABLE);
        if (schemaName == null) {
            for (Schema schema : Schema.holding(connection, Ledger.TABLE)) {
                if (schema.has(connection, Rejects.TABLE)) {
                    return Bookkeeping.shared(schema, name);
                }
            }
        }
        return Bookkeeping.shared(first, name);
    }
}
