package dev.upsum.postgres;

import static java.util.stream.Collectors.joining;

import dev.upsum.postgres.ColumnPlan.NewColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The statements that make a store's table, and that add measures to it. */
record TableDdl(TableSpec<?, ?> spec, Bookkeeping bookkeeping) {
    private String qualified() {
        return bookkeeping.schema().qualify(bookkeeping.target());
    }

    /*
     * Half of each page stays free, so that a flush which touches every row still updates in place (HOT) and leaves the
     * indexes alone. Key columns may be NULL, so they are no primary key, and a logical replica finds a row by all of its
     * columns. It cannot compare an hll, so a table that has one or may gain one gets an id: a random one, as sequences do
     * not replicate.
     */
    List<String> create(@Nullable String hllSchema) {
        ColumnPlan<?> plan = new ColumnPlan<>(spec.parts(), spec.keys(), List.of(), hllSchema);
        boolean hasId = plan.values().hasHllType() || (hllSchema != null && spec.hasMeasures());
        StringJoiner columns = new StringJoiner(",\n    ");
        for (Column key : spec.keys().columns()) {
            columns.add(key.quoted() + " " + key.type() + (key.type().equals("text") ? " COLLATE \"C\"" : ""));
        }
        plan.newColumns().forEach(column -> columns.add(column.definition()));
        if (hasId) {
            columns.add(Sql.quote(TotalsTable.ROW_ID) + " uuid PRIMARY KEY DEFAULT gen_random_uuid()");
        }
        List<String> ddl = new ArrayList<>();
        ddl.add("""
                CREATE TABLE %s (
                    %s
                ) WITH (fillfactor = 48, autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.05)""".formatted(qualified(), columns));
        ddl.add("CREATE UNIQUE INDEX ON " + qualified() + " (" + spec.keys().indexed() + ") NULLS NOT DISTINCT");
        if (!hasId) {
            ddl.add("ALTER TABLE " + qualified() + " REPLICA IDENTITY FULL");
        }
        ddl.add("COMMENT ON TABLE " + qualified() + " IS "
                + Sql.literal(spec.comment(hasId, bookkeeping.suffix()).toString()));
        ddl.addAll(marks(plan.newColumns()));
        if (spec.keys().isBucketed()) {
            ddl.add("CREATE INDEX ON " + qualified() + " (bucket)");
        }
        return ddl;
    }

    /** For a migration tool: the table and all its bookkeeping. */
    String script(@Nullable String hllSchema, boolean withRejects) {
        List<String> ddl = new ArrayList<>(create(hllSchema));
        ddl.addAll(List.of(
                bookkeeping.ledger().ddl(),
                bookkeeping.positions().ddl(),
                bookkeeping.positions().resetDdl(qualified())));
        if (withRejects) {
            ddl.add(bookkeeping.rejects().ddl());
        }
        return Sql.script(ddl);
    }

    /** Of at least one column. */
    List<String> add(List<NewColumn> columns) {
        List<String> ddl = new ArrayList<>();
        ddl.add(columns.stream()
                .map(column -> "\n    ADD COLUMN " + column.definition())
                .collect(joining(",", "ALTER TABLE " + qualified(), "")));
        ddl.addAll(marks(columns));
        return ddl;
    }

    private List<String> marks(List<NewColumn> columns) {
        return columns.stream()
                .filter(marked -> !marked.comment().isEmpty())
                .map(marked -> "COMMENT ON COLUMN " + qualified() + "."
                        + marked.column().quoted() + " IS " + Sql.literal(marked.comment()))
                .toList();
    }
}
