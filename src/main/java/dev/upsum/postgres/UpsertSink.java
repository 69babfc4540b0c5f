package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.flush.Batch;
import dev.upsum.flush.Sink;
import dev.upsum.postgres.PartitionWait.Attempt;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;

/**
 * Delivers batches exactly once into a table of your own, through your upsert. Thread-safe if the binder is.
 *
 * <p>A row that the table refuses for its data does not hold up the others: it goes to the table {@code upsum_rejected}
 * with the reason, in the same transaction, and a warning is logged. So does the overflow, which has no key to bind.
 * A row that lacks a partition first fails its batch {@linkplain UpsertSinkBuilder#waitForPartitions for a while}.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class UpsertSink<K, V> implements Sink<K, V> {

    private static final int CHUNK_ROWS = 5_000;

    /**
     * Sets the parameters of the upsert for one key.
     *
     * @param <K> the type of the keys
     * @param <V> the type of the values
     */
    @FunctionalInterface
    public interface Binder<K, V> {
        /**
         * May be called again for the same key. An {@link ArithmeticException}, as from {@code sumAsLong()}, or a
         * {@link SQLException} of class 22 or 23 rejects this row; anything else fails the batch, which is retried.
         */
        void bind(PreparedStatement upsert, K key, V value) throws SQLException;
    }

    private final Database database;
    private final Ledger ledger;
    private final FormerLedgers formerLedgers;
    private final Rejects rejects;
    private final PartitionWait partitions;
    private final String upsert;
    private final Comparator<? super K> keyOrder;
    private final Binder<K, V> binder;

    UpsertSink(
            Database database,
            Bookkeeping bookkeeping,
            FormerLedgers formerLedgers,
            PartitionWait partitions,
            String upsert,
            Comparator<? super K> keyOrder,
            Binder<K, V> binder) {
        this.database = database;
        this.ledger = bookkeeping.ledger();
        this.formerLedgers = formerLedgers;
        this.rejects = bookkeeping.rejects();
        this.partitions = partitions;
        this.upsert = requireNonNull(upsert, "upsert");
        this.keyOrder = requireNonNull(keyOrder, "keyOrder");
        this.binder = requireNonNull(binder, "binder");
    }

    /**
     * The settings of a sink.
     *
     * @param name what the ledger knows this sink by: the same in every instance and release, and unlike that of any other
     *     sink or store in the schema. The name of your table serves well.
     * @throws IllegalArgumentException if the name is empty or over 63 bytes
     */
    public static UpsertSinkBuilder builder(DataSource dataSource, String name) {
        return new UpsertSinkBuilder(dataSource, name);
    }

    /**
     * Runs the upsert for each key and records the batch's id, in one transaction. Does nothing if the id is recorded.
     *
     * @throws StoreException if the database fails; write the batch again
     * @throws IllegalStateException if the data source hands out a connection that is in a transaction of the caller's
     */
    @Override
    public void write(Batch<K, V> batch) {
        List<Map.Entry<K, V>> rows = new ArrayList<>(batch.snapshot().asMap().entrySet());
        rows.sort(Map.Entry.comparingByKey(keyOrder));
        Grants needed = Grants.NONE.and(ledger.table(), Grants.UPSERT).and(rejects.table(), List.of("INSERT"));
        int rejected = database.write(
                needed, connection -> claim(connection, batch.id()) ? apply(connection, batch, rows) : 0);
        batch.noteStored(this);
        partitions.done(Attempt.of(batch), true);
        rejects.warnOf(rejected, batch);
    }

    private boolean claim(Connection connection, String batchId) throws SQLException {
        return !formerLedgers.have(connection, batchId) && ledger.claim(connection, batchId);
    }

    private int apply(Connection connection, Batch<K, V> batch, List<Map.Entry<K, V>> rows) throws SQLException {
        RefusedRows.checkConstraintsAtOnce(connection);
        RefusedRows<Map.Entry<K, V>> refused =
                new RefusedRows<>(connection, some -> upsertAll(connection, some), (row, reason) -> {
                    partitions.failIfWaiting(database, Attempt.of(batch), row.getKey(), reason);
                    rejects.add(connection, batch.id(), row.getKey(), row.getValue(), reason.toString());
                });
        int rejected = 0;
        for (int from = 0; from < rows.size(); from += CHUNK_ROWS) {
            rejected += refused.writeAround(rows.subList(from, Math.min(rows.size(), from + CHUNK_ROWS)));
        }
        if (batch.snapshot().hasOverflow()) {
            rejects.add(connection, batch.id(), null, batch.snapshot().overflow(), "the overflow of maxKeys");
            rejected++;
        }
        batch.noteSetAside(this, rejected);
        return rejected;
    }

    private void upsertAll(Connection connection, List<Map.Entry<K, V>> rows) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(upsert)) {
            PreparedStatement guarded = refusingBrokenText(statement);
            for (Map.Entry<K, V> row : rows) {
                statement.clearParameters();
                binder.bind(guarded, row.getKey(), row.getValue());
                statement.addBatch();
            }
            statement.executeBatch();
        }
    }

    /** The driver would send a lone surrogate as a question mark, and so add different keys together. */
    private static PreparedStatement refusingBrokenText(PreparedStatement statement) {
        InvocationHandler guard = (proxy, method, arguments) -> {
            if (arguments != null
                    && arguments.length > 1
                    && arguments[1] instanceof String text
                    && !Sql.isStorable(text)) {
                throw new SQLDataException("text cannot hold NUL or a lone surrogate", "22021");
            }
            try {
                return method.invoke(statement, arguments);
            } catch (InvocationTargetException e) {
                throw requireNonNull(e.getCause());
            }
        };
        return (PreparedStatement) Proxy.newProxyInstance(
                UpsertSink.class.getClassLoader(), new Class<?>[] {PreparedStatement.class}, guard);
    }
}
