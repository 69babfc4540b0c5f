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

/**
 * Running totals in a PostgreSQL table, one row per key, to which any number of processes add exactly once. Every key can
 * be stored, and so can the overflow. For the time ranges of a bucketed table, see {@link StoredSeries}.
 *
 * <p>Thread-safe. Each call borrows one connection for one transaction, and leaves no state on it. A failure of the
 * database throws {@link StoreException}; a snapshot with other statistics than the table's throws
 * {@link IllegalArgumentException}.
 *
 * @param <K> the type of the keys
 */
public final class PostgresStore<K> implements Sink<K, Summary> {
    final Database database;
    final TotalsTable<K> table;
    final TotalsReader<K> reader;
    private final TotalsWriter<K> writer;
    private final Ledger ledger;
    private final Positions positions;

    PostgresStore(Database database, TotalsTable<K> table, Ledger ledger, Positions positions) {
        this.database = database;
        this.table = table;
        this.reader = new TotalsReader<>(table);
        this.writer = new TotalsWriter<>(table);
        this.ledger = ledger;
        this.positions = positions;
    }

    /**
     * The settings of a store.
     *
     * @param dataSource gives connections that are in no transaction of the caller's
     * @param table one name, taken as written: case, spaces, quotes and dots are part of it
     * @throws IllegalArgumentException if the name, or that of a key field, is over 63 bytes, or the key has over 31 columns
     */
    public static <K> PostgresStoreBuilder<K> builder(DataSource dataSource, String table, KeyCodec<K> keys) {
        return new PostgresStoreBuilder<>(dataSource, table, keys);
    }

    /** Adds the batch and records its id, in one transaction. Does nothing if the id is recorded for this table. */
    @Override
    public void write(Batch<K, Summary> batch) {
        List<TotalsWriter.Delta> deltas = writer.prepare(batch.snapshot());
        database.write(connection -> {
            boolean isNew = ledger.claim(connection, batch.id());
            if (isNew) {
                writer.write(connection, deltas);
            }
            return isNew;
        });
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
     * @param flusher the flusher that writes to this table
     * @throws IllegalStateException if it is closed
     */
    public Summary storedPlusLocal(K key, Flusher<K, Summary> flusher) {
        // Local first: whatever is delivered between the two reads is then found in the ledger.
        Map<String, Summary> local = flusher.undelivered(key);
        return database.read(connection -> reader.plusUnrecorded(connection, key, local, ledger));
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

    /** The position of each source that has been committed to this table. */
    public Map<String, Long> positions() {
        return database.read(positions::read);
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
        database.write(committing(snapshot, expected, next));
    }

    /**
     * As {@link #commit(Snapshot, Map, Map)}, inside the caller's transaction, so that several tables change together. The
     * caller commits it. If this throws, the transaction is as it was before the call.
     *
     * @throws IllegalArgumentException if the connection is in auto-commit mode
     */
    public void commit(
            Connection connection, Snapshot<K, Summary> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        database.join(connection, committing(snapshot, expected, next));
    }

    private Database.Work<Boolean> committing(
            Snapshot<K, Summary> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        requireNonNull(expected, "expected");
        requireNonNull(next, "next");
        List<TotalsWriter.Delta> deltas = writer.prepare(snapshot);
        return connection -> {
            positions.move(connection, expected, next);
            writer.write(connection, deltas);
            return true;
        };
    }

    @Override
    public String toString() {
        return "PostgresStore[" + table.qualified() + "]";
    }
}
