package dev.upsum.postgres;

import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.store.PositionedStore;
import dev.upsum.store.Selection;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.sql.DataSource;

/**
 * A {@link PostgresTable} of summaries, which can also rank them. For the rankings over time ranges, see {@link StoredSeries}. It is
 * thread-safe, and each method throws what the table's does.
 *
 * @param <K> the type of the keys
 */
public final class PostgresStore<K> implements PositionedStore<K, Summary> {
    final PostgresTable<K, Summary> table;

    PostgresStore(PostgresTable<K, Summary> table) {
        this.table = table;
    }

    /**
     * The settings of a store, of summaries or of any other result.
     *
     * @param table one name, taken as written: case, spaces, quotes and dots are part of it
     * @throws IllegalArgumentException if the name, or that of a key field, is over 63 bytes, or the key has over 31 columns
     */
    public static <K> PostgresStoreBuilder<K> builder(DataSource dataSource, String table, KeyCodec<K> keys) {
        return new PostgresStoreBuilder<>(dataSource, table, keys);
    }

    /** As {@link PostgresTable#write}. */
    @Override
    public void write(Batch<K, Summary> batch) {
        Snapshot<K, Summary> given = batch.snapshot();
        table.write(isOfSummaries(given) ? batch : batch.withSnapshot(asSummaries(given)), this);
    }

    private static boolean isOfSummaries(Snapshot<?, Summary> snapshot) {
        return snapshot.overflowState().statistics().isPresent();
    }

    /** A custom aggregate may finish as a summary, and this store keeps that and not its state. */
    static <K> Snapshot<K, Summary> asSummaries(Snapshot<K, Summary> snapshot) {
        if (isOfSummaries(snapshot)) {
            return snapshot;
        }
        Snapshot<K, Summary> summaries = Snapshot.of(snapshot.asMap(), snapshot.overflow());
        return SummaryParts.timeBuckets(snapshot)
                .flatMap(SummaryParts::parseTimeBuckets)
                .map(buckets -> Snapshot.ofStates(summaries.states().entrySet(), summaries.overflowState(), buckets))
                .orElse(summaries);
    }

    @Override
    public void requireSettingsOf(Snapshot<K, Summary> snapshot) {
        table.requireSettingsOf(asSummaries(snapshot));
    }

    /** What is stored for a key. An absent key has {@code count() == 0}. */
    @Override
    public Summary get(K key) {
        return table.get(key);
    }

    /** As {@link PostgresTable#storedPlusLocal}. */
    public Summary storedPlusLocal(K key, Flusher<K, Summary> flusher) {
        return new LiveTotals<>(table, flusher)
                .get(key, (stored, local) -> stored.result().combine(local.result()));
    }

    /** As {@link PostgresTable#snapshot}. */
    @Override
    public Snapshot<K, Summary> snapshot() {
        return table.snapshot();
    }

    /** As {@link PostgresTable#select}. */
    @Override
    public Selection<K, Summary> select() {
        return table.select();
    }

    /**
     * The {@code n} highest rows, highest first.
     *
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public List<Map.Entry<K, Summary>> top(int n, Rank by) {
        Rank.requireCount(n);
        TotalsTable<K, Summary> opened = table.table();
        String ending = opened.keys().columns().stream()
                .map(column -> "stored." + column.quoted())
                .collect(Collectors.joining(", ", " ORDER BY " + by.ofRow() + " DESC, ", " LIMIT " + n));
        return table.database.read(connection -> {
            List<Map.Entry<K, Summary>> rows = new ArrayList<>();
            table.reader()
                    .forEach(
                            connection,
                            Filter.KEYED,
                            ending,
                            (key, state) -> rows.add(Map.entry(opened.toKey(key), state.result())));
            return Collections.unmodifiableList(rows);
        });
    }

    /** As {@link PostgresTable#positions}. */
    @Override
    public Map<String, Long> positions() {
        return table.positions();
    }

    /** As {@link PostgresTable#commit(Snapshot, Map, Map)}. */
    @Override
    public void commit(Snapshot<K, Summary> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        table.commit(asSummaries(snapshot), expected, next);
    }

    /** As {@link PostgresTable#commit(Connection, Snapshot, Map, Map)}. */
    public void commit(
            Connection connection, Snapshot<K, Summary> snapshot, Map<String, Long> expected, Map<String, Long> next) {
        table.commit(connection, asSummaries(snapshot), expected, next);
    }

    /** As {@link PostgresTable#reset}. */
    public void reset() {
        table.reset();
    }

    @Override
    public String toString() {
        return "PostgresStore[" + table.name() + "]";
    }
}
