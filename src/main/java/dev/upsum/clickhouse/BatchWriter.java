package dev.upsum.clickhouse;

import static java.util.stream.Collectors.joining;

import dev.upsum.clickhouse.RowsTable.Row;
import dev.upsum.flush.Batch;
import dev.upsum.store.internal.BatchNumbers;
import dev.upsum.store.internal.Patience;
import dev.upsum.store.internal.RowId;
import dev.upsum.store.internal.RowText;
import dev.upsum.store.internal.StoreLayout.Delta;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Adds a batch to its writer's rows. It reads them from the server each time, so nothing that was deleted comes back from memory. Each
 * row says for itself whether it has the batch, so a retry carries on whatever was stored, or discarded, before. Thread-safe.
 */
final class BatchWriter<K, V> {
    private static final int ROWS_AT_A_TIME = 10_000;
    private static final int KEY_CHARS_AT_A_TIME = 1_000_000;
    private static final Comparator<RowId> TABLE_ORDER = Comparator.comparingLong(
                    (RowId id) -> Sql.dateTime(id.bucket()))
            .thenComparing(RowId::text)
            .thenComparing(RowId::bucket, Comparator.nullsFirst(Comparator.naturalOrder()));

    private final Server server;
    private final RowsTable<K, V> table;
    private final Ledger ledger;

    BatchWriter(Server server, RowsTable<K, V> table, Ledger ledger) {
        this.server = server;
        this.table = table;
        this.ledger = ledger;
    }

    void write(Batch<K, V> batch) {
        RowText<V> text = table.layout.rowsOf(batch.snapshot());
        List<Delta<V>> deltas = table.layout.deltasOf(batch.snapshot());
        deltas.sort(Comparator.comparing(Delta::id, TABLE_ORDER));
        try (Ledger.Claim claim = ledger.claim()) {
            BatchNumbers finished;
            int from = 0;
            do {
                List<Delta<V>> step = deltas.subList(from, endOfStep(deltas, from));
                long deadline = awaitTurn(claim, batch);
                Map<RowId, Row> stored = read(batch.writer(), step);
                // After the rows: if a twin has gone on to later batches, they no longer name this one.
                finished = ledger.finished(batch.writer());
                if (finished.has(batch.number())) {
                    return;
                }
                insert(claim, batch.writer(), deadline, merged(batch.number(), step, stored, finished, text));
                from += step.size();
            } while (from < deltas.size());
            claim.finish(batch, finished);
        }
    }

    private int endOfStep(List<Delta<V>> deltas, int from) {
        int to = from;
        for (long chars = 0; to < deltas.size() && to - from < ROWS_AT_A_TIME && chars < KEY_CHARS_AT_A_TIME; to++) {
            chars += deltas.get(to).id().text().length();
        }
        return to;
    }

    /** Gives way to a delete, and to another unfinished batch of this writer. A twin with the same batch inserts the same rows. */
    private long awaitTurn(Ledger.Claim claim, Batch<K, V> batch) {
        String sameWriter = batch.writer() + "_";
        for (Patience patience = ledger.patience(); ; ) {
            Ledger.Seen seen = claim.make(batch.id(), batch.writer());
            boolean mustWait = seen.others().stream()
                    .anyMatch(other -> other.equals(Ledger.DELETE)
                            || (other.startsWith(sameWriter)
                                    && !other.equals(batch.id())
                                    && !seen.finished().has(Long.parseLong(other.substring(sameWriter.length())))));
            if (!mustWait || seen.finished().has(batch.number())) {
                return seen.deadline();
            }
            claim.release();
            patience.pause("a delete, or another batch of the same writer, has been at work in " + table.name);
        }
    }

    private Map<RowId, Row> read(UUID writer, List<Delta<V>> step) {
        // Sorted, and so unharmed by keys whose hash codes collide.
        Map<RowId, Row> stored = new TreeMap<>(TABLE_ORDER);
        if (step.isEmpty()) {
            return stored;
        }
        List<String> columns = new ArrayList<>(RowsTable.ID);
        columns.addAll(List.of("upsum_version", "upsum_recent", "upsum_state"));
        String rest = "FROM %s FINAL WHERE upsum_time IN (%s) AND upsum_key IN (%s) AND upsum_writer = '%s'"
                .formatted(
                        table.name,
                        listOf(step, id -> Long.toString(Sql.dateTime(id.bucket()))),
                        listOf(step, id -> Sql.text(id.text())),
                        writer);
        server.select(columns, rest, found -> {
            List<Long> recent =
                    Stream.of(found[4].split(" ", -1)).map(Long::valueOf).toList();
            Row row = new Row(table.idOf(found), Long.parseLong(found[3]), recent, found[5]);
            stored.put(row.id(), row);
        });
        return stored;
    }

    private String listOf(List<Delta<V>> step, Function<RowId, String> literal) {
        return step.stream().map(Delta::id).map(literal).distinct().collect(joining(","));
    }

    private List<Row> merged(
            long number, List<Delta<V>> step, Map<RowId, Row> stored, BatchNumbers finished, RowText<V> text) {
        List<Row> rows = new ArrayList<>();
        for (Delta<V> delta : step) {
            Row old = stored.getOrDefault(delta.id(), new Row(delta.id(), 0, List.of(), RowText.ABSENT));
            if (!old.recent().contains(number)) {
                List<Long> recent = Stream.concat(
                                old.recent().stream().filter(other -> !finished.has(other)), Stream.of(number))
                        .toList();
                rows.add(new Row(delta.id(), old.version() + 1, recent, text.add(old.state(), delta)));
            }
        }
        return rows;
    }

    private void insert(Ledger.Claim claim, UUID writer, long deadline, List<Row> rows) {
        if (!rows.isEmpty()) {
            RowBinary data = new RowBinary();
            long now = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
            rows.forEach(row -> table.write(row, writer, now, deadline, data));
            claim.guard(
                    () -> server.insert(table.name, List.copyOf(table.types().keySet()), data));
        }
    }
}
