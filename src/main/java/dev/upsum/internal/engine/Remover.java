package dev.upsum.internal.engine;

import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes keys out of an aggregator, and gives back the memory of rows that are no longer live. Thread-safe. */
final class Remover {
    private final RowStore store;
    private final TableSettings settings;

    Remover(RowStore store) {
        this.store = store;
        this.settings = store.settings;
    }

    /** Takes a key from every table, or if that fails from none. Returns all its events. */
    Row remove(long word, @Nullable Object key, @Nullable ChangeLog log) {
        Row all = settings.format().newRow();
        if (!holds(word, key)) {
            return all;
        }
        if (log == null) {
            removeInto(all, word, key);
        } else {
            log.remove(word, key, () -> removeInto(all, word, key));
        }
        return all;
    }

    private boolean removeInto(Row all, long word, @Nullable Object key) {
        if (store.untimed().isNarrow()) {
            store.pause(() -> removeFrom(store.timeline().all(), word, key, all));
        } else {
            store.withoutHandles(() -> {
                settings.shards()[settings.shardOf(settings.hash(word))].hold(() -> {
                    Headroom.forEvent();
                    removeFrom(List.of(store.untimed()), word, key, all);
                });
            });
        }
        return all.count() > 0;
    }

    /** It holds no writer up, as a removal does. */
    private boolean holds(long word, @Nullable Object key) {
        // An object key is in the table before any of its events is in a lane.
        if (key == null) {
            store.buffer().settle(false);
        }
        return store.timeline().all().stream().anyMatch(table -> store.handleOf(table, word, key) != Handles.NONE);
    }

    private record Found(Table table, int shard, Segment segment, int row) {}

    private void removeFrom(List<Table> tables, long word, @Nullable Object key, Row all) {
        long hash = settings.hash(word);
        List<Found> places = new ArrayList<>();
        for (Table table : tables) {
            int shard = table.shardOf(hash);
            Segment segment = table.segment(shard);
            int row = segment == null ? Segment.ABSENT : segment.find(hash, word, key);
            if (segment != null && segment.isLive(row)) {
                places.add(new Found(table, shard, segment, row));
                settings.format().absorb(all, segment.peek(row));
            }
        }
        for (int i = 0; i < places.size(); i++) {
            places.get(i).segment.remove(places.get(i).row);
        }
        store.keys.release(places.size());
        try {
            places.forEach(place -> tidy(place.table, place.shard));
            if (tables.size() > 1) {
                store.timeline().tidy();
            }
        } catch (OutOfMemoryError | StackOverflowError | RuntimeException noRoomOrFromAKey) {
            // The caller must get what was removed. The next removal or drain gives the memory back.
        }
    }

    private void tidy(Table table, int shard) {
        if (table.start != Table.UNTIMED && table.isEmpty()) {
            store.timeline().drop(table);
        } else {
            shrinkIfSparse(table, shard);
        }
    }

    private static void shrinkIfSparse(Table table, int shard) {
        Segment segment = table.segment(shard);
        if (segment != null && segment.isSparse()) {
            table.replace(shard, table.subset(shard, row -> true));
        }
    }

    /** Follows a value that the user's aggregate refused, which may have left its key a row, or a whole bucket, with no events. */
    void shrinkAfterRefusal(Table table, long word) {
        int shard = table.shardOf(settings.hash(word));
        Segment segment = table.segment(shard);
        boolean sparse = segment != null && segment.isSparse();
        if (table.start == Table.UNTIMED && sparse) {
            store.withoutHandles(() -> settings.shards()[shard].hold(() -> shrinkIfSparse(table, shard)));
        } else if (table.start != Table.UNTIMED && (sparse || table.isEmpty())) {
            store.pause(() -> {
                if (!table.isRetired()) {
                    tidy(table, shard);
                    store.timeline().tidy();
                }
            });
        }
    }
}
