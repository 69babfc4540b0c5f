package dev.upsum.internal.engine;

import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Shard;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An aggregator's tables, and the locks under which they change. Thread-safe.
 *
 * <p><b>Locks</b> are all monitors, taken in this order: the drainer's, a journal's, the {@link #gate}, lanes, {@link Shard}s by number, the
 * timeline's. A state changes only under its shard, so a reader who holds that sees each event wholly or not at all.
 *
 * <p><b>A pause</b> holds the gate, every lane and every shard, with the lanes emptied. Whatever replaces tables happens in one: a
 * drain, expiry, spreading a bucket. It first allocates all it needs and then commits, so one that fails has changed nothing. A
 * direct writer is before it or after it, and after it finds its table retired and starts again.
 *
 * <p><b>The epoch</b> moves on whenever a row may have stopped being live or changed its handle. A writer reads it, looks its row up
 * with no lock, and puts the handle in a lane only if the epoch is still the same under that lane's lock. It moves only while all
 * lanes are held and empty, so every handle in a lane is good.
 */
public final class RowStore {
    /** Held to change which rows or lanes there are. It guards no keys of its own. */
    final Shard gate = new Shard();

    /** Null unless a journal has been opened. */
    public volatile @Nullable ChangeLog log;

    final TableSettings settings;
    final KeyBudget keys;

    private final Shard[] shards;

    private volatile Timeline timeline;
    private volatile Buffer buffer = Buffer.NONE;
    private volatile int epoch;

    /** Guarded by the overflow's shard. */
    private long folded;

    RowStore(RowFormat format, boolean objectKeys, Options options) {
        Tuning tuning = options.tuning();
        // A seed of its own, so that nobody can choose keys that pile up.
        long seed = tuning.equals(Tuning.USUAL) ? ThreadLocalRandom.current().nextLong() : 0;
        this.settings = TableSettings.of(format, objectKeys, options.retainsDrained(), seed, tuning.shards());
        this.shards = settings.shards();
        this.keys = new KeyBudget(options, objectKeys);
        this.timeline =
                new Timeline(settings, new Table(settings, Table.UNTIMED, Table.UNTIMED, options.buckets() != null));
    }

    public TableSettings settings() {
        return settings;
    }

    public int epoch() {
        return epoch;
    }

    Timeline timeline() {
        return timeline;
    }

    Buffer buffer() {
        return buffer;
    }

    public Table untimed() {
        return timeline.untimed;
    }

    /** Makes the buffer, unless another thread has. */
    public Buffer attach(Supplier<Buffer> factory) {
        withGate(() -> buffer = buffer.equals(Buffer.NONE) ? factory.get() : buffer);
        return buffer;
    }

    /** For writers, whom those that hold the gate for long let pass. */
    public void withGate(Runnable action) {
        gate.arrive();
        synchronized (gate) {
            gate.enter();
            action.run();
        }
    }

    /** For one who holds the gate: runs an action once every key that waits in a lane has its room. */
    void admitting(Runnable action) {
        if (keys.isContested()) {
            buffer.hold(Buffer.SubRowPolicy.KEEP, action);
        } else {
            action.run();
        }
    }

    /** Runs an action that may end rows' lives under their shards. */
    void withoutHandles(Runnable action) {
        gate.letWritersPass();
        synchronized (gate) {
            buffer.hold(Buffer.SubRowPolicy.DROP, () -> {
                try {
                    action.run();
                } finally {
                    epoch = epoch + 1;
                }
            });
        }
    }

    void pause(Runnable action) {
        for (Shard shard : shards) {
            shard.letWritersPass();
        }
        withoutHandles(() -> lockFrom(0, action));
    }

    private void lockFrom(int shard, Runnable action) {
        if (shard == shards.length) {
            Headroom.forBatch();
            action.run();
            return;
        }
        synchronized (shards[shard]) {
            int before = shards[shard].take();
            try {
                lockFrom(shard + 1, action);
            } finally {
                shards[shard].taken = before;
            }
        }
    }

    Timeline emptyTimeline() {
        return new Timeline(settings, new Table(settings, Table.UNTIMED, Table.UNTIMED, timeline.untimed.isNarrow()));
    }

    /** In a pause: puts a timeline with no events in place of the one whose rows have been collected. */
    void replaceTimeline(Timeline next) {
        timeline.retireAll();
        timeline = next;
        forget(size());
    }

    /** In a pause: lets go of tables whose rows have been collected. It cannot fail. */
    void takeOut(List<Table> tables) {
        for (int i = 0; i < tables.size(); i++) {
            forget(tables.get(i).drainableKeys());
        }
        timeline.takeOut(tables);
    }

    /** In a pause: counts keys that went with their segments. */
    void forget(long count) {
        shards[0].keys -= count;
        keys.release(count);
    }

    /** In a pause. */
    void forgetUndrained(long count) {
        shards[0].undrainedKeys -= count;
    }

    long size() {
        long size = 0;
        for (int shard = 0; shard < settings.overflowShard(); shard++) {
            size += shards[shard].keys;
        }
        return Math.max(0, size);
    }

    long undrainedKeys() {
        long size = 0;
        for (int shard = 0; shard < settings.overflowShard(); shard++) {
            size += shards[shard].undrainedKeys;
        }
        return settings.retains() ? Math.max(0, size) : size();
    }

    /** The handle of a key's row if that is live, found with no lock. */
    long handleOf(Table table, long word, @Nullable Object key) {
        long hash = settings.hash(word);
        Segment segment = table.segmentFor(hash);
        int row = segment == null ? Segment.ABSENT : segment.find(hash, word, key);
        return segment != null && segment.isLive(row) ? Handles.of(table, segment.shardNumber, row) : Handles.NONE;
    }

    /** For one who holds the lane that the handle is in. */
    public Table tableOf(long handle) {
        return timeline.numbered(Handles.table(handle));
    }

    public Segment segmentOf(long handle) {
        return Objects.requireNonNull(tableOf(handle).segment(Handles.shard(handle)));
    }

    /** Whether a long key may go into a lane without being looked up. It holds for as long as that lane is locked. */
    public boolean takesUnknownKeys() {
        return keys.isAmple() || keys.foldsNewKeys();
    }

    /**
     * Adds an event, or merges a {@link Row} given as {@code value}, to a row that is absent or not live. The caller holds its
     * shard, and has {@link Headroom}. Returns false, with nothing changed, if there is no room for another key.
     */
    public boolean admit(
            Segment segment,
            int found,
            long hash,
            long word,
            @Nullable Object key,
            long[] event,
            int from,
            @Nullable Object value) {
        if (!keys.tryTake()) {
            return false;
        }
        int row = found;
        try {
            if (row == Segment.ABSENT) {
                row = segment.insert(hash, word, key);
            } else if (key != null) {
                segment.replaceKey(row, key);
            }
            apply(segment, row, event, from, value);
            return true;
        } finally {
            keys.settle(segment.isLive(row));
        }
    }

    /** As {@link #admit}, for a table's overflow, which needs no room. The caller holds the overflow's shard. */
    public void fold(Table table, long[] event, int from, @Nullable Object value) {
        Segment segment = table.segmentOrNew(settings.overflowShard());
        apply(segment, segment.size() == 0 ? segment.insert(settings.hash(0), 0, null) : 0, event, from, value);
    }

    static void apply(Segment segment, int row, long[] event, int from, @Nullable Object value) {
        if (value instanceof Row state) {
            segment.merge(row, state, false);
        } else {
            segment.add(row, event, from, value);
        }
    }

    /** The caller holds the overflow's shard. */
    public void countFolded(long events) {
        folded += events;
    }

    long folded() {
        return shards[settings.overflowShard()].holding(() -> {
            return folded;
        });
    }

    /** Moves a sub-row's events into its row, which is live. The caller holds its lane. */
    public void absorb(long name, Row state) {
        long hash = settings.hash(name);
        int shard = settings.objectKeys() ? Handles.shard(name) : settings.shardOf(hash);
        shards[shard].arrive();
        synchronized (shards[shard]) {
            shards[shard].enter();
            int before = shards[shard].take();
            try {
                Segment segment =
                        settings.objectKeys() ? segmentOf(name) : untimed().segmentOrNew(shard);
                segment.merge(settings.objectKeys() ? Handles.row(name) : segment.find(hash, name, null), state, true);
            } finally {
                shards[shard].taken = before;
            }
        }
    }
}
