package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.Snapshot;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import dev.upsum.store.Criteria;
import dev.upsum.store.PositionedStore;
import dev.upsum.store.Selection;
import java.sql.Connection;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Running totals of any aggregator in a PostgreSQL table, one row per key, with plain columns for each measure. It comes from {@link
 * PostgresStoreBuilder#openFor}.
 *
 * <p>Thread-safe. Each call borrows one connection for one transaction, and leaves no state on it. A failure of the database throws
 * {@link StoreException}, and a write that ends so was applied wholly or not at all. If the data source hands out a connection in a
 * transaction of the caller's, a read leaves that as it was, and a write throws {@link IllegalStateException}.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public final class PostgresTable<K, V> implements PositionedStore<K, V> {
    /** What is known once the table has been checked. */
    record Opened<K, V>(
            TotalsTable<K, V> table, TotalsReader<K, V> reader, Delivery<K, V> delivery, Progress progress) {}

    final Database database;
    private final TableSpec<K, V> spec;
    private final Supplier<Opened<K, V>> opener;
    private volatile @Nullable Opened<K, V> opened;

    PostgresTable(Database database, TableSpec<K, V> spec, Supplier<Opened<K, V>> opener) {
        this.database = database;
        this.spec = spec;
        this.opener = opener;
    }

    /** Threads that race here open it as instances that start together do, and none waits for another's timeout. */
    Opened<K, V> opened() {
        Opened<K, V> known = opened;
        if (known == null) {
            known = opener.get();
            opened = known;
        }
        return known;
    }

    TotalsTable<K, V> table() {
        return opened().table;
    }

    TotalsReader<K, V> reader() {
        return opened().reader;
    }

    /** As far as it is known without asking the database. */
    TableSpec<K, V> spec() {
        Opened<K, V> known = opened;
        return known == null ? spec : known.table.spec();
    }

    /** Only their names can be compared, until both have been opened. */
    boolean mayBeSameTableAs(PostgresTable<?, ?> other) {
        return (opened == null || other.opened == null)
                ? spec.name().equals(other.spec.name())
                : table().qualified().equals(other.table().qualified());
    }

    /** Adds the batch and records its id, in one transaction. Does nothing if the id is recorded for this table. */
    @Override
    public void write(Batch<K, V> batch) {
        write(batch, this);
    }

    void write(Batch<K, V> batch, Sink<?, ?> face) {
        deliveryOf(batch.snapshot()).write(batch, face);
    }

    private Delivery<K, V> deliveryOf(Snapshot<K, V> snapshot) {
        table().spec().requireSettingsOf(snapshot);
        return opened().delivery;
    }

    @Override
    public void requireSettingsOf(Snapshot<K, V> snapshot) {
        spec().requireSettingsOf(snapshot);
    }

    @Override
    public V get(K key) {
        requireNonNull(key, "key");
        TotalsReader<K, V> reader = reader();
        return database.read(connection -> reader.get(connection, key)).result();
    }

    /**
     * What is stored for a key, plus what this process has yet to deliver. Each offer that returned before this call is counted exactly
     * once, whatever the flusher is doing meanwhile. It queries the database; a {@link TotalsCache} does not.
     *
     * @param flusher the flusher that writes to this table, by itself or through a sink that keeps keys and batch ids
     * @throws IllegalArgumentException if it is known to write to another table, or has other time buckets, or if the key's time starts no bucket of its series
     * @throws IllegalStateException if it is closed, or this store reads a replica that lacks a batch it has delivered
     */
    public V storedPlusLocal(K key, Flusher<K, V> flusher) {
        return new LiveTotals<>(this, flusher)
                .get(key, (stored, local) -> stored.combine(local).result());
    }

    /** The whole table at one moment, with the overflow. */
    @Override
    public Snapshot<K, V> snapshot() {
        return select().snapshot();
    }

    /**
     * The whole table, as a selection whose work the server does. Each question sees one moment. {@code forEach} holds a connection
     * while its action runs. {@code delete} first waits for the writes under way, and holds up later ones until it is done.
     */
    @Override
    public Selection<K, V> select() {
        TableSpec<K, V> known = spec.keys().isBucketed() && spec.bucketsLabel().isEmpty() ? table().spec() : spec;
        return new SqlSelection<>(
                this, Criteria.all(spec.keys().codec(), known.buckets().orElse(null)));
    }

    /**
     * The position of each source that has been committed to this table. If there is none although the table has rows, a consumer would
     * count its queue again, so this logs a warning.
     *
     * @throws IllegalStateException instead, with {@link PostgresStoreBuilder#refuseRowsWithoutPositions}
     */
    @Override
    public Map<String, Long> positions() {
        return database.read(opened().progress::read);
    }

    /**
     * {@inheritDoc}
     *
     * @throws PositionConflictException if a source is not where it was expected; nothing is written
     * @throws IllegalArgumentException as {@link #write} does, or if the name of a source has NUL, a lone surrogate or over 2,000 bytes
     */
    @Override
    public void commit(Snapshot<K, V> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        commitOn(null, snapshot, expected, next);
    }

    /**
     * As {@link #commit(Snapshot, Map, Map)}, inside the caller's transaction, so that several tables change together. The caller commits
     * it. If this throws, the transaction is as it was before the call.
     *
     * @throws IllegalArgumentException if the connection is in auto-commit mode
     */
    public void commit(
            Connection connection, Snapshot<K, V> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        commitOn(requireNonNull(connection, "connection"), snapshot, expected, next);
    }

    private void commitOn(
            @Nullable Connection callers, Snapshot<K, V> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        Delivery.Claim moving = opened().progress.moving(expected, next);
        deliveryOf(snapshot)
                .commit(callers, snapshot, PartitionWait.Attempt.ofCommit(snapshot, expected, next), moving);
    }

    /**
     * Empties the table and forgets its positions, in one transaction, so that consumers count their queues from the start. One that is
     * running gets a {@link PositionConflictException}. Batch ids are kept, so no replay brings old events back.
     */
    public void reset() {
        Progress progress = opened().progress;
        database.write(progress.neededToReset(), progress::reset);
        opened().delivery.forgetWaits();
    }

    String name() {
        return opened == null ? Sql.quote(spec.name()) : table().qualified();
    }

    @Override
    public String toString() {
        return "PostgresTable[" + name() + "]";
    }
}
