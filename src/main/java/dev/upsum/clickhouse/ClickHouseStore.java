package dev.upsum.clickhouse;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.flush.Batch;
import dev.upsum.store.Selection;
import dev.upsum.store.Store;
import dev.upsum.store.internal.MergingSelection;
import dev.upsum.store.internal.StoreLayout;
import java.net.URI;

/**
 * Running totals of any aggregator in ClickHouse, with a view that gives them to plain SQL. It speaks HTTP to one server, and needs no
 * driver.
 *
 * <p>Thread-safe, and it throws as a {@link Store} does. A reader may see a part of a batch, but never a part of an event, and a retry
 * carries on where the batch stopped.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public final class ClickHouseStore<K, V> implements Store<K, V> {
    private final String name;
    private final StoreLayout<K, V> layout;
    private final TableOpener opener;
    private final BatchWriter<K, V> writer;
    private final Queries<K, V> queries;
    private volatile boolean isOpen;

    ClickHouseStore(Server server, String view, KeyCodec<K> keys, Drainable<K, V> aggregator, boolean create) {
        this.name = server.qualify(view);
        this.layout = new StoreLayout<>(name, keys, aggregator);
        RowsTable<K, V> table = new RowsTable<>(layout, server, view + TableOpener.ROWS);
        Ledger ledger = new Ledger(server, server.qualify(view + TableOpener.LEDGER));
        this.opener = new TableOpener(server, view, table, ledger, create);
        this.writer = new BatchWriter<>(server, table, ledger);
        this.queries = new Queries<>(server, table, ledger, this::open);
    }

    /**
     * Starts the settings of a store.
     *
     * @param server such as {@code https://clickhouse.example.com:8443}
     * @param name of the view; the tables behind it add {@code _rows} and {@code _ledger}
     * @throws IllegalArgumentException if the address is not HTTP or HTTPS, or has a user or a query in it; or if the name is empty, has a
     *     control character or has over 60 bytes
     */
    public static <K> ClickHouseStoreBuilder<K> builder(URI server, String name, KeyCodec<K> keys) {
        return new ClickHouseStoreBuilder<>(server, name, keys);
    }

    /** Threads that race here open it as instances that start together do. */
    void open() {
        if (!isOpen) {
            opener.open();
            isOpen = true;
        }
    }

    @Override
    public void write(Batch<K, V> batch) {
        requireSettingsOf(batch.snapshot());
        open();
        writer.write(batch);
        batch.noteStored(this);
    }

    @Override
    public void requireSettingsOf(Snapshot<K, V> snapshot) {
        layout.requireSettingsOf(snapshot);
    }

    @Override
    public V get(K key) {
        return queries.get(layout.keys().idOf(key)).result();
    }

    @Override
    public Snapshot<K, V> snapshot() {
        return select().snapshot();
    }

    /**
     * The whole store, as a selection. Each question is one query. {@code delete} first waits for the writes under way, and holds up later
     * ones until the server has rewritten the parts that have its rows. If it throws, call it again.
     */
    @Override
    public Selection<K, V> select() {
        return MergingSelection.all(layout, queries);
    }

    @Override
    public String toString() {
        return "ClickHouseStore[" + name + "]";
    }
}
