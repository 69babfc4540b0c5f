package dev.upsum.postgres;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link PostgresStore}. For one thread.
 *
 * @param <K> the type of the keys
 */
public final class PostgresStoreBuilder<K> {
    private final Database database;
    private final String name;
    private final KeyColumns<K> keys;
    private @Nullable String schemaName;
    private boolean create;

    PostgresStoreBuilder(DataSource dataSource, String name, KeyCodec<K> keys) {
        if (List.of(Ledger.TABLE, Positions.TABLE, Rejects.TABLE).contains(name)) {
            throw new IllegalArgumentException("the table " + name + " is Upsum's own; choose another name");
        }
        this.name = Sql.requireName(name, "table");
        this.database = new Database(dataSource, name);
        this.keys = new KeyColumns<>(keys);
    }

    /** The schema of the table, taken as written. It must exist. Unless set, the search path decides. */
    public PostgresStoreBuilder<K> schema(String schema) {
        schemaName = Sql.requireName(schema, "schema");
        return this;
    }

    /**
     * Lets {@link #open} create the table if it is absent, and beside it {@code upsum_batches} and {@code upsum_positions}.
     * Safe when instances start together.
     */
    public PostgresStoreBuilder<K> createTable() {
        create = true;
        return this;
    }

    /**
     * The statements that create the table, for a migration tool. Changes nothing, but asks the database for the schema and
     * for the hll extension.
     *
     * @throws IllegalArgumentException if the aggregator has exact quantiles
     * @throws StoreException if the database fails
     */
    public String ddl(Drainable<K, Summary> aggregator) {
        Snapshot<K, Summary> sample = sampleOf(aggregator);
        return database.read(connection -> ddl(describe(connection, sample)));
    }

    private String ddl(TotalsTable<K> table) {
        Positions positions = new Positions(table.schema(), name);
        return table.ddl()
                + new Ledger(table.schema(), name).ddl()
                + positions.ddl()
                + positions.resetDdl(table.schema().qualify(name));
    }

    /**
     * Checks the table against the keys and the aggregator's statistics and time buckets, and returns the store. The aggregator is not kept.
     *
     * @throws IllegalArgumentException if the table was made for other settings, or the aggregator has exact quantiles
     * @throws IllegalStateException if a table is missing, or the server is older than 15 or not in UTF8
     * @throws StoreException if the database fails
     */
    public PostgresStore<K> open(Drainable<K, Summary> aggregator) {
        Snapshot<K, Summary> sample = sampleOf(aggregator);
        return database.write(connection -> {
            if (create) {
                Schema.lockCreation(connection);
            }
            TotalsTable<K> table = describe(connection, sample);
            Schema schema = table.schema();
            Ledger ledger = new Ledger(schema, name);
            Positions positions = new Positions(schema, name);
            schema.require(connection, name, create, ddl(table));
            table.check(connection);
            schema.require(connection, Ledger.TABLE, create, ledger.ddl());
            schema.require(connection, Positions.TABLE, create, positions.ddl());
            return new PostgresStore<>(database, table, ledger, positions);
        });
    }

    private TotalsTable<K> describe(Connection connection, Snapshot<K, Summary> sample) throws SQLException {
        return TotalsTable.describe(connection, Schema.find(connection, schemaName, name), name, keys, sample);
    }

    private static <K> Snapshot<K, Summary> sampleOf(Drainable<K, Summary> aggregator) {
        Snapshot<K, Summary> sample = aggregator.snapshot();
        if (sample.overflow().statistics().hasExactQuantiles()) {
            throw new IllegalArgumentException(
                    "a table cannot keep exactQuantiles, as its rows would grow with every event; use quantiles()");
        }
        return sample;
    }
}
