package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.RowCollector;
import dev.upsum.internal.table.ContentionSampler;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Rows;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Shard;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Copies states out of an aggregator's tables, with every offer that has returned in them. Thread-safe. */
final class RowReader {
    private final RowStore store;
    private final TableSettings settings;

    RowReader(RowStore store) {
        this.store = store;
        this.settings = store.settings;
    }

    /** Begins a read. Returns whether {@link #read} has sub-rows to look for. */
    boolean settle() {
        return store.buffer().settle(true);
    }

    /** A copy of the key's state, with or without what was drained and retained; null if it has none. */
    @Nullable
    Row read(Table table, long word, @Nullable Object key, boolean withRetained, boolean hasSubRows) {
        if (hasSubRows) {
            long name = key == null ? word : store.handleOf(table, word, key);
            store.buffer().flush(name);
        }
        long hash = settings.hash(word);
        settings.shards()[table.shardOf(hash)].prefetch();
        // The key is looked up with no lock, so the user's equals holds nobody up.
        for (Segment segment = table.segmentFor(hash); segment != null; segment = table.segmentFor(hash)) {
            int row = segment.find(hash, word, key);
            Row state = row == Segment.ABSENT ? null : copyRow(table, segment, row, withRetained);
            // A segment never comes back, so it was in use all the while.
            if (table.holds(segment)) {
                return state;
            }
        }
        return null;
    }

    /** As {@link #read} after {@link #settleAll}, for a key whose row was found earlier. */
    @Nullable
    Row readAgain(Table table, Segment segment, int row, Object key, boolean withRetained) {
        Row state = table.holds(segment) ? copyRow(table, segment, row, withRetained) : null;
        return table.holds(segment) ? state : read(table, TableSettings.wordOf(key), key, withRetained, false);
    }

    private @Nullable Row copyRow(Table table, Segment segment, int row, boolean withRetained) {
        Shard shard = settings.shards()[segment.shardNumber];
        if (settings.format().refCount > 0) {
            shard.letWritersPass();
        } else if (withRetained || !settings.retains()) {
            Row state = settings.format().newRow();
            if (shard.tryTake(segment.touch(row))) {
                try {
                    ContentionSampler.noteRead(shard);
                    segment.load(row, state);
                    shard.release();
                } catch (Throwable noStack) {
                    shard.taken = Shard.FREE;
                    throw noStack;
                }
                return state.count() == 0 ? null : state;
            }
        }
        return shard.holding(() -> {
            ContentionSampler.noteRead(shard);
            return table.holds(segment) && segment.isLive(row) ? segment.copy(row, withRetained) : null;
        });
    }

    @Nullable
    Row readOverflow(Table table, boolean withRetained) {
        return settings.shards()[settings.overflowShard()].holding(() -> {
            Segment segment = table.segment(settings.overflowShard());
            return segment != null && segment.isLive(0) ? segment.copy(0, withRetained) : null;
        });
    }

    /** Begins a read of many keys. */
    void settleAll() {
        if (settle()) {
            store.buffer().flushAll();
        }
    }

    /** Collects a copy of each state, one shard after another. What is drained or expires meanwhile may be left out. */
    void copy(Table table, boolean withRetained, RowCollector into) {
        Consumer<Segment> copy = segment -> {
            Rows rows = segment.copyAll(withRetained);
            into.add(table.start, rows, rows.size(), segment.shardNumber == settings.overflowShard());
        };
        visitKeyed(table, copy);
        visit(table, settings.overflowShard(), false, copy);
    }

    /** A segment's {@link Segment#liveKeys}. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Keys(Segment segment, @Nullable Object[] byRow) {}

    List<Keys> keys(Table table) {
        List<Keys> keys = new ArrayList<>();
        visitKeyed(table, segment -> keys.add(new Keys(segment, segment.liveKeys())));
        return keys;
    }

    <K> List<K> liveKeys(Table table, KeyType<K> keyType) {
        List<K> keys = new ArrayList<>();
        visitKeyed(table, segment -> {
            for (int row = 0; row < segment.size(); row++) {
                if (segment.isLive(row)) {
                    keys.add(keyType.key(segment.word(row), segment.key(row), table.start));
                }
            }
        });
        return keys;
    }

    /** Visits each segment but the overflow's, under its shard. */
    private void visitKeyed(Table table, Consumer<Segment> visitor) {
        if (!table.isNarrow() || !visit(table, table.shardOf(0), true, visitor)) {
            for (int shard = 0; shard < settings.overflowShard(); shard++) {
                if (table.segment(shard) != null) {
                    visit(table, shard, false, visitor);
                }
            }
        }
    }

    /** False if the table was taken for narrow, and has been spread. */
    private boolean visit(Table table, int number, boolean asNarrow, Consumer<Segment> visitor) {
        Shard shard = settings.shards()[number];
        shard.letWritersPass();
        return shard.holding(() -> {
            if (asNarrow && !table.isNarrow()) {
                return false;
            }
            Segment segment = table.segment(number);
            if (segment != null) {
                visitor.accept(segment);
            }
            return true;
        });
    }
}
