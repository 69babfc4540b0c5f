package dev.upsum.clickhouse;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import dev.upsum.store.Criteria;
import dev.upsum.store.internal.Patience;
import dev.upsum.store.internal.RowId;
import dev.upsum.store.internal.RowSource;
import dev.upsum.store.internal.RowText;
import dev.upsum.store.internal.StoreLayout;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Reads and deletes rows. The server filters, and merges counts, exact sums and extremes. Thread-safe. */
final class Queries<K, V> implements RowSource<K, V> {
    private static final String OLDEST_FIRST =
            " ORDER BY upsum_seconds, upsum_nanos, upsum_key, upsum_written, upsum_writer";
    private static final int TIMEOUTS_FOR_A_DELETE = 20;

    private final Server server;
    private final RowsTable<K, V> table;
    private final StoreLayout<K, V> layout;
    private final Ledger ledger;
    private final Runnable open;
    private final int fields;

    Queries(Server server, RowsTable<K, V> table, Ledger ledger, Runnable open) {
        this.server = server;
        this.table = table;
        this.layout = table.layout;
        this.ledger = ledger;
        this.open = open;
        this.fields = layout.keys().fields().size();
    }

    ResultState<V> get(RowId id) {
        ResultParts<V>.Merger merger = layout.parts().merger();
        forEachWritersRow(Conditions.of(id) + OLDEST_FIRST, (same, parts) -> merger.add(parts));
        return merger.join();
    }

    private void forEachWritersRow(String conditionAndOrder, BiConsumer<RowId, List<@Nullable Object>> action) {
        open.run();
        List<String> columns = new ArrayList<>(RowsTable.ID);
        columns.add("upsum_state");
        server.select(
                columns,
                "FROM " + table.name + " FINAL WHERE " + conditionAndOrder,
                row -> action.accept(table.idOf(row), layout.rows().read(row[3])));
    }

    @Override
    public void forEachRow(Criteria<K> criteria, BiConsumer<RowId, ResultState<V>> action) {
        Map<RowId, ResultParts<V>.Merger> current = new HashMap<>();
        forEachWritersRow(Conditions.of(criteria, fields) + OLDEST_FIRST, (id, parts) -> {
            if (!current.containsKey(id)) {
                current.forEach((done, merger) -> action.accept(done, merger.join()));
                current.clear();
            }
            current.computeIfAbsent(id, any -> layout.parts().merger()).add(parts);
        });
        current.forEach((done, merger) -> action.accept(done, merger.join()));
    }

    @Override
    public void forEachShare(
            Criteria<K> criteria,
            List<Integer> columns,
            BiConsumer<@Nullable List<@Nullable Object>, List<@Nullable Object>> action) {
        String condition = Conditions.of(criteria, fields);
        if (table.parts().stream().allMatch(part -> part.exactMerge() != null)) {
            forEachGroup(condition, columns, action);
        } else {
            // A sort holds the whole selection in the server's memory.
            boolean orderMatters =
                    table.parts().stream().anyMatch(own -> own.part().type() == ResultPart.Type.STATE);
            forEachWritersRow(
                    condition + (orderMatters ? OLDEST_FIRST : ""),
                    (id, parts) -> action.accept(layout.keys().groupOf(id, columns), parts));
        }
    }

    /** Rows whose sums the server cannot add exactly, such as those of fractions, come as their text, with how many have it. */
    private void forEachGroup(
            String condition,
            List<Integer> columns,
            BiConsumer<@Nullable List<@Nullable Object>, List<@Nullable Object>> action) {
        open.run();
        List<String> groups = new ArrayList<>(
                List.of("upsum_key = " + Sql.text(RowId.OVERFLOW.text()), "if(upsum_plain, '', upsum_state)"));
        for (int column : columns) {
            groups.addAll(
                    column == fields ? List.of("upsum_seconds", "upsum_nanos") : List.of(Conditions.field(column)));
        }
        List<String> selected = new ArrayList<>(groups);
        selected.add("count()");
        table.parts().forEach(part -> selected.add(requireNonNull(part.exactMerge())));
        server.select(
                selected,
                "FROM " + table.name + " FINAL WHERE " + condition + " GROUP BY " + String.join(", ", groups),
                row -> {
                    List<@Nullable Object> group = row[0].equals("1") ? null : valuesOf(columns, row);
                    if (row[1].isEmpty()) {
                        action.accept(group, partsOf(row, groups.size() + 1));
                    } else {
                        List<@Nullable Object> parts = layout.rows().read(row[1]);
                        LongStream.range(0, Long.parseLong(row[groups.size()]))
                                .forEach(twin -> action.accept(group, parts));
                    }
                });
    }

    private List<@Nullable Object> valuesOf(List<Integer> columns, String[] row) {
        List<@Nullable Object> values = new ArrayList<>();
        int at = 2;
        for (int column : columns) {
            values.add(
                    column == fields
                            ? Instant.ofEpochSecond(Long.parseLong(row[at]), Long.parseLong(row[at + 1]))
                            : layout.keys().valueOf(column, row[at]));
            at += column == fields ? 2 : 1;
        }
        return values;
    }

    private List<@Nullable Object> partsOf(String[] row, int from) {
        List<@Nullable Object> values = new ArrayList<>();
        for (PartColumns own : table.parts()) {
            String text = row[from + values.size()];
            values.add(Sql.isNull(text) ? null : RowText.parse(own.part().type(), text));
        }
        return values;
    }

    @Override
    public long delete(Criteria<K> criteria) {
        open.run();
        String condition = Conditions.of(criteria, fields);
        try (Ledger.Claim claim = ledger.claim()) {
            // A writer that has read a row would put it back.
            for (Patience patience = ledger.patience();
                    !claim.make(Ledger.DELETE, null).others().stream().allMatch(Ledger.DELETE::equals); ) {
                patience.pause("a writer has been at work in " + table.name);
            }
            long keys = numberOf("uniqExact(" + String.join(", ", RowsTable.ID) + ")", condition);
            if (keys > 0) {
                claim.renewForDeleteIfOld();
                // If the request comes late, it spares newer rows. If a proxy unpacks it and sends only its start, that
                // is no statement.
                String present = "(" + condition + " AND upsum_deadline <= "
                        + numberOf("toUInt32(max(upsum_deadline))", condition) + ")";
                claim.renewForDeleteIfOld();
                claim.guard(() -> {
                    server.execute("ALTER TABLE " + table.name + " DELETE WHERE " + present);
                    awaitGone(claim, present);
                });
                claim.renewForDelete();
            }
            return keys;
        }
    }

    private void awaitGone(Ledger.Claim claim, String condition) {
        Patience patience = new Patience(server.timeout().multipliedBy(TIMEOUTS_FOR_A_DELETE));
        while (true) {
            claim.renewForDeleteIfOld();
            if (numberOf("count()", condition) == 0) {
                return;
            }
            patience.pause("the server has been deleting from " + table.name + ", as system.mutations shows,");
        }
    }

    /** Old servers give no row where none is selected. */
    private long numberOf(String aggregate, String condition) {
        return server.rows(List.of(aggregate), "FROM " + table.name + " WHERE " + condition).stream()
                .mapToLong(row -> Long.parseLong(row[0]))
                .sum();
    }
}
