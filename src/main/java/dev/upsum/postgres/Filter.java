package dev.upsum.postgres;

import dev.upsum.store.Criteria;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A condition on the rows of a table, with its parameters. Values are only ever parameters. */
record Filter(String sql, List<Object> parameters) {
    static final Filter ALL = new Filter("true", List.of());
    static final Filter KEYED =
            new Filter(KeyColumns.ESCAPED + " IS DISTINCT FROM '" + KeyColumns.OVERFLOW + "'", List.of());

    private static final String ENTRIES = "string_to_array(" + KeyColumns.ESCAPED + ", ',')";

    Filter and(Filter other) {
        return joined(" AND ", other);
    }

    private Filter joined(String operator, Filter other) {
        List<Object> both = new ArrayList<>(parameters);
        both.addAll(other.parameters);
        return new Filter("(" + sql + operator + other.sql + ")", both);
    }

    /** One key, or with {@code inAnyBucket} its whole series. The unique index serves it. */
    static Filter ofKey(KeyColumns<?> keys, RowKey key, boolean inAnyBucket) {
        Filter filter = ALL;
        int bucket = keys.columns().size() - 2;
        for (int i = 0; i < keys.columns().size(); i++) {
            if (!inAnyBucket || i != bucket) {
                filter = filter.and(equal(keys, i, key.get(i)));
            }
        }
        return filter;
    }

    private static Filter equal(KeyColumns<?> keys, int column, @Nullable Object value) {
        String stored = keys.indexed(column, keys.quoted(column));
        return value == null
                ? new Filter(stored + " IS NULL", List.of())
                : new Filter(
                        stored + " = "
                                + keys.indexed(
                                        column,
                                        "?::" + keys.columns().get(column).type()),
                        List.of(new Sql.Untyped(value.toString())));
    }

    /** Keys that have NULL in the same columns, which no index would find by joining on them. */
    static Filter ofKeys(Connection connection, KeyColumns<?> keys, List<RowKey> alike) throws SQLException {
        if (alike.size() == 1) {
            return ofKey(keys, alike.get(0), false);
        }
        Filter nulls = ALL;
        StringJoiner stored = new StringJoiner(", ");
        StringJoiner given = new StringJoiner(", ");
        List<Object> arrays = new ArrayList<>();
        for (int i = 0; i < keys.columns().size(); i++) {
            int place = i;
            Column column = keys.columns().get(i);
            if (alike.get(0).get(i) == null) {
                nulls = nulls.and(equal(keys, i, null));
            } else {
                stored.add(keys.indexed(i, column.quoted()));
                given.add(keys.indexed(i, column.wire().unnestAs(column.type())));
                arrays.add(column.wire()
                        .array(
                                connection,
                                alike.stream().map(key -> key.get(place)).toList()));
            }
        }
        return nulls.and(new Filter("(" + stored + ") IN (SELECT " + given + ")", arrays));
    }

    /** The buckets that PostgreSQL can hold, and that start in a range. */
    static Filter ofRange(Instant from, Instant to) {
        return new Filter(
                "bucket >= ?::timestamptz AND bucket < ?::timestamptz",
                List.of(
                        new Sql.Untyped(FieldType.timestampAtOrAfter(from)),
                        new Sql.Untyped(FieldType.timestampAtOrAfter(to))));
    }

    static Filter of(Connection connection, TotalsTable<?, ?> table, Criteria<?> criteria) throws SQLException {
        Filter filter = ALL;
        for (Criteria.Condition condition : criteria.conditions()) {
            filter = filter.and(ofField(table.keys(), condition.column(), condition.value()));
        }
        if (criteria.range().isPresent()) {
            filter = filter.and(ofRange(
                    connection, table, criteria.bucketColumn(), criteria.range().get()));
        }
        return filter;
    }

    private static Filter ofField(KeyColumns<?> keys, int field, @Nullable Object value) {
        if (value != null && keys.fits(value)) {
            return equal(keys, field, value);
        }
        Filter escaped = value == null
                ? KEYED.and(new Filter(
                        "coalesce(" + KeyColumns.ESCAPED + " !~ ?, true)", List.of("(^|,)" + (field + 1) + "=")))
                : new Filter("?::text = ANY (" + ENTRIES + ")", List.of(KeyColumns.entry(field, value)));
        return equal(keys, field, null).and(escaped);
    }

    /** The server cannot compare escaped buckets, so where the range may have any, they are listed first. */
    private static Filter ofRange(Connection connection, TotalsTable<?, ?> table, int bucket, Criteria.Range range)
            throws SQLException {
        KeyColumns<?> keys = table.keys();
        Filter plain = ofRange(range.from(), range.to());
        if (table.spec().bucketsLabel().isPresent() && keys.fits(range.from()) && keys.fits(range.to())) {
            return plain;
        }
        String sql =
                "SELECT DISTINCT each.entry FROM %s, unnest(%s) AS each (entry) WHERE bucket IS NULL AND each.entry LIKE ?"
                        .formatted(table.qualified(), ENTRIES);
        List<String> inRange =
                Sql.query(connection, sql, List.of((bucket + 1) + "=%"), row -> row.getString(1)).stream()
                        .filter(entry -> range.contains((Instant) keys.valueOfEntry(bucket, entry)))
                        .toList();
        return inRange.isEmpty()
                ? plain
                : plain.joined(
                        " OR ",
                        new Filter(
                                "bucket IS NULL AND " + ENTRIES + " && ?::text[]",
                                List.of(Wire.TEXT.array(connection, inRange))));
    }
}
