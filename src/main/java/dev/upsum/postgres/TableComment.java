package dev.upsum.postgres;

import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The first line of a store's table comment: what the column types alone do not tell. It follows the table through dumps
 * and renames.
 *
 * @param settings the key columns, and the statistics or the kind of result
 * @param suffix see {@link Bookkeeping}
 */
record TableComment(int format, String settings, String suffix, Optional<String> buckets) {
    private static final Pattern LINE =
            Pattern.compile("upsum format ([123]); (.*?)(?:; bookkeeping (_[0-9a-f]{8}))?(?:; buckets (.*))?");

    /** Empty if the table or its comment is absent. */
    static String read(Connection connection, Schema schema, String table) throws SQLException {
        String sql = """
                SELECT obj_description(c.oid, 'pg_class') FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE n.nspname = ? AND c.relname = ?""";
        return Sql.query(connection, sql, List.of(schema.name(), table), row -> Objects.toString(row.getString(1), ""))
                .stream()
                .flatMap(String::lines)
                .findFirst()
                .orElse("");
    }

    static Optional<TableComment> parse(String line) {
        return Optional.of(LINE.matcher(line))
                .filter(Matcher::matches)
                .map(parts -> new TableComment(
                        Integer.parseInt(parts.group(1)),
                        parts.group(2),
                        Objects.toString(parts.group(3), ""),
                        Optional.ofNullable(parts.group(4))));
    }

    /** An aggregator that is no time series may hold buckets of any length, so it fits where either side names none. */
    boolean agreesWith(TableComment wanted) {
        return settings.equals(wanted.settings)
                && (buckets.isEmpty()
                        || wanted.buckets.isEmpty()
                        || timeBuckets().equals(wanted.timeBuckets()));
    }

    Optional<TimeBuckets> timeBuckets() {
        return buckets.flatMap(SummaryParts::parseTimeBuckets);
    }

    @Override
    public String toString() {
        return "upsum format " + format + "; " + settings
                + (suffix.isEmpty() ? "" : "; bookkeeping " + suffix)
                + buckets.map("; buckets "::concat).orElse("");
    }
}
