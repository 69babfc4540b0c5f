package dev.upsum.postgres;

import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.Summary;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where the rows that a table would not take are set aside. */
record Rejects(String table, String target) {
    static final String TABLE = "upsum_rejected";

    // Under the name that it was released with.
    private static final System.Logger LOG = System.getLogger(UpsertSink.class.getName());

    String ddl() {
        return """
                CREATE TABLE IF NOT EXISTS %s (
                    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                    target text NOT NULL,
                    batch_id text NOT NULL,
                    key text,
                    value text NOT NULL,
                    summary bytea,
                    reason text NOT NULL,
                    rejected_at timestamptz NOT NULL DEFAULT now()
                )""".formatted(table);
    }

    void warnOf(long rows, Object from) {
        if (rows > 0) {
            LOG.log(
                    WARNING,
                    () -> rows + " rows of " + from + " for " + target + " went to " + table
                            + "; see the reasons there");
        }
    }

    void add(Connection connection, String batchId, @Nullable Object key, @Nullable Object value, String reason)
            throws SQLException {
        add(connection, batchId, key, value, value instanceof Summary summary ? summary.toBytes() : null, reason);
    }

    void add(
            Connection connection,
            String batchId,
            @Nullable Object key,
            @Nullable Object value,
            byte @Nullable [] bytes,
            String reason)
            throws SQLException {
        Sql.update(
                connection,
                "INSERT INTO " + table + " (target, batch_id, key, value, summary, reason) VALUES (?, ?, ?, ?, ?, ?)",
                Arrays.asList(
                        target,
                        batchId,
                        key == null ? null : Sql.escape(key.toString(), ""),
                        Sql.escape(String.valueOf(value), ""),
                        bytes,
                        Sql.escape(reason, "")));
    }
}
