package dev.upsum.postgres;

import dev.upsum.Snapshot;
import dev.upsum.Statistics;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The definition of a store's table: its DDL, and the check that an existing table is what that DDL makes. */
record TotalsTable<K>(Bookkeeping bookkeeping, KeyColumns<K> keys, StatColumns stats, Optional<String> bucketsLabel) {

    /** For a table that exists, its own {@code hll} column decides between the extension's type and bytes. */
    static <K> TotalsTable<K> describe(
            Connection connection, Bookkeeping bookkeeping, KeyColumns<K> keys, Snapshot<K, Summary> sample)
            throws SQLException {
        Schema schema = bookkeeping.schema();
        String name = bookkeeping.target();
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
        return new TotalsTable<>(bookkeeping, keys, stats, SummaryParts.timeBuckets(sample));
    }

    String qualified() {
        return bookkeeping.schema().qualify(bookkeeping.target());
    }

    Optional<TimeBuckets> buckets() {
        return bucketsLabel.flatMap(SummaryParts::parseTimeBuckets);
    }

    K toKey(RowKey row) {
        try {
            return keys.toKey(row);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "cannot read a row of " + qualified() + ": " + e.getMessage()
                            + "; or UPDATE such rows to a key that exists today",
                    e);
        }
    }

    List<Column> columns() {
        List<Column> columns = new ArrayList<>(keys.columns());
        columns.addAll(stats.columns());
        return columns;
    }

    /** A table that needs nothing of format 2 stays in format 1, which 0.1.0 opens too. */
    private TableComment comment() {
        Statistics statistics = stats.statistics();
        StringJoiner settings = new StringJoiner("; ").add("key " + keys.names());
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
        int format = stats.hasHllType() || !bookkeeping.suffix().isEmpty() ? 2 : 1;
        return new TableComment(format, settings.toString(), bookkeeping.suffix(), bucketsLabel);
    }

    /*
     * Half of each page stays free, so that a flush which touches every row still updates in place (HOT) and leaves the
     * indexes alone. Key columns may be NULL, so they are no primary key, and a logical replica finds a row by all of its
     * columns. It cannot compare an hll, so a table that has one gets an id: a random one, as sequences do not replicate.
     */
    List<String> ddl() {
        StringJoiner columns = new StringJoiner(",\n    ");
        for (Column key : keys.columns()) {
            columns.add(key.quoted() + " " + key.type() + (key.type().equals("text") ? " COLLATE \"C\"" : ""));
        }
        stats.columns().forEach(stat -> columns.add(stat.name() + " " + stat.type() + " NOT NULL"));
        if (stats.hasHllType()) {
            // No field of a record has a space in its name.
            columns.add("\"row id\" uuid PRIMARY KEY DEFAULT gen_random_uuid()");
        }
        List<String> ddl = new ArrayList<>();
        ddl.add("""
                CREATE TABLE %s (
                    %s
                ) WITH (fillfactor = 48, autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.05)""".formatted(qualified(), columns));
        ddl.add("CREATE UNIQUE INDEX ON " + qualified() + " (" + keys.indexed() + ") NULLS NOT DISTINCT");
        if (!stats.hasHllType()) {
            ddl.add("ALTER TABLE " + qualified() + " REPLICA IDENTITY FULL");
        }
        ddl.add("COMMENT ON TABLE " + qualified() + " IS "
                + Sql.literal(comment().toString()));
        if (keys.isBucketed()) {
            ddl.add("CREATE INDEX ON " + qualified() + " (bucket)");
        }
        return ddl;
    }

    /** Returns the table as it is stored, with the bookkeeping and the buckets that its comment names. */
    TotalsTable<K> check(Connection connection) throws SQLException {
        String line = TableComment.read(connection, bookkeeping.schema(), bookkeeping.target());
        TableComment stored = TableComment.parse(line)
                .filter(comment -> comment.agreesWith(comment()))
                .orElseThrow(() -> mismatch("its comment says [" + line + "], but these keys and this aggregator need ["
                        + comment() + "]"));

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
        if (!Sql.hasRows(connection, unique, List.of(qualified(), keys.columns().size()))) {
            throw mismatch("it has no unique index on (" + keys.indexed() + ") NULLS NOT DISTINCT");
        }
        return new TotalsTable<>(
                new Bookkeeping(bookkeeping.schema(), stored.suffix(), bookkeeping.target()),
                keys,
                stats,
                bucketsLabel.or(stored::buckets));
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
