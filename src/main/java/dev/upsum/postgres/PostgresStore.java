package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Running totals in a PostgreSQL table, one row per key, to which any number of processes add exactly once. Every key can
 * be stored, and so can the overflow. For the time ranges of a bucketed table, see {@link StoredSeries}.
 *
 * <p>Thread-safe. Each call borrows one connection for one transaction, and leaves no state on it. A failure of the
 * database throws {@link StoreException}; a snapshot with other statistics or time buckets than the table's throws
 * {@link IllegalArgumentException}. If the data source hands out a connection in a transaction of the caller's, a read
 * leaves that as it was, and a write throws {@link IllegalStateException}.
 *
 * @param <K> the type of the keys
 */
public final class PostgresStore<K> implements Sink<K, Summary> {
    final Database database;
    final TotalsTable<K> table;
    final TotalsReader<K> reader;
    private final Delivery<K> delivery;
    private final Progress progress;
    private final LiveTotals<K> liveTotals;

    PostgresStore(Database database, TotalsTable<K> table, Delivery<K> delivery, Progress progress) {
        this.database = database;
        this.table = table;
        this.reader = new TotalsReader<>(table);
        this.delivery = delivery;
        this.progress = progress;
        this.liveTotals = new LiveTotals<>(this);
    }

    /**
     * The settings of a store.
     *
     * @param table one name, taken as written: case, spaces, quotes and dots are part of it
     * @throws IllegalArgumentException if the name, or that of a key field, is over 63 bytes, or the key has over 31 columns
     */
    public static <K> PostgresStoreBuilder<K> builder(DataSource dataSource, String table, KeyCodec<K> keys) {
        return new PostgresStoreBuilder<>(dataSource, table, keys);
    }

    /** Adds the batch and records its id, in one transaction. Does nothing if the id is recorded for this table. */
    @Override
    public void write(Batch<K, Summary> batch) {
        delivery.write(batch, this);
    }

    @Override
    public void requireSettingsOf(Snapshot<K, Summary> snapshot) {
        delivery.requireSettingsOf(snapshot);
    }

    /** What is stored for a key. An absent key has {@code count() == 0}. */
    public Summary get(K key) {
        requireNonNull(key, "key");
        return database.read(connection -> reader.get(connection, key));
    }

    /**
     * What is stored for a key, plus what this process has yet to deliver. Each offer that returned before this call is
     * counted exactly once, whatever the flusher is doing meanwhile.
     *
     * @param flusher the flusher that writes to this table, by itself or through a sink that keeps keys and batch ids
     * @throws IllegalArgumentException if it is known to write to another table, or has other time buckets
     * @throws IllegalStateException if it is closed, or this store reads a replica that lacks a batch it has delivered
     */
    public Summary storedPlusLocal(K key, Flusher<K, Summary> flusher) {
        return liveTotals.get(key, flusher);
    }

    /**
     * The whole table at one moment, with the overflow. Merged into an aggregator it counts as new events, which a flusher
     * would store again: for a warm start, use {@code retainDrained()} and call {@code drain()} before starting one.
     */
    public Snapshot<K, Summary> snapshot() {
        return database.read(reader::snapshot);
    }

    /**
     * The {@code n} highest rows, highest first.
     *
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public List<Map.Entry<K, Summary>> top(int n, Rank by) {
        TotalsReader.requireTopCount(n);
        return database.read(connection -> reader.top(connection, n, by));
    }

    /**
     * The position of each source that has been committed to this table. If there is none although the table has rows, a
     * consumer would count its queue again, so this logs a warning.
     *
     * @throws IllegalStateException instead, with {@link PostgresStoreBuilder#refuseRowsWithoutPositions}
     */
    public Map<String, Long> positions() {
        return database.read(progress::read);
    }

    /**
     * Adds a snapshot and moves the positions of its sources, in one transaction. The positions alone guard against
     * counting twice, so each commit should move at least one.
     *
     * @param expected where each source in {@code next} must be; one left out must have no position yet
     * @param next the new positions; other sources stay where they are
     * @throws PositionConflictException if a source is not where it was expected; nothing is written
     * @throws IllegalArgumentException if the name of a source has NUL, a lone surrogate or over 2,000 bytes
     */
    public void commit(Snapshot<K, Summary> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        commitOn(null, snapshot, expected, next);
    }

    /**
     * As {@link #commit(Snapshot, Map, Map)}, inside the caller's transaction, so that several tables change together. The
     * caller commits it. If this throws, the transaction is as it was before the call.
     *
     * @throws IllegalArgumentException if the connection is in auto-commit mode
     */
    public void commit(
            Connection connection, Snapshot<K, Summary> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        commitOn(requireNonNull(connection, "connection"), snapshot, expected, next);
    }

    private void commitOn(
            @Nullable Connection callers,
            Snapshot<K, Summary> snapshot,
            Map<String, Long> expected,
            Map<String, Long> next) {
        Delivery.Claim moving = progress.moving(expected, next);
        delivery.commit(callers, snapshot, PartitionWait.Attempt.ofCommit(expected, next), moving);
    }

    /**
     * Empties the table and forgets its positions, in one transaction, so that consumers count their queues from the start.
     * One that is running gets a {@link PositionConflictException}. Batch ids are kept, so no replay brings old events back.
     */
    public void reset() {
        database.write(progress.neededToReset(), progress::reset);
    }

    @Override
    public String toString() {
        return "PostgresStore[" + table.qualified() + "]";
    }
}
