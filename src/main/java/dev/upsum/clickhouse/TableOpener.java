package dev.upsum.clickhouse;

import static java.util.stream.Collectors.joining;

import dev.upsum.store.StorageException;
import dev.upsum.store.internal.Patience;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** Checks the tables and the view against an aggregator, and makes what is missing if it may. */
record TableOpener(Server server, String view, RowsTable<?, ?> table, Ledger ledger, boolean create) {
    static final String ROWS = "_rows";
    static final String LEDGER = "_ledger";

    /** Refuses an insert that has outlived its claim. */
    private static final String GUARD = "upsum_too_late UInt8 MATERIALIZED throwIf(now() > upsum_deadline)";

    private static final int TRIES = 6;

    void open() {
        server.learnSettings();
        // Old servers fail one of two instances that add the same column, and none makes the view while its table is
        // being changed.
        Patience patience = new Patience(Duration.ofDays(1));
        for (int tries = 1; ; tries++) {
            Map<String, Map<String, String>> found = columnsByTable();
            try {
                bringUpToDate(found);
                return;
            } catch (StorageException e) {
                if (tries == TRIES || !create) {
                    throw e;
                }
            }
            patience.pause("another instance has been changing " + view);
        }
    }

    private Map<String, Map<String, String>> columnsByTable() {
        Map<String, Map<String, String>> found = new HashMap<>();
        String tables = Stream.of("", ROWS, LEDGER)
                .map(suffix -> Sql.text(view + suffix))
                .collect(joining(", "));
        server.select(
                List.of("table", "name", "type"),
                "FROM system.columns WHERE database = " + Sql.text(server.database()) + " AND table IN (" + tables
                        + ")",
                row -> found.computeIfAbsent(row[0], any -> new HashMap<>()).put(row[1], row[2]));
        return found;
    }

    private void bringUpToDate(Map<String, Map<String, String>> found) {
        requireOurs(view + LEDGER, found, "subject");
        requireOurs(view + ROWS, found, "upsum_too_late");
        requireNoOtherTable(found);
        if (!found.containsKey(view + LEDGER)) {
            createTable(view + LEDGER, Ledger.DEFINITION, Ledger.ENGINE);
        }
        Map<String, String> newSettings = unrecordedSettings();
        if (!newSettings.isEmpty()) {
            requireCreate("its " + String.join(", ", newSettings.keySet()));
            recordSettings(newSettings);
        }
        if (!found.containsKey(view + ROWS)) {
            createTable(view + ROWS, "(" + definitions(table.types(), "") + ", " + GUARD + ")", RowsTable.ENGINE);
        }
        // Asked again, as another instance may have made the table with other measures.
        addColumns(columnsByTable().getOrDefault(view + ROWS, Map.of()));
        if (create) {
            updateView();
        }
    }

    private void requireOurs(String name, Map<String, Map<String, String>> found, String column) {
        if (found.containsKey(name) && !found.get(name).containsKey(column)) {
            throw notOurs(name);
        }
    }

    /** The view gets dropped, so nothing else may have its name. */
    private void requireNoOtherTable(Map<String, Map<String, String>> found) {
        String condition =
                "database = %s AND name = %s AND NOT (engine = 'View' AND create_table_query LIKE '%%upsum_key%%')"
                        .formatted(Sql.text(server.database()), Sql.text(view));
        if (found.containsKey(view)
                && !server.rows(List.of("1"), "FROM system.tables WHERE " + condition)
                        .isEmpty()) {
            throw notOurs(view);
        }
    }

    private IllegalArgumentException notOurs(String name) {
        return new IllegalArgumentException(
                server.qualify(name) + " was not made by Upsum; give the store another name");
    }

    /** Of two instances that record different settings at once, at least one sees the other's, and takes its own back. */
    private void recordSettings(Map<String, String> settings) {
        long author = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
        ledger.addNotes("setting", settings, author);
        try {
            Map<String, String> unused = unrecordedSettings();
        } catch (IllegalArgumentException lost) {
            ledger.withdrawNotes("setting", settings.keySet(), author);
            throw lost;
        }
    }

    /** It refuses those that are recorded otherwise. */
    private Map<String, String> unrecordedSettings() {
        Map<String, String> own = table.layout.settings();
        Map<String, String> unrecorded = new LinkedHashMap<>(own);
        for (Map.Entry<String, String> stored : ledger.notes("setting")) {
            if (!own.getOrDefault(stored.getKey(), stored.getValue()).equals(stored.getValue())) {
                throw table.layout.mismatch(stored.getKey(), stored.getValue());
            }
            unrecorded.remove(stored.getKey());
        }
        return unrecorded;
    }

    private void requireCreate(String missing) {
        if (!create) {
            throw new IllegalStateException(
                    server.qualify(view) + " lacks " + missing + "; call createTable() on the builder");
        }
    }

    private void createTable(String name, String columns, String engine) {
        requireCreate("the table " + name);
        // No server syncs an insert unless it is asked to, and old ones cannot.
        String syncs = server
                .rows(
                        List.of("name"),
                        "FROM system.merge_tree_settings WHERE name IN ('fsync_after_insert', 'fsync_part_directory')")
                .stream()
                .map(row -> row[0] + " = 1")
                .collect(joining(", "));
        server.execute("CREATE TABLE IF NOT EXISTS " + server.qualify(name) + " " + columns + " ENGINE = " + engine
                + (syncs.isEmpty() ? "" : " SETTINGS " + syncs + ", min_rows_to_fsync_after_merge = 1"));
    }

    private void addColumns(Map<String, String> stored) {
        Map<String, String> missing = new LinkedHashMap<>();
        table.types().forEach((name, type) -> {
            if (!stored.containsKey(name)) {
                missing.put(name, type);
            } else if (!stored.get(name).equals(type)) {
                throw new IllegalArgumentException("the column " + name + " of " + table.name + " is "
                        + stored.get(name) + "; change it back to " + type);
            }
        });
        if (!missing.isEmpty()) {
            requireCreate("the columns " + missing.keySet());
            server.execute("ALTER TABLE " + table.name + " " + definitions(missing, "ADD COLUMN "));
        }
    }

    private static String definitions(Map<String, String> types, String prefix) {
        return types.entrySet().stream()
                .map(column -> prefix + column.getKey() + " " + column.getValue())
                .collect(joining(", "));
    }

    /** It looks again after each change, as an instance with other measures may be doing the same. */
    private void updateView() {
        Map<String, String> unrecorded = new LinkedHashMap<>();
        table.shown().forEach(column -> unrecorded.put(column.expression(), column.text()));
        ledger.notes("column").forEach(stored -> unrecorded.remove(stored.getKey()));
        ledger.addNotes("column", unrecorded, 0);
        for (int tries = 0; tries < TRIES; tries++) {
            Map<String, ViewColumn> wanted = ViewColumn.byFreeName(ledger.notes("column").stream()
                    .map(stored -> ViewColumn.parse(stored.getValue()))
                    .toList());
            if (columnsByTable().getOrDefault(view, Map.of()).keySet().equals(wanted.keySet())) {
                return;
            }
            // With the database in it, a request that a proxy unpacks and cuts short would name another table.
            server.execute("DROP TABLE IF EXISTS " + Sql.name(view));
            server.execute("CREATE VIEW IF NOT EXISTS " + server.qualify(view) + " AS " + table.viewQuery(wanted));
        }
        throw new StorageException("the view " + server.qualify(view) + " keeps changing; try again", null);
    }
}
