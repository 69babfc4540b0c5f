package dev.upsum.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The ids of the batches applied to one target. A writer numbers its batches without gaps, so its ids collapse into one
 * range in one row. Nothing is ever forgotten, and batches may come in any order.
 */
record Ledger(String table, String target) {
    static final String TABLE = "upsum_batches";

    String ddl() {
        return """
                CREATE TABLE IF NOT EXISTS %s (
                    target text NOT NULL,
                    writer uuid NOT NULL,
                    applied int8multirange NOT NULL,
                    updated_at timestamptz NOT NULL DEFAULT now(),
                    PRIMARY KEY (target, writer)
                ) WITH (fillfactor = 50)""".formatted(table);
    }

    /**
     * Records the id, or returns false if it is there. This locks the writer's row first thing in the transaction, so a
     * retry waits here for the outcome of an earlier try that is still running.
     */
    boolean claim(Connection connection, String batchId) throws SQLException {
        String sql = """
                INSERT INTO %s AS ledger (target, writer, applied)
                SELECT ?, writer, int8multirange(int8range(number, number, '[]')) FROM (%s) AS batch
                ON CONFLICT (target, writer) DO UPDATE SET applied = ledger.applied + excluded.applied, updated_at = now()
                WHERE NOT ledger.applied @> excluded.applied""".formatted(table, parsed("(VALUES (?::text))"));
        return Sql.update(connection, sql, List.of(target, batchId)) == 1;
    }

    /** Whether the id is recorded, and its writer's row has not changed since this many seconds after the epoch. */
    boolean hadBefore(Connection connection, String batchId, String epochSeconds) throws SQLException {
        String sql = """
                SELECT FROM (%s) AS batch JOIN %s AS ledger USING (writer)
                WHERE target = ? AND applied @> number AND extract(epoch FROM updated_at) < ?::numeric""".formatted(parsed("(VALUES (?::text))"), table);
        return Sql.hasRows(connection, sql, List.of(batchId, target, epochSeconds));
    }

    /** An expression for an array of what is recorded of these writers, for {@link #parse}. It adds its parameters to the list. */
    String recordedOf(Connection connection, List<UUID> writers, List<Object> parameters) throws SQLException {
        parameters.add(target);
        parameters.add(Wire.TEXT.array(connection, writers));
        return """
                ARRAY(SELECT concat_ws(' ', writer, lower(numbers), upper(numbers)) FROM %s, unnest(applied) AS numbers
                    WHERE target = ? AND writer = ANY (?::text[]::uuid[]))""".formatted(table);
    }

    /** Whether a batch id is among them. */
    static Predicate<String> parse(String[] recorded) {
        record Numbers(String prefix, long from, long to) {
            boolean have(String id) {
                long number = id.startsWith(prefix) ? Long.parseLong(id.substring(prefix.length())) : -1;
                return number >= from && number < to;
            }
        }
        List<Numbers> all = Stream.of(recorded)
                .map(range -> range.split(" ", -1))
                .map(range -> new Numbers(range[0] + "_", Long.parseLong(range[1]), Long.parseLong(range[2])))
                .toList();
        return id -> all.stream().anyMatch(numbers -> numbers.have(id));
    }

    private static String parsed(String ids) {
        return "SELECT id, split_part(id, '_', 1)::uuid AS writer, split_part(id, '_', 2)::bigint AS number FROM " + ids
                + " AS ids (id)";
    }
}
