package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.Bucket;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The time ranges of a store whose keys are {@link Bucket}s, selected and merged in the database. Thread-safe.
 *
 * <p>Ranges are half-open, and a bucket is in a range when its start is. No range holds the overflow, or a bucket outside
 * the years 1 to 9999. A range that ends before it starts throws {@link IllegalArgumentException}, and a failure of the
 * database {@link StoreException}.
 *
 * @param <K> the type of the keys, without their buckets
 */
public final class StoredSeries<K> {
    private final PostgresStore<Bucket<K>> store;

    private StoredSeries(PostgresStore<Bucket<K>> store) {
        this.store = store;
    }

    /**
     * A view of the store, which costs nothing to make.
     *
     * @throws IllegalArgumentException if its codec is not from {@code KeyCodec.bucketed}
     */
    public static <K> StoredSeries<K> of(PostgresStore<Bucket<K>> store) {
        if (!store.table.keys().isBucketed()) {
            throw new IllegalArgumentException(store + " has no bucket column; open it with KeyCodec.bucketed(keys)");
        }
        return new StoredSeries<>(store);
    }

    /** One key's events in the range. An absent key has {@code count() == 0}. */
    public Summary get(K key, Instant from, Instant to) {
        List<Object> parameters = new ArrayList<>();
        String condition = ofKey(key, parameters) + " AND " + inRange(from, to, parameters);
        List<Map.Entry<K, Summary>> found = merged(condition, parameters, Rank.COUNT, 1);
        return found.isEmpty() ? empty() : found.get(0).getValue();
    }

    /** One key's stored buckets in the range, by their start. Empty buckets are left out. */
    public NavigableMap<Instant, Summary> series(K key, Instant from, Instant to) {
        List<Object> parameters = new ArrayList<>();
        String condition = ofKey(key, parameters) + " AND " + inRange(from, to, parameters);
        NavigableMap<Instant, Summary> series = new TreeMap<>();
        store.database
                .read(connection -> store.reader.rows(connection, condition, parameters))
                .forEach(row -> series.put(row.getKey().start(), row.getValue()));
        return Collections.unmodifiableNavigableMap(series);
    }

    /** Every key's events in the range. */
    public Snapshot<K, Summary> snapshot(Instant from, Instant to) {
        Map<K, Summary> summaries = new HashMap<>();
        top(Integer.MAX_VALUE, Rank.COUNT, from, to)
                .forEach(row -> summaries.merge(row.getKey(), row.getValue(), Summary::combine));
        return Snapshot.of(summaries, empty());
    }

    /**
     * The {@code n} highest keys over the range, highest first.
     *
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public List<Map.Entry<K, Summary>> top(int n, Rank by, Instant from, Instant to) {
        List<Object> parameters = new ArrayList<>();
        return merged(inRange(from, to, parameters), parameters, by, TotalsReader.requireTopCount(n));
    }

    /**
     * Deletes the buckets that start before a time, and returns how many rows those were. Rows that a flush is writing at
     * that moment are left for the next call, so that the two cannot deadlock.
     */
    public long deleteBefore(Instant time) {
        String sql = """
                DELETE FROM %1$s WHERE (tableoid, ctid) IN (
                    SELECT tableoid, ctid FROM %1$s WHERE bucket < ?::timestamptz FOR UPDATE SKIP LOCKED)""".formatted(store.table.qualified());
        List<String> limit = List.of(FieldType.timestampAtOrAfter(time));
        return store.database.write(
                Grants.NONE.and(store.table.qualified(), List.of("SELECT", "UPDATE", "DELETE")),
                connection -> Sql.update(connection, sql, limit));
    }

    private List<Map.Entry<K, Summary>> merged(String condition, List<Object> parameters, Rank by, int limit) {
        return store
                .database
                .read(connection -> store.reader.mergedOverBuckets(connection, condition, parameters, by, limit))
                .stream()
                .map(row -> Map.entry(row.getKey().key(), row.getValue()))
                .toList();
    }

    private String ofKey(K key, List<Object> parameters) {
        KeyColumns<Bucket<K>> keys = store.table.keys();
        return keys.matching(keys.toRow(new Bucket<>(requireNonNull(key, "key"), Instant.EPOCH)), true, parameters);
    }

    private static String inRange(Instant from, Instant to, List<Object> parameters) {
        if (to.isBefore(from)) {
            throw new IllegalArgumentException(
                    "the range ends at " + to + ", before its start " + from + "; swap them");
        }
        parameters.add(FieldType.timestampAtOrAfter(from));
        parameters.add(FieldType.timestampAtOrAfter(to));
        return "bucket >= ?::timestamptz AND bucket < ?::timestamptz";
    }

    private Summary empty() {
        return store.table.stats().statistics().empty();
    }
}
