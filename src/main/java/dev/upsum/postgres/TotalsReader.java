package dev.upsum.postgres;

import dev.upsum.Snapshot;
import dev.upsum.Summary;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The queries on a table. Each is one statement, so it sees every batch wholly or not at all. */
final class TotalsReader<K> {
    private static final String WITH_MERGED_BINS = """
            , bins, bin_counts FROM merged JOIN (
                SELECT series, array_agg(bin) AS bins, array_agg(events) AS bin_counts FROM (
                    SELECT series, bin, sum(events)::bigint AS events
                    FROM kept, unnest(bins, bin_counts) AS each (bin, events) GROUP BY series, bin) AS summed
                GROUP BY series) AS sketches USING (series)""";

    private final TotalsTable<K> table;
    private final KeyColumns<K> keys;
    private final StatColumns stats;

    TotalsReader(TotalsTable<K> table) {
        this.table = table;
        this.keys = table.keys();
        this.stats = table.stats();
    }

    static int requireTopCount(int n) {
        if (n < 0) {
            throw new IllegalArgumentException("n must be at least 0, but was " + n);
        }
        return n;
    }

    /** The rows that meet the condition, which may end in ORDER BY and LIMIT. It must leave out the overflow. */
    List<Map.Entry<K, Summary>> rows(Connection connection, String condition, List<Object> parameters)
            throws SQLException {
        return entries(connection, selectRows() + " WHERE " + condition, parameters);
    }

    private String selectRows() {
        return "SELECT " + keys.selected() + ", " + stats.select() + " FROM " + table.qualified();
    }

    private List<Map.Entry<K, Summary>> entries(Connection connection, String sql, List<Object> parameters)
            throws SQLException {
        return Collections.unmodifiableList(
                Sql.query(connection, sql, parameters, row -> Map.entry(keys.toKey(keys.read(row)), stats.read(row))));
    }

    Summary get(Connection connection, K key) throws SQLException {
        List<Object> parameters = new ArrayList<>();
        List<Map.Entry<K, Summary>> found =
                rows(connection, keys.matching(keys.toRow(key), false, parameters), parameters);
        return found.isEmpty() ? stats.statistics().empty() : found.get(0).getValue();
    }

    Snapshot<K, Summary> snapshot(Connection connection) throws SQLException {
        Map<K, Summary> summaries = new HashMap<>();
        Summary overflow = stats.statistics().empty();
        for (Map.Entry<RowKey, Summary> row :
                Sql.query(connection, selectRows(), List.of(), row -> Map.entry(keys.read(row), stats.read(row)))) {
            if (keys.isOverflow(row.getKey())) {
                overflow = row.getValue();
            } else {
                summaries.put(keys.toKey(row.getKey()), row.getValue());
            }
        }
        return Snapshot.of(summaries, overflow);
    }

    List<Map.Entry<K, Summary>> top(Connection connection, int n, Rank by) throws SQLException {
        String condition = KeyColumns.ESCAPED + " IS DISTINCT FROM ? ORDER BY " + by.ofRow() + " DESC, "
                + keys.numbered() + " LIMIT ?";
        return rows(connection, condition, List.of(KeyColumns.OVERFLOW, n));
    }

    /** The stored summary, plus those of the local parts whose batches the ledger lacks at that same moment. */
    Summary plusUnrecorded(Connection connection, K key, Map<String, Summary> local, Ledger ledger)
            throws SQLException {
        List<Object> parameters = new ArrayList<>();
        String recorded = ledger.recordedAmong(connection, List.copyOf(local.keySet()), parameters);
        String sql =
                "SELECT * FROM (SELECT %s AS recorded) AS ledger LEFT JOIN (SELECT %s FROM %s WHERE %s) AS stored ON true"
                        .formatted(
                                recorded,
                                stats.select(),
                                table.qualified(),
                                keys.matching(keys.toRow(key), false, parameters));
        return Sql.query(connection, sql, parameters, row -> {
                    List<String> stored =
                            List.of((String[]) row.getArray("recorded").getArray());
                    Summary total = stats.read(row);
                    for (Map.Entry<String, Summary> part : local.entrySet()) {
                        total = stored.contains(part.getKey()) ? total : total.combine(part.getValue());
                    }
                    return total;
                })
                .get(0);
    }

    /**
     * Merges the buckets that meet the condition, by key, in the database. Each result is in the bucket at the epoch.
     *
     * @param limit the most results, the highest by {@code order} first
     */
    List<Map.Entry<K, Summary>> mergedOverBuckets(
            Connection connection, String condition, List<Object> parameters, Rank order, long limit)
            throws SQLException {
        int bucket = keys.columns().size() - 2;
        StringJoiner others = new StringJoiner(", ");
        StringJoiner atEpoch = new StringJoiner(", ");
        for (int i = 0; i < keys.columns().size(); i++) {
            atEpoch.add(i == bucket ? "timestamptz 'epoch'" : "k" + i);
            if (i != bucket) {
                others.add("k" + i);
            }
        }
        String statNames =
                String.join(", ", stats.columns().stream().map(Column::name).toList());
        // A key's text form stands in for its columns, since a join on those would drop the NULLs.
        String sql = """
                WITH chosen AS NOT MATERIALIZED (
                    SELECT *, ROW(%1$s)::text COLLATE "C" AS series FROM (SELECT %2$s, %3$s FROM %4$s WHERE %5$s) AS stored),
                ranked AS (SELECT series, %6$s AS score FROM chosen GROUP BY series ORDER BY score DESC, series LIMIT %7$s),
                kept AS (SELECT * FROM chosen JOIN ranked USING (series)),
                merged AS (SELECT %8$s, series, score, %9$s FROM kept GROUP BY series, score, %1$s)
                SELECT merged.*%10$s ORDER BY score DESC, series""".formatted(
                        others,
                        keys.selected(),
                        statNames,
                        table.qualified(),
                        condition,
                        order.ofGroup(),
                        limit,
                        atEpoch,
                        stats.selectMerged(),
                        stats.hasBins() ? WITH_MERGED_BINS : " FROM merged");
        return entries(connection, sql, parameters);
    }
}
