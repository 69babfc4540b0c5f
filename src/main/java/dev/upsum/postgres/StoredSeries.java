package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.Bucket;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The time ranges of a store whose keys are {@link Bucket}s, selected and merged in the database. Unlike a {@link
 * dev.upsum.store.Selection} it takes any edge, and can rank. Thread-safe.
 *
 * <p>Ranges are half-open, and a bucket is in a range when its start is. No range holds the overflow, or a bucket outside
 * the years 1 to 9999. A range that ends before it starts throws {@link IllegalArgumentException}, and a failure of the
 * database {@link StoreException}.
 *
 * @param <K> the type of the keys, without their buckets
 */
public final class StoredSeries<K> {
    private final PostgresTable<Bucket<K>, Summary> store;

    private StoredSeries(PostgresTable<Bucket<K>, Summary> store) {
        this.store = store;
    }

    /**
     * A view of the store, which costs nothing to make.
     *
     * @throws IllegalArgumentException if its codec is not from {@code KeyCodec.bucketed}
     */
    public static <K> StoredSeries<K> of(PostgresStore<Bucket<K>> store) {
        if (!store.table.spec().keys().isBucketed()) {
            throw new IllegalArgumentException(store + " has no bucket column; open it with KeyCodec.bucketed(keys)");
        }
        return new StoredSeries<>(store.table);
    }

    /** One key's events in the range. An absent key has {@code count() == 0}. */
    public Summary get(K key, Instant from, Instant to) {
        Filter filter = ofKey(key).and(inRange(from, to));
        return merged(filter, null).getOrDefault(key, empty());
    }

    /** One key's stored buckets in the range, by their start. Empty buckets are left out. */
    public NavigableMap<Instant, Summary> series(K key, Instant from, Instant to) {
        Filter filter = ofKey(key).and(inRange(from, to));
        TotalsTable<Bucket<K>, Summary> table = store.table();
        return store.database.read(connection -> {
            NavigableMap<Instant, Summary> series = new TreeMap<>();
            store.reader()
                    .forEach(
                            connection,
                            filter,
                            "",
                            (row, state) -> series.put(table.toKey(row).start(), state.result()));
            return Collections.unmodifiableNavigableMap(series);
        });
    }

    /** Every key's events in the range. */
    public Snapshot<K, Summary> snapshot(Instant from, Instant to) {
        return Snapshot.of(merged(inRange(from, to), null), empty());
    }

    /**
     * The {@code n} highest keys over the range, highest first.
     *
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public List<Map.Entry<K, Summary>> top(int n, Rank by, Instant from, Instant to) {
        Filter filter = inRange(from, to);
        Rank.requireCount(n);
        KeyColumns<Bucket<K>> keys = store.table().keys();
        // A key's text form stands in for its columns, since a join on those would drop the NULLs.
        String series = keys.columns().stream()
                .filter(column -> !column.name().equals("bucket"))
                .map(Column::quoted)
                .collect(Collectors.joining(", ", "ROW(", ")::text COLLATE \"C\""));
        String ranked =
                """
                %1$s JOIN (
                    SELECT %2$s AS "its series", row_number() OVER (ORDER BY %3$s DESC, %2$s) AS %4$s
                    FROM %1$s WHERE %5$s GROUP BY 1 ORDER BY 2 LIMIT %6$s) AS "its ranking" ON %2$s = "its series\"""".formatted(store.table().qualified(), series, by.ofGroup(), GroupQuery.PLACE, filter.sql(), n);
        return merged(filter, new Filter(ranked, filter.parameters())).entrySet().stream()
                .map(row -> Map.entry(row.getKey(), row.getValue()))
                .toList();
    }

    /**
     * Deletes the buckets that start before a time, and returns how many rows those were. Rows that a flush is writing at
     * that moment are left for the next call, so that the two cannot deadlock.
     */
    public long deleteBefore(Instant time) {
        String table = store.table().qualified();
        String sql = """
                DELETE FROM %1$s WHERE (tableoid, ctid) IN (
                    SELECT tableoid, ctid FROM %1$s WHERE bucket < ?::timestamptz FOR UPDATE SKIP LOCKED)""".formatted(table);
        List<Object> limit = List.of(new Sql.Untyped(FieldType.timestampAtOrAfter(time)));
        return store.database.write(
                Grants.NONE.and(table, List.of("SELECT", "UPDATE", "DELETE")),
                connection -> Sql.update(connection, sql, limit));
    }

    /** Each key's buckets as one, in the order of the ranking if there is one. */
    private Map<K, Summary> merged(Filter filter, @Nullable Filter ranked) {
        record Placed<K>(long place, K key, Summary summary) {}
        TotalsTable<Bucket<K>, Summary> table = store.table();
        List<Integer> fields = table.keys().allFields();
        int bucket = fields.size() - 1;
        GroupQuery<Summary> query = new GroupQuery<>(table, fields.subList(0, bucket), ranked);
        List<Placed<K>> found = store.database.read(connection -> {
            List<Placed<K>> groups = new ArrayList<>();
            GroupQuery.Groups<Summary> add = (row, place, state) -> groups.add(new Placed<>(
                    place, table.toKey(row.with(bucket, Instant.EPOCH)).key(), state.result()));
            query.run(connection, filter, add);
            return groups;
        });
        found.sort(Comparator.comparingLong(Placed::place));
        Map<K, Summary> byKey = new LinkedHashMap<>();
        found.forEach(group -> byKey.merge(group.key, group.summary, Summary::combine));
        return byKey;
    }

    private Filter ofKey(K key) {
        KeyColumns<Bucket<K>> keys = store.spec().keys();
        return Filter.ofKey(keys, keys.toRow(new Bucket<>(requireNonNull(key, "key"), Instant.EPOCH)), true);
    }

    private static Filter inRange(Instant from, Instant to) {
        if (to.isBefore(from)) {
            throw new IllegalArgumentException(
                    "the range ends at " + to + ", before its start " + from + "; swap them");
        }
        return Filter.ofRange(from, to);
    }

    private Summary empty() {
        return store.spec().parts().empty().result();
    }
}
