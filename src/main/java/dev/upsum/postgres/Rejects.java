package dev.upsum.postgres;

import dev.upsum.Summary;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where an {@link UpsertSink} keeps what the user's table would not take. */
final class Rejects {
    static final String TABLE = "upsum_rejected";

    private final String table;
    private final String target;

    Rejects(Schema schema, String target) {
        this.table = schema.qualify(TABLE);
        this.target = target;
    }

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
                );
                """.formatted(table);
    }

    void add(Connection connection, String batchId, @Nullable Object key, @Nullable Object value, String reason)
            throws SQLException {
        Sql.update(
                connection,
                "INSERT INTO " + table + " (target, batch_id, key, value, summary, reason) VALUES (?, ?, ?, ?, ?, ?)",
                Arrays.asList(
                        target,
                        batchId,
                        key == null ? null : Sql.escape(key.toString(), ""),
                        Sql.escape(String.valueOf(value), ""),
                        value instanceof Summary summary ? summary.toBytes() : null,
                        Sql.escape(reason, "")));
    }
}
