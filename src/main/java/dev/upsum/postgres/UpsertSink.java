package dev.upsum.postgres;

import static java.lang.System.Logger.Level.WARNING;
import static java.util.Objects.requireNonNull;

import dev.upsum.flush.Batch;
import dev.upsum.flush.Sink;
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
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class UpsertSink<K, V> implements Sink<K, V> {
    private static final System.Logger LOG = System.getLogger(UpsertSink.class.getName());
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
    private final Rejects rejects;
    private final String upsert;
    private final Comparator<? super K> keyOrder;
    private final Binder<K, V> binder;

    UpsertSink(
            Database database,
            Ledger ledger,
            Rejects rejects,
            String upsert,
            Comparator<? super K> keyOrder,
            Binder<K, V> binder) {
        this.database = database;
        this.ledger = ledger;
        this.rejects = rejects;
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
     */
    @Override
    public void write(Batch<K, V> batch) {
        List<Map.Entry<K, V>> rows = new ArrayList<>(batch.snapshot().asMap().entrySet());
        rows.sort(Map.Entry.comparingByKey(keyOrder));
        int rejected =
                database.write(connection -> ledger.claim(connection, batch.id()) ? apply(connection, batch, rows) : 0);
        if (rejected > 0) {
            LOG.log(
                    WARNING,
                    () -> rejected + " rows of " + batch + " went to " + Rejects.TABLE + "; see the reasons there");
        }
    }

    private int apply(Connection connection, Batch<K, V> batch, List<Map.Entry<K, V>> rows) throws SQLException {
        // A deferred constraint would fail the commit, where no one row can be blamed.
        Sql.execute(connection, "SET CONSTRAINTS ALL IMMEDIATE");
        int rejected = 0;
        for (int from = 0; from < rows.size(); from += CHUNK_ROWS) {
            rejected += upsertOrReject(
                    connection, batch.id(), rows.subList(from, Math.min(rows.size(), from + CHUNK_ROWS)));
        }
        if (batch.snapshot().hasOverflow()) {
            rejects.add(connection, batch.id(), null, batch.snapshot().overflow(), "the overflow of maxKeys");
            rejected++;
        }
        return rejected;
    }

    /** Halves the rows until the refused ones stand alone. Returns how many those were. */
    private int upsertOrReject(Connection connection, String batchId, List<Map.Entry<K, V>> rows) throws SQLException {
        try {
            Database.allOrNothing(connection, same -> upsertAll(same, rows));
            return 0;
        } catch (SQLException | ArithmeticException e) {
            if (e instanceof SQLException failure && !blamesTheData(failure)) {
                throw e;
            } else if (rows.size() == 1) {
                Throwable reason = e.getCause() == null ? e : e.getCause();
                rejects.add(
                        connection, batchId, rows.get(0).getKey(), rows.get(0).getValue(), reason.toString());
                return 1;
            }
            int half = rows.size() / 2;
            return upsertOrReject(connection, batchId, rows.subList(0, half))
                    + upsertOrReject(connection, batchId, rows.subList(half, rows.size()));
        }
    }

    /**
     * The classes are cardinality, data, integrity, check options and limits. 22023 is left out, as the driver reports a parameter that the
     * binder forgot so.
     */
    private static boolean blamesTheData(SQLException failure) {
        String state = String.valueOf(failure.getSQLState());
        return state.matches("(21|22|23|44|54)...") && !state.equals("22023");
    }

    private int[] upsertAll(Connection connection, List<Map.Entry<K, V>> rows) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(upsert)) {
            PreparedStatement guarded = refusingBrokenText(statement);
            for (Map.Entry<K, V> row : rows) {
                statement.clearParameters();
                binder.bind(guarded, row.getKey(), row.getValue());
                statement.addBatch();
            }
            return statement.executeBatch();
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
