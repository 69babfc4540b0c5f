package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.upsum.Snapshot;
import dev.upsum.Statistics;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Adds snapshots to a table: each statement upserts thousands of rows, sent as one array per column. */
final class TotalsWriter<K> {
    private static final int CHUNK_ROWS = 10_000;
    private static final int CHUNK_BYTES = 8 << 20;

    /** What one row gains. */
    record Delta(long prefix, RowKey key, Summary summary) implements Comparable<Delta> {
        Delta(RowKey key, Summary summary) {
            this(key.prefix(), key, summary);
        }

        @Override
        public int compareTo(Delta other) {
            return prefix != other.prefix ? Long.compare(prefix, other.prefix) : key.compareTo(other.key);
        }
    }

    private final TotalsTable<K> table;
    private final List<Column> columns;
    private final Optional<TimeBuckets> buckets;
    private final int chunkRows;
    private final String upsert;

    TotalsWriter(TotalsTable<K> table) {
        this.table = table;
        this.columns = table.columns();
        this.buckets = table.buckets();
        this.chunkRows = table.stats().mergesHllInJava() ? table.stats().rowsAtOnce(CHUNK_ROWS) : CHUNK_ROWS;
        this.upsert = "INSERT INTO %s AS stored (%s) SELECT %s ON CONFLICT (%s) DO UPDATE SET %s"
                .formatted(
                        table.qualified(),
                        columns.stream().map(Column::quoted).collect(joining(", ")),
                        columns.stream()
                                .map(column -> column.wire().unnestAs(column.type()))
                                .collect(joining(", ")),
                        table.keys().indexed(),
                        table.stats().merge());
    }

    void requireSettingsOf(Snapshot<K, Summary> snapshot) {
        requireStatistics(snapshot.overflow().statistics());
        try {
            buckets.ifPresent(own -> SummaryParts.requireTimeBuckets(snapshot, own));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "the table " + table.qualified() + " has other time buckets: " + e.getMessage(), e);
        }
    }

    /** The rows in locking order. Needs no connection, so no lock is held while it sorts. */
    List<Delta> prepare(Snapshot<K, Summary> snapshot) {
        Summary overflow = snapshot.overflow();
        requireSettingsOf(snapshot);
        List<Delta> deltas = new ArrayList<>(snapshot.size() + 1);
        snapshot.asMap().forEach((key, summary) -> {
            if (summary.count() > 0) {
                deltas.add(new Delta(table.keys().toRow(key), summary));
            }
        });
        if (overflow.count() > 0) {
            deltas.add(new Delta(table.keys().overflow(), overflow));
        }
        deltas.sort(null);
        return deltas;
    }

    private void requireStatistics(Statistics given) {
        if (!given.equals(table.stats().statistics())) {
            throw new IllegalArgumentException(
                    "the table " + table.qualified() + " keeps " + table.stats().statistics()
                            + ", but the snapshot has " + given + "; write it to a table with its own settings");
        }
    }

    void write(Connection connection, List<Delta> deltas) throws SQLException {
        int keyColumns = table.keys().columns().size();
        List<@Nullable Object> cells = new ArrayList<>();
        int from = 0;
        long bytes = 0;
        for (int i = 0; i < deltas.size(); i++) {
            int rowStart = cells.size();
            for (int column = 0; column < keyColumns; column++) {
                cells.add(deltas.get(i).key().get(column));
            }
            table.stats().addValues(deltas.get(i).summary(), cells);
            for (int cell = rowStart; cell < cells.size(); cell++) {
                bytes += sizeOf(cells.get(cell));
            }
            if (i + 1 == deltas.size() || i + 1 - from == chunkRows || bytes >= CHUNK_BYTES) {
                upsert(connection, deltas.subList(from, i + 1), cells);
                cells.clear();
                from = i + 1;
                bytes = 0;
            }
        }
    }

    private static int sizeOf(@Nullable Object cell) {
        return cell instanceof String text ? text.length() : cell instanceof byte[] bytes ? bytes.length : Long.BYTES;
    }

    private void upsert(Connection connection, List<Delta> chunk, List<@Nullable Object> cells) throws SQLException {
        List<Object> arrays = new ArrayList<>();
        for (int column = 0; column < columns.size(); column++) {
            List<@Nullable Object> values = new ArrayList<>(chunk.size());
            for (int cell = column; cell < cells.size(); cell += columns.size()) {
                values.add(cells.get(cell));
            }
            arrays.add(columns.get(column).wire().array(connection, values));
        }
        if (table.stats().mergesHllInJava()) {
            upsertThenUniteHlls(connection, chunk, arrays);
        } else {
            Sql.update(connection, upsert, arrays);
        }
    }

    /** The upsert leaves the stored sketches as they are, but locks their rows: nobody can come between read and write. */
    private void upsertThenUniteHlls(Connection connection, List<Delta> chunk, List<Object> arrays)
            throws SQLException {
        @SuppressWarnings("ArrayRecordComponent") // never compared
        record Locked(RowKey key, long partition, String place, byte[] hll) {}
        Map<RowKey, Summary> added = new TreeMap<>();
        chunk.forEach(delta -> added.put(delta.key(), delta.summary()));
        int keyColumns = table.keys().columns().size();
        List<Locked> rows = Sql.query(
                connection,
                upsert + " RETURNING " + table.keys().names() + ", tableoid::bigint, ctid::text, hll",
                arrays,
                row -> new Locked(
                        table.keys().read(row),
                        row.getLong(keyColumns + 1),
                        row.getString(keyColumns + 2),
                        row.getBytes(keyColumns + 3)));

        List<@Nullable Object> partitions = new ArrayList<>();
        List<@Nullable Object> places = new ArrayList<>();
        List<@Nullable Object> unions = new ArrayList<>();
        for (Locked row : rows) {
            byte[] union = SummaryParts.hllUnion(requireNonNull(added.get(row.key())), row.hll());
            if (!Arrays.equals(union, row.hll())) {
                partitions.add(row.partition());
                places.add(row.place());
                unions.add(union);
            }
        }
        if (!unions.isEmpty()) {
            Sql.update(
                    connection,
                    "UPDATE " + table.qualified() + " AS stored SET hll = united.hll"
                            + " FROM unnest(?::int8[], ?::text[], ?::bytea[]) AS united (partition, place, hll)"
                            + " WHERE stored.ctid = united.place::tid AND stored.tableoid = united.partition::oid",
                    List.of(
                            Wire.LONG.array(connection, partitions),
                            Wire.TEXT.array(connection, places),
                            Wire.BYTES.array(connection, unions)));
        }
    }
}
