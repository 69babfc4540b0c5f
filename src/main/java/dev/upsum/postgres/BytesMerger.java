package dev.upsum.postgres;

import static java.util.stream.Collectors.joining;

import dev.upsum.ResultPart;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Merges the parts that the server cannot, for one chunk of rows after another. The upsert leaves their stored bytes as they are, but
 * locks their rows: nobody can come between read and write. For one thread.
 */
final class BytesMerger {
    private final TotalsTable<?, ?> table;
    private final List<PartColumns> all;
    private final int[] parts;
    private final Map<RowKey, List<@Nullable Object>> added = new HashMap<>();

    // The changes that are yet to be sent: the partition and the place of each row, and then a list for each part.
    private final List<Long> partitions = new ArrayList<>();
    private final List<String> places = new ArrayList<>();
    private final List<List<@Nullable Object>> merged = new ArrayList<>();
    private long mergedBytes;

    BytesMerger(TotalsTable<?, ?> table, ValueColumns<?> values) {
        this.table = table;
        this.all = values.each();
        this.parts = IntStream.range(0, all.size())
                .filter(i -> all.get(i).mergesInJava())
                .toArray();
        Arrays.stream(parts).forEach(part -> merged.add(new ArrayList<>()));
    }

    /** Returns how many bytes it now holds of the row. */
    long add(RowKey key, List<@Nullable Object> values) {
        long bytes = 0;
        for (int part : parts) {
            bytes += values.get(part) instanceof byte[] own ? own.length : 0;
        }
        if (parts.length > 0) {
            added.put(key, values);
        }
        return bytes;
    }

    boolean isEmpty() {
        return added.isEmpty();
    }

    private String nameOf(int part) {
        return all.get(part).columns().get(0).quoted();
    }

    void upsertThenMerge(Connection connection, String upsert, List<Object> arrays) throws SQLException {
        KeyColumns<?> keys = table.keys();
        List<Integer> fields = keys.allFields();
        String sql = upsert + " RETURNING " + keys.names() + ", tableoid::bigint, ctid::text, "
                + Arrays.stream(parts).mapToObj(this::nameOf).collect(joining(", "));
        FetchSize fetch = new FetchSize(all);
        Sql.forEach(connection, sql, arrays, fetch.first(), row -> {
            List<@Nullable Object> values = added.remove(keys.read(row, fields));
            if (values == null) {
                throw interference("changed the key of a row");
            }
            merge(row, keys.columns().size() + 1, values, fetch);
            if (mergedBytes >= FetchSize.BYTES_AT_ONCE) {
                send(connection);
            }
        });
        send(connection);
        // The upsert had a sketch, but no state, for a trigger to store elsewhere.
        if (!added.isEmpty()
                && Arrays.stream(parts).anyMatch(part -> all.get(part).part().type() == ResultPart.Type.STATE)) {
            throw interference("skipped a row, or stored it elsewhere");
        }
        added.clear();
    }

    private void merge(ResultSet row, int at, List<@Nullable Object> values, FetchSize fetch) throws SQLException {
        List<@Nullable Object> stored = new ArrayList<>();
        List<@Nullable Object> changed = new ArrayList<>();
        for (int i = 0; i < parts.length; i++) {
            byte[] before = row.getBytes(at + 2 + i);
            byte[] after = merge(all.get(parts[i]).part(), before, values.get(parts[i]));
            stored.add(before);
            changed.add(Arrays.equals(before, after) ? null : after);
        }
        fetch.note(row, stored);
        if (changed.stream().anyMatch(byte[].class::isInstance)) {
            partitions.add(row.getLong(at));
            places.add(row.getString(at + 1));
            for (int i = 0; i < parts.length; i++) {
                merged.get(i).add(changed.get(i));
                mergedBytes += changed.get(i) instanceof byte[] bytes ? bytes.length : 0;
            }
        }
    }

    /** A failure is this row's alone, as when a list outgrows its limit, and so is reported as one of its data. */
    private static byte @Nullable [] merge(ResultPart part, byte @Nullable [] stored, @Nullable Object later)
            throws SQLException {
        try {
            return (byte[]) part.merge(stored, later);
        } catch (RuntimeException e) {
            throw new SQLDataException("cannot merge the stored " + part + ": " + e, "22000", e);
        }
    }

    private IllegalStateException interference(String deed) {
        return new IllegalStateException("a trigger on " + table.qualified() + " has " + deed
                + ", so the sketches and states that merge in Java would miss it; nothing was written, so drop the trigger, or"
                + " make it a BEFORE trigger that sets only columns of your own");
    }

    private void send(Connection connection) throws SQLException {
        if (places.isEmpty()) {
            return;
        }
        List<Object> arrays =
                new ArrayList<>(List.of(Wire.LONG.array(connection, partitions), Wire.TEXT.array(connection, places)));
        StringJoiner set = new StringJoiner(", ");
        StringBuilder names = new StringBuilder("partition, place");
        for (int i = 0; i < parts.length; i++) {
            set.add("%1$s = coalesce(merged.v%2$s, stored.%1$s)".formatted(nameOf(parts[i]), i));
            names.append(", v").append(i);
            arrays.add(Wire.BYTES.array(connection, merged.get(i)));
        }
        long updated = Sql.update(
                connection, """
                UPDATE %s AS stored SET %s FROM unnest(?::int8[], ?::text[]%s) AS merged (%s)
                WHERE stored.ctid = merged.place::tid AND stored.tableoid = merged.partition::oid""".formatted(table.qualified(), set, ", ?::bytea[]".repeat(parts.length), names), arrays);
        if (updated != places.size()) {
            throw interference("updated a row again, deleted it, or skipped its update");
        }
        partitions.clear();
        places.clear();
        merged.forEach(List::clear);
        mergedBytes = 0;
    }
}
