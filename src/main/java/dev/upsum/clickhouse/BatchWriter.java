package dev.upsum.clickhouse;

import dev.upsum.clickhouse.RowsTable.Row;
import dev.upsum.flush.Batch;
import dev.upsum.store.internal.BatchNumbers;
import dev.upsum.store.internal.Patience;
import dev.upsum.store.internal.RowText;
import dev.upsum.store.internal.StoreLayout.Delta;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Adds a batch to its writer's rows. It reads them from the server each time, so nothing that was deleted comes back from memory. Each
 * row says for itself whether it has the batch, so a retry carries on whatever was stored, or discarded, before. Thread-safe.
 */
final class BatchWriter<K, V> {
    private static final int ROWS_AT_A_TIME = 10_000;
    private static final int KEY_CHARS_AT_A_TIME = 1_000_000;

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
        deltas.sort(Comparator.comparing(Delta::id, StoredRows.TABLE_ORDER));
        try (Ledger.Claim claim = ledger.claim()) {
            int mostRows = ROWS_AT_A_TIME;
            for (int from = 0; ; ) {
                List<Delta<V>> step = stepOf(deltas.subList(from, Math.min(deltas.size(), from + mostRows)));
                long deadline = awaitTurn(claim, batch);
                StoredRows stored;
                try {
                    stored = StoredRows.read(server, table, batch.writer(), step);
                } catch (StoredRows.TooLarge e) {
                    mostRows = step.size() / 2;
                    continue;
                }
                // After the rows: if a twin has gone on to later batches, they no longer name this one.
                BatchNumbers finished = ledger.finished(batch.writer());
                if (finished.has(batch.number())) {
                    return;
                }
                List<Row> rows = new ArrayList<>();
                int taken = merge(batch.number(), step, stored, finished, text, rows);
                insert(claim, batch.writer(), deadline, rows, stored.foreign());
                from += taken;
                if (from == deltas.size()) {
                    claim.finish(batch, finished);
                    return;
                }
                mostRows = Math.min(ROWS_AT_A_TIME, stored.chars() < StoredRows.MOST_CHARS / 2 ? 2 * taken : taken);
            }
        }
    }

    private List<Delta<V>> stepOf(List<Delta<V>> next) {
        int to = 0;
        for (long chars = 0; to < next.size() && chars < KEY_CHARS_AT_A_TIME; to++) {
            chars += next.get(to).id().text().length();
        }
        return next.subList(0, to);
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

    /** Adds the rows that lack the batch to the list, until they are large. Returns how many of the step it has dealt with. */
    private int merge(
            long number,
            List<Delta<V>> step,
            StoredRows stored,
            BatchNumbers finished,
            RowText<V> text,
            List<Row> rows) {
        int taken = 0;
        for (long chars = 0; taken < step.size() && chars < StoredRows.MOST_CHARS; taken++) {
            Row old = stored.get(step.get(taken).id());
            if (!old.recent().contains(number)) {
                List<Long> recent = Stream.concat(
                                old.recent().stream().filter(other -> !finished.has(other)), Stream.of(number))
                        .toList();
                String state = text.add(old.state(), step.get(taken));
                rows.add(new Row(old.id(), old.version() + 1, recent, state, old.foreign()));
                chars += state.length();
            }
        }
        return taken;
    }

    private void insert(Ledger.Claim claim, UUID writer, long deadline, List<Row> rows, Map<String, String> foreign) {
        if (!rows.isEmpty()) {
            RowBinary data = new RowBinary();
            long now = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
            List<String> foreignTypes = List.copyOf(foreign.values());
            for (Row row : rows) {
                table.write(row, writer, now, deadline, data);
                for (int i = 0; i < foreignTypes.size(); i++) {
                    data.parsed(
                            foreignTypes.get(i),
                            row.foreign().isEmpty() ? null : row.foreign().get(i));
                }
            }
            List<String> columns = new ArrayList<>(table.types().keySet());
            columns.addAll(foreign.keySet());
            claim.guard(() -> server.insert(table.name, columns, data));
        }
    }
}
