package dev.upsum.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableValidator;
import dev.upsum.internal.table.TableValidator.Counts;
import java.util.List;

/** Checks that an engine's tables, counts and budgets agree, while nobody uses it. */
public final class EngineValidator {
    private EngineValidator() {}

    public static void validate(Engine<?, ?> engine) {
        RowStore store = engine.store;
        // Flushing looks each sub-row's row up, and fails if that is gone.
        store.buffer().settle(false);
        store.buffer().flushAll();
        List<Table> tables = store.timeline().all();
        Counts counts = new Counts(0, 0, 0);
        for (Table table : tables) {
            assertThat(store.timeline().numbered(table.number)).isSameAs(table);
            counts = counts.plus(TableValidator.validate(table, store.settings));
        }
        assertThat(store.timeline().bucketCount()).isEqualTo(tables.size() - 1);
        assertThat(store.size()).isEqualTo(counts.keys());
        assertThat(store.undrainedKeys()).isEqualTo(counts.undrainedKeys());
        if (store.keys.isBounded()) {
            assertThat(store.keys.room())
                    .isEqualTo(engine.options.maxKeys() - counts.keys())
                    .isNotNegative();
            assertThat(store.keys.foldsNewKeys()).isEqualTo(!engine.options.rejects() && store.keys.isFull());
        }
        if (engine.values.isBounded()) {
            assertThat(engine.values.held()).isEqualTo(counts.exactValues());
        }
    }

    public static Buffer bufferOf(Engine<?, ?> engine) {
        return engine.store.buffer();
    }

    /** Rows that are there for keys, live or not. */
    public static long indexedKeys(Engine<?, ?> engine) {
        long rows = 0;
        for (Table table : engine.store.timeline().all()) {
            for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
                rows += table.segment(shard).size();
            }
        }
        return rows;
    }
}
