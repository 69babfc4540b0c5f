package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Takes the keys that pass a test out of an aggregator in one step, and leaves no trace of them in its tables. Thread-safe. */
final class Discarder<K> {
    private final Engine<K, ?> engine;
    private final RowStore store;
    private final KeyType<K> keyType;

    Discarder(Engine<K, ?> engine) {
        this.engine = engine;
        this.store = engine.store;
        this.keyType = engine.keyType;
    }

    /** The test runs before anything changes, and holds up only drains. */
    void discard(Predicate<? super K> test) {
        synchronized (engine.drainer) {
            engine.drainer.requireRightTo("discard", "call its discard");
            List<K> keys = new ArrayList<>();
            engine.reader.settleAll();
            for (Table table : store.timeline().all()) {
                engine.reader.liveKeys(table, keyType).stream().filter(test).forEach(keys::add);
            }
            Runnable removal = () -> engine.values.release(remove(keys));
            ChangeLog log = store.log;
            if (log == null) {
                removal.run();
            } else {
                log.discard(keyType, keys, test, removal);
            }
        }
    }

    private record Found(Segment segment, int row) {}

    /** Takes all of them, or if that fails none. Returns how many exact values they held. */
    long remove(List<K> keys) {
        TableSettings settings = store.settings;
        long[] exactValues = {0};
        store.pause(() -> {
            // A table that was being spread as it was listed may have given a key twice.
            Set<Found> found = new LinkedHashSet<>();
            for (K key : keys) {
                long word = keyType.word(key);
                long hash = settings.hash(word);
                Table table = engine.tableAt(engine.millisOf(key));
                Segment segment = table == null ? null : table.segmentFor(hash);
                int row = segment == null ? Segment.ABSENT : segment.find(hash, word, keyType.object(key));
                if (segment != null && segment.isLive(row) && found.add(new Found(segment, row))) {
                    exactValues[0] += settings.format().exactValues(segment.peek(row).words, 0);
                }
            }
            for (Found place : found) {
                place.segment.remove(place.row);
            }
            store.keys.release(found.size());
            forgetIdleKeys();
        });
        return exactValues[0];
    }

    /** A table knows the keys of its last drain too. */
    private void forgetIdleKeys() {
        try {
            for (Table table : store.timeline().all()) {
                if (table.start != Table.UNTIMED && table.isEmpty()) {
                    store.timeline().drop(table);
                    continue;
                }
                for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
                    Segment segment = table.segmentOrNew(shard);
                    if (shard != store.settings.overflowShard() && segment.live() < segment.size()) {
                        table.replace(shard, table.subset(shard, row -> true));
                    }
                }
            }
            store.timeline().tidy();
        } catch (OutOfMemoryError | StackOverflowError | RuntimeException noRoomOrFromAKey) {
            // The events are gone, which a journal must now record. Later drains forget the keys.
        }
    }
}
