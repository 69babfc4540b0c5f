package dev.upsum.postgres;

import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Sink;
import dev.upsum.postgres.Database.Work;
import dev.upsum.postgres.PartitionWait.Attempt;
import dev.upsum.postgres.TotalsWriter.Delta;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that add to a store's table. Each first writes all rows at once. Only if the table refuses one does a
 * second try look for it, and set it aside or name it. Thread-safe.
 */
final class Delivery<K, V> {
    private final Database database;
    private final TotalsTable<K, V> table;
    private final Bookkeeping bookkeeping;
    private final boolean setsAside;
    private final PartitionWait partitions;

    /** What makes a transaction happen once. False if it has happened. */
    interface Claim {
        boolean run(Connection connection) throws SQLException;
    }

    Delivery(Database database, TotalsTable<K, V> table, boolean setsAside, PartitionWait partitions) {
        this.database = database;
        this.table = table;
        this.bookkeeping = table.bookkeeping();
        this.setsAside = setsAside;
        this.partitions = partitions;
    }

    void write(Batch<K, V> batch, Sink<?, ?> store) {
        Ledger ledger = bookkeeping.ledger();
        Write write = new Write(
                Attempt.of(batch),
                batch.snapshot(),
                ledger.table(),
                connection -> ledger.claim(connection, batch.id()));
        write.beforeCommit = rows -> batch.noteSetAside(store, rows);
        write.run(null);
        batch.noteStored(store);
    }

    /** In the caller's transaction, if there is a connection. The claim moves the positions. */
    void commit(@Nullable Connection callers, Snapshot<K, V> snapshot, Attempt attempt, Claim claim) {
        int setAside = new Write(attempt, snapshot, bookkeeping.positions().table(), claim).run(callers);
        if (setAside == 0) {
            partitions.stored(snapshot);
        }
    }

    void forgetWaits() {
        partitions.forget();
    }

    private final class Write {
        private final Attempt attempt;
        private final TotalsWriter<K, V> writer;
        private final List<Delta<V>> deltas;
        private final Grants needed;
        private final Claim claim;
        IntConsumer beforeCommit = rows -> {};

        Write(Attempt attempt, Snapshot<K, V> snapshot, String claimTable, Claim claim) {
            this.attempt = attempt;
            this.writer = new TotalsWriter<>(table, ResultParts.of(snapshot));
            // Before there is a connection, so that no lock is held while it sorts.
            this.deltas = new SortedDeltas<>(table.keys(), snapshot);
            this.needed = Grants.NONE.and(table.qualified(), Grants.UPSERT).and(claimTable, Grants.UPSERT);
            this.claim = claim;
        }

        /** Returns how many rows it set aside. */
        int run(@Nullable Connection callers) {
            int setAside = 0;
            try {
                inTransaction(callers, needed, connection -> {
                    writer.write(connection, deltas);
                    return 0;
                });
            } catch (StoreException e) {
                if (!(e.getCause() instanceof SQLException failure && RefusedRows.blamesTheData(failure))) {
                    throw e;
                }
                Rejects rejects = bookkeeping.rejects();
                setAside = inTransaction(callers, needed.and(rejects.table(), List.of("INSERT")), connection -> {
                    if (callers == null) { // a caller's deferred constraints are its own
                        RefusedRows.checkConstraintsAtOnce(connection);
                    }
                    return new RefusedRows<Delta<V>>(
                                    connection,
                                    rows -> writer.write(connection, rows),
                                    (row, reason) -> refused(connection, row, reason))
                            .writeAround(deltas);
                });
                rejects.warnOf(setAside, attempt.name());
            }
            partitions.done(attempt, callers == null);
            return setAside;
        }

        private int inTransaction(@Nullable Connection callers, Grants grants, Work<Integer> rows) {
            Work<Integer> once = connection -> {
                if (!claim.run(connection)) {
                    return 0;
                }
                int setAside = rows.run(connection);
                beforeCommit.accept(setAside);
                return setAside;
            };
            return callers == null ? database.write(grants, once) : database.join(callers, grants, once);
        }

        /** The overflow goes aside unasked: it has no key or bucket, so no partition or parent row could be added for it. */
        private void refused(Connection connection, Delta<V> row, Exception reason) throws SQLException {
            K key = table.keys().isOverflow(row.key()) ? null : table.toKey(row.key());
            if (key == null) {
                createRejects(connection);
            } else if (setsAside) {
                partitions.failIfWaiting(database, attempt, key, reason);
            } else {
                throw database.failure(
                        reason instanceof SQLException failure ? failure : new SQLException(reason),
                        "; the table refuses the key " + key
                                + ", which holds up all others; make it take that row, or open the store with setAsideRefusedRows()");
            }
            V result = row.state().result();
            byte[] bytes = result instanceof Summary summary
                            && row.state().statistics().isPresent()
                    ? summary.toBytes()
                    : writer.parts.codec(table.keys().codec()).toBytes(snapshotOf(key, row.state()));
            bookkeeping.rejects().add(connection, attempt.name(), key, result, bytes, reason.toString());
        }

        private Snapshot<K, V> snapshotOf(@Nullable K key, ResultState<V> state) {
            return key == null
                    ? Snapshot.ofStates(List.of(), state, null)
                    : Snapshot.ofStates(List.of(Map.entry(key, state)), writer.parts.empty(), null);
        }

        private void createRejects(Connection connection) {
            String ddl = bookkeeping.rejects().ddl();
            try {
                if (!bookkeeping.has(connection, Rejects.TABLE)) {
                    Schema.lockCreation(connection);
                    bookkeeping.require(connection, Rejects.TABLE, true, ddl);
                }
            } catch (SQLException e) {
                throw database.failure(
                        e,
                        "; the table refuses the overflow of maxKeys, so add a default partition, or a table to set it aside in: "
                                + ddl);
            }
        }
    }
}
