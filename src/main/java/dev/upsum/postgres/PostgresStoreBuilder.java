package dev.upsum.postgres;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.ResultParts;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link PostgresTable} or a {@link PostgresStore}. For one thread.
 *
 * @param <K> the type of the keys
 */
public final class PostgresStoreBuilder<K> {
    private final Database database;
    private final String name;
    private final KeyColumns<K> keys;
    private @Nullable String schemaName;
    private boolean create;
    private boolean isLazy;
    private boolean setsAside;
    private Duration partitionWait = PartitionWait.DEFAULT;
    private boolean refusesRowsWithoutPositions;

    PostgresStoreBuilder(DataSource dataSource, String name, KeyCodec<K> keys) {
        this.name = Bookkeeping.requireTarget(name);
        this.database = new Database(dataSource, name);
        this.keys = new KeyColumns<>(keys);
    }

    /** The schema of the table, taken as written. It must exist. Unless set, the search path decides. */
    public PostgresStoreBuilder<K> schema(String schema) {
        schemaName = Sql.requireName(schema, "schema");
        return this;
    }

    /**
     * Lets {@link #openFor} or {@link #open} create the table if it is absent, and beside it {@code upsum_batches} and {@code upsum_positions}.
     * A role that may not use the schema's copies of those gets its own. Safe when instances start together.
     *
     * <p>It also adds the columns of measures that the table lacks. That rewrites no row, and holds up the table's other users for about
     * a second at a time at most. If they leave it no moment within a minute, it throws {@link StoreException}.
     */
    public PostgresStoreBuilder<K> createTable() {
        create = true;
        return this;
    }

    /**
     * Lets a service start while the database is down. {@link #open} and {@link #openFor} then return at once, and their work is done by
     * the first call that needs the database. Until that succeeds, each such call throws what they would have, and writes nothing.
     */
    public PostgresStoreBuilder<K> openLazily() {
        isLazy = true;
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
     * for the hll extension. {@link PostgresDdl} asks nothing, and takes any aggregator.
     *
     * @throws IllegalArgumentException if the aggregator has exact quantiles
     * @throws StoreException if the database fails
     */
    public String ddl(Drainable<K, Summary> aggregator) {
        TableSpec<K, Summary> spec = summariesOf(aggregator);
        return database.read(connection -> {
            Bookkeeping bookkeeping = Bookkeeping.shared(Schema.find(connection, schemaName, name), name);
            // The script may be edited to partition the table, which then refuses the overflow.
            return new TableDdl(spec, bookkeeping)
                    .script(TableOpener.hllSchema(connection), setsAside || keys.isBucketed());
        });
    }

    /**
     * Checks the table against the keys and the aggregator's statistics and time buckets, and returns the store. The aggregator is not kept.
     * It takes only summaries: for measures, use {@link #openFor}.
     *
     * @throws IllegalArgumentException if the table was made for other settings, or the aggregator has exact quantiles
     * @throws IllegalStateException if a table is missing, the server is older than 15 or not in UTF8, or the
     *     data source hands out a connection in a transaction of the caller's
     * @throws StoreException if the database fails
     */
    public PostgresStore<K> open(Drainable<K, Summary> aggregator) {
        return new PostgresStore<>(open(summariesOf(aggregator)));
    }

    /**
     * As {@link #open}, for any aggregator with a stored form. A table of measures may have more than the aggregator, and their columns
     * are left alone. A custom state, or a summary with exact quantiles, is kept as bytes.
     *
     * @throws IllegalArgumentException if the table was made for other settings, has a measure of the same name and another kind, or
     *     lacks one and {@link #createTable} is not set; or if an aggregate has no codec
     * @throws IllegalStateException as {@link #open} does
     * @throws StoreException if the database fails
     */
    public <V> PostgresTable<K, V> openFor(Drainable<K, V> aggregator) {
        return open(TableSpec.of(name, keys, aggregator));
    }

    private <V> PostgresTable<K, V> open(TableSpec<K, V> spec) {
        // Copies, as this builder may change before a lazy store opens.
        TableOpener<K, V> opener = new TableOpener<>(database, spec, schemaName, create, setsAside);
        PartitionWait partitions = new PartitionWait(partitionWait);
        boolean needsPositions = refusesRowsWithoutPositions;
        PostgresTable<K, V> store = new PostgresTable<>(database, spec, () -> {
            TotalsTable<K, V> table = opener.open();
            return new PostgresTable.Opened<>(
                    table,
                    new TotalsReader<>(table),
                    new Delivery<>(database, table, opener.needsRejects(), partitions),
                    new Progress(table, needsPositions));
        });
        if (!isLazy) {
            Object unused = store.opened();
        }
        return store;
    }

    private TableSpec<K, Summary> summariesOf(Drainable<K, Summary> aggregator) {
        Snapshot<K, Summary> sample = TableSpec.emptySnapshotOf(aggregator);
        if (sample.overflow().statistics().hasExactQuantiles()) {
            throw new IllegalArgumentException(
                    "a table cannot keep exactQuantiles in columns, as its rows would grow with every event; use quantiles(), or openFor");
        }
        return new TableSpec<>(
                name, keys, ResultParts.of(PostgresStore.asSummaries(sample)), SummaryParts.timeBuckets(sample));
    }
}
