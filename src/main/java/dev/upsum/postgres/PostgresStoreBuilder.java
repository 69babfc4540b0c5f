package dev.upsum.postgres;

import dev.upsum.AnyAggregator;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import java.time.Duration;
import java.util.ArrayList;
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
    private boolean setsAside;
    private Duration partitionWait = PartitionWait.DEFAULT;
    private boolean refusesRowsWithoutPositions;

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
     * A role that may not use the schema's copies of those gets its own. Safe when instances start together.
     */
    public PostgresStoreBuilder<K> createTable() {
        create = true;
        return this;
    }

    /**
     * Moves a row that a constraint of the table refuses to {@code upsum_rejected}, as {@link UpsertSink} does, and stores
     * the others. Unless set, such a row fails its batch, and the exception names its key.
     */
    public PostgresStoreBuilder<K> setAsideRefusedRows() {
        setsAside = true;
        return this;
    }

    /**
     * With {@link #setAsideRefusedRows}, as {@link UpsertSinkBuilder#waitForPartitions}.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public PostgresStoreBuilder<K> waitForPartitions(Duration limit) {
        partitionWait = PartitionWait.checked(limit);
        return this;
    }

    /**
     * Makes {@link PostgresStore#positions()} and a first commit throw {@link IllegalStateException}, where they would log a
     * warning, if the table has rows but no positions. For a table that only consumers write to.
     */
    public PostgresStoreBuilder<K> refuseRowsWithoutPositions() {
        refusesRowsWithoutPositions = true;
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
        return database.read(connection -> {
            Bookkeeping bookkeeping = Bookkeeping.shared(Schema.find(connection, schemaName, name), name);
            TotalsTable<K> table = TotalsTable.describe(connection, bookkeeping, keys, sample);
            List<String> ddl = new ArrayList<>(table.ddl());
            ddl.addAll(List.of(
                    bookkeeping.ledger().ddl(),
                    bookkeeping.positions().ddl(),
                    bookkeeping.positions().resetDdl(table.qualified())));
            // The script may be edited to partition the table, which then refuses the overflow.
            if (setsAside || keys.isBucketed()) {
                ddl.add(bookkeeping.rejects().ddl());
            }
            return Sql.script(ddl);
        });
    }

    /**
     * Checks the table against the keys and the aggregator's statistics and time buckets, and returns the store. The aggregator is not kept.
     *
     * @throws IllegalArgumentException if the table was made for other settings, or the aggregator has exact quantiles
     * @throws IllegalStateException if a table is missing, the server is older than 15 or not in UTF8, or the
     *     data source hands out a connection in a transaction of the caller's
     * @throws StoreException if the database fails
     */
    public PostgresStore<K> open(Drainable<K, Summary> aggregator) {
        Snapshot<K, Summary> sample = sampleOf(aggregator);
        return database.write(connection -> {
            if (create) {
                Schema.lockCreation(connection);
            }
            Schema schema = Schema.find(connection, schemaName, name);
            boolean isNew = create && !schema.has(connection, name);
            TotalsTable<K> wanted = TotalsTable.describe(
                    connection,
                    isNew ? Bookkeeping.forNewTable(connection, schema, name) : Bookkeeping.shared(schema, name),
                    keys,
                    sample);
            schema.require(connection, name, create, wanted.ddl());
            TotalsTable<K> table = wanted.check(connection);
            Bookkeeping bookkeeping = table.bookkeeping();
            bookkeeping.require(
                    connection, Ledger.TABLE, create, bookkeeping.ledger().ddl());
            bookkeeping.require(
                    connection, Positions.TABLE, create, bookkeeping.positions().ddl());
            if (setsAside) {
                bookkeeping.require(
                        connection, Rejects.TABLE, create, bookkeeping.rejects().ddl());
            }
            if (isNew) {
                bookkeeping.positions().clear(connection);
            }
            return new PostgresStore<>(
                    database,
                    table,
                    new Delivery<>(database, table, setsAside, new PartitionWait(partitionWait)),
                    new Progress(table, refusesRowsWithoutPositions));
        });
    }

    private static <K> Snapshot<K, Summary> sampleOf(Drainable<K, Summary> aggregator) {
        Snapshot<K, Summary> sample =
                aggregator instanceof AnyAggregator<K, Summary> ours ? ours.emptySnapshot() : aggregator.snapshot();
        if (sample.overflow().statistics().hasExactQuantiles()) {
            throw new IllegalArgumentException(
                    "a table cannot keep exactQuantiles, as its rows would grow with every event; use quantiles()");
        }
        return sample;
    }
}
