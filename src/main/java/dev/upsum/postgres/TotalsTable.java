package dev.upsum.postgres;

import dev.upsum.Snapshot;
import dev.upsum.Statistics;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The definition of a store's table: its DDL, and the check that an existing table is what that DDL makes. */
record TotalsTable<K>(Schema schema, String name, KeyColumns<K> keys, StatColumns stats, Optional<String> buckets) {
    private static final int FORMAT = 1;
    private static final String BUCKETS = "; buckets ";

    /** For a table that exists, its own {@code hll} column decides between the extension's type and bytes. */
    static <K> TotalsTable<K> describe(
            Connection connection, Schema schema, String name, KeyColumns<K> keys, Snapshot<K, Summary> sample)
            throws SQLException {
        List<String> hllSchema = schema.has(connection, name)
                ? Sql.query(connection, """
                        SELECT typnamespace::regnamespace::text FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
                        WHERE attrelid = ?::regclass AND attname = 'hll' AND typname = 'hll'""", List.of(schema.qualify(name)), row -> row.getString(1))
                : Sql.query(
                        connection,
                        "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'hll'",
                        List.of(),
                        row -> row.getString(1));
        StatColumns stats =
                new StatColumns(sample.overflow().statistics(), hllSchema.isEmpty() ? null : hllSchema.get(0));
        return new TotalsTable<>(schema, name, keys, stats, SummaryParts.timeBuckets(sample));
    }

    String qualified() {
        return schema.qualify(name);
    }

    List<Column> columns() {
        List<Column> columns = new ArrayList<>(keys.columns());
        columns.addAll(stats.columns());
        return columns;
    }

    /** What the column types alone do not tell. It is the table's comment, which follows it through dumps and renames. */
    private String settings() {
        Statistics statistics = stats.statistics();
        StringJoiner settings =
                new StringJoiner("; ").add("upsum format " + FORMAT).add("key " + keys.names());
        if (statistics.hasVariance()) {
            settings.add("variance");
        }
        if (statistics.hasLast()) {
            settings.add("last");
        }
        statistics
                .distinct()
                .ifPresent(
                        ids -> settings.add("distinct " + SummaryParts.idKind(ids) + " " + StatColumns.hllType(ids)));
        statistics
                .quantileError()
                .ifPresent(error -> settings.add("quantiles "
                        + BigDecimal.valueOf(error).stripTrailingZeros().toPlainString()));
        return settings + buckets.map(BUCKETS::concat).orElse("");
    }

    /** An aggregator that is no time series may hold buckets of any length, so it fits where either side names none. */
    private static boolean agree(String stored, String wanted) {
        return stored.equals(wanted) || stored.startsWith(wanted + BUCKETS) || wanted.startsWith(stored + BUCKETS);
    }

    /*
     * Half of each page stays free, so that a flush which touches every row still updates in place (HOT) and leaves the
     * indexes alone. Without a primary key, updates to a table that is published for replication need an identity.
     */
    String ddl() {
        StringJoiner columns = new StringJoiner(",\n    ");
        for (Column key : keys.columns()) {
            columns.add(key.quoted() + " " + key.type() + (key.type().equals("text") ? " COLLATE \"C\"" : ""));
        }
        stats.columns().forEach(stat -> columns.add(stat.name() + " " + stat.type() + " NOT NULL"));
        return """
                CREATE TABLE %1$s (
                    %2$s
                ) WITH (fillfactor = 48, autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.05);
                CREATE UNIQUE INDEX ON %1$s (%3$s) NULLS NOT DISTINCT;
                ALTER TABLE %1$s REPLICA IDENTITY FULL;
                COMMENT ON TABLE %1$s IS %4$s;
                """.formatted(qualified(), columns, keys.indexed(), Sql.literal(settings()))
                + (keys.isBucketed() ? "CREATE INDEX ON " + qualified() + " (bucket);\n" : "");
    }

    void check(Connection connection) throws SQLException {
        String comment = Sql.query(
                        connection,
                        "SELECT obj_description(?::regclass, 'pg_class')",
                        List.of(qualified()),
                        row -> Optional.ofNullable(row.getString(1)))
                .get(0)
                .orElse("");
        String stored = comment.lines().findFirst().orElse("");
        if (!agree(stored, settings())) {
            throw mismatch(
                    "its comment says [" + stored + "], but these keys and this aggregator need [" + settings() + "]");
        }
        for (Column column : columns()) {
            String type = typeOf(connection, column.name());
            // format_type names the schema of hll only where the search path lacks it.
            if (type == null || !(column.type().equals(type) || column.type().endsWith("." + type))) {
                throw mismatch("its column " + column.name() + " is " + (type == null ? "missing" : type)
                        + ", but must be " + column.type());
            }
        }
        // Were NULLs distinct, each flush would add rows instead of merging them, and without an error.
        String unique = "SELECT 1 FROM pg_index WHERE indrelid = ?::regclass AND indisvalid AND indnullsnotdistinct"
                + " AND indexprs IS NOT NULL AND indnkeyatts = ?";
        if (Sql.query(connection, unique, List.of(qualified(), keys.columns().size()), row -> true)
                .isEmpty()) {
            throw mismatch("it has no unique index on (" + keys.indexed() + ") NULLS NOT DISTINCT");
        }
    }

    private @Nullable String typeOf(Connection connection, String column) throws SQLException {
        String sql =
                "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = ?::regclass AND attname = ?";
        List<String> types = Sql.query(connection, sql, List.of(qualified(), column), row -> row.getString(1));
        return types.isEmpty() ? null : types.get(0);
    }

    private IllegalArgumentException mismatch(String difference) {
        return new IllegalArgumentException("cannot use the table " + qualified() + ": " + difference
                + "; use the settings that it was made for, or another table");
    }
}
