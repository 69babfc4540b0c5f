package dev.upsum.postgres;

import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BiConsumer;

/** The queries on a table. Each is one statement, so it sees every batch wholly or not at all. */
final class TotalsReader<K> {
    private static final String WITH_MERGED_BINS = """
            , bins, bin_counts FROM merged JOIN (
                SELECT series, array_agg(bin) AS bins, array_agg(events) AS bin_counts FROM (
                    SELECT series, bin, sum(events)::bigint AS events
                    FROM kept, unnest(bins, bin_counts) AS each (bin, events) GROUP BY series, bin) AS summed
                GROUP BY series) AS sketches USING (series)""";

    /**
     * Each key's result, followed by a row for each of its stored sketches, so that they stream. The join on false is a union
     * that pads with NULLs; a real one can be planned as a nested loop.
     */
    private static final String WITH_EACH_SKETCH = """
            SELECT * FROM results FULL JOIN (SELECT series AS owner, score AS place, hll AS hll_bytes FROM kept) AS each ON false
            ORDER BY coalesce(score, place) DESC, coalesce(series, owner), owner NULLS FIRST""";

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
        List<Map.Entry<K, Summary>> entries = new ArrayList<>();
        forEachRow(connection, sql, parameters, (key, summary) -> entries.add(Map.entry(table.toKey(key), summary)));
        return Collections.unmodifiableList(entries);
    }

    /** A row with no count holds only a further sketch of the one before. */
    private void forEachRow(
            Connection connection, String sql, List<Object> parameters, BiConsumer<RowKey, Summary> action)
            throws SQLException {
        Deque<Map.Entry<RowKey, SummaryParts>> unfinished = new ArrayDeque<>();
        Runnable finish = () -> Optional.ofNullable(unfinished.poll())
                .ifPresent(row -> action.accept(row.getKey(), row.getValue().toSummary()));
        Sql.forEach(connection, sql, parameters, stats.rowsAtOnce(Sql.FETCH_ROWS), row -> {
            if (row.getObject("count") == null) {
                if (!unfinished.isEmpty()) {
                    StatColumns.addHll(row, unfinished.element().getValue());
                }
                return;
            }
            finish.run();
            if (row.getLong("count") == 0) {
                action.accept(keys.read(row), stats.statistics().empty());
            } else {
                unfinished.add(Map.entry(keys.read(row), stats.readParts(row)));
            }
        });
        finish.run();
    }

    Summary get(Connection connection, K key) throws SQLException {
        List<Object> parameters = new ArrayList<>();
        List<Map.Entry<K, Summary>> found =
                rows(connection, keys.matching(keys.toRow(key), false, parameters), parameters);
        return found.isEmpty() ? stats.statistics().empty() : found.get(0).getValue();
    }

    Snapshot<K, Summary> snapshot(Connection connection) throws SQLException {
        Map<K, Summary> summaries = new HashMap<>();
        Summary[] overflow = {stats.statistics().empty()};
        forEachRow(connection, selectRows(), List.of(), (key, summary) -> {
            if (keys.isOverflow(key)) {
                overflow[0] = summary;
            } else {
                // A record's constructor may make one key of two rows.
                summaries.merge(table.toKey(key), summary, Summary::combine);
            }
        });
        return table.buckets()
                .map(buckets -> Snapshot.of(summaries, overflow[0], buckets))
                .orElseGet(() -> Snapshot.of(summaries, overflow[0]));
    }

    List<Map.Entry<K, Summary>> top(Connection connection, int n, Rank by) throws SQLException {
        String condition = KeyColumns.ESCAPED + " IS DISTINCT FROM ? ORDER BY " + by.ofRow() + " DESC, "
                + keys.numbered() + " LIMIT ?";
        return rows(connection, condition, List.of(KeyColumns.OVERFLOW, n));
    }

    /** A key's stored summary, and which of some batches the ledger had at that same moment. */
    record Recorded(Summary stored, List<String> batchIds) {}

    Recorded withRecorded(Connection connection, K key, List<String> batchIds) throws SQLException {
        List<Object> parameters = new ArrayList<>();
        String recorded = table.bookkeeping().ledger().recordedAmong(connection, batchIds, parameters);

        String sql =
                "SELECT * FROM (SELECT %s AS recorded) AS ledger LEFT JOIN (SELECT %s FROM %s WHERE %s) AS stored ON true"
                        .formatted(
                                recorded,
                                stats.select(),
                                table.qualified(),
                                keys.matching(keys.toRow(key), false, parameters));
        return Sql.query(
                        connection,
                        sql,
                        parameters,
                        row -> new Recorded(stats.read(row), List.of((String[])
                                row.getArray("recorded").getArray())))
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
                merged AS (SELECT %8$s, series, score, %9$s FROM kept GROUP BY series, score, %1$s),
                results AS (SELECT merged.*%10$s)
                %11$s""".formatted(
                others,
                keys.selected(),
                statNames,
                table.qualified(),
                condition,
                order.ofGroup(),
                limit,
                atEpoch,
                stats.selectMerged(),
                stats.hasBins() ? WITH_MERGED_BINS : " FROM merged",
                stats.mergesHllInJava() ? WITH_EACH_SKETCH : "SELECT * FROM results ORDER BY score DESC, series");
        return entries(connection, sql, parameters);
    }
}
