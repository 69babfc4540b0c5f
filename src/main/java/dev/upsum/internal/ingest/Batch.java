package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Handles;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Shard;
import dev.upsum.internal.table.TableSettings;
import java.util.Arrays;

/**
 * A lane's events on their way into the table, sorted by shard. Each shard is locked once, and its rows are read before they are
 * needed, so that the cache misses overlap. The events of one key keep their order. Guarded by its lane.
 */
final class Batch {
    private final RowStore store;
    private final TableSettings settings;
    private final int overflowShard;
    private final int sketchSteps;

    // As added: where each event is in the log, and its shard.
    private int[] added = {};
    private byte[] shards = {};
    private int size;

    // Sorted. Events that find no room are queued again at the end, as the overflow's.
    private int[] positions = {};
    private long[] hashes = {};
    private int[] rows = {};
    private final int[] ends;
    private boolean sorted;

    /** The sorted events before this are in the table. */
    private int done;

    @SuppressWarnings("UnusedVariable") // The compiler drops loads whose values nobody keeps.
    private long touched;

    Batch(RowStore store) {
        this.store = store;
        this.settings = store.settings();
        this.overflowShard = settings.overflowShard();
        this.sketchSteps = settings.format().hasSketches() ? 2 : 0;
        this.ends = new int[overflowShard + 1];
    }

    /** Starts an empty batch. The last one must have been applied. */
    void begin(int mostEvents) {
        if (added.length < mostEvents) {
            shards = new byte[mostEvents];
            positions = new int[2 * mostEvents];
            hashes = new long[mostEvents];
            rows = new int[mostEvents];
            added = new int[mostEvents];
        }
        size = 0;
        done = 0;
        sorted = false;
        Arrays.fill(ends, 0);
    }

    int size() {
        return size;
    }

    void add(int at) {
        added[size++] = at;
    }

    void addAll(int from, int to, int stride) {
        int count = size;
        for (int at = from; at < to; at += stride) {
            added[count++] = at;
        }
        size = count;
    }

    /** Applies what is left of the batch. */
    void apply(long[] log) {
        if (size == 0) {
            return;
        }
        if (!sorted) {
            sort(log);
        }
        for (int shard = 0; shard <= overflowShard; shard++) {
            if (done < ends[shard]) {
                Shard lock = settings.shards()[shard];
                lock.arrive();
                synchronized (lock) {
                    lock.enter();
                    int before = lock.take();
                    try {
                        if (shard == overflowShard) {
                            applyToOverflow(log);
                        } else if (settings.objectKeys()) {
                            applyByHandle(log, ends[shard]);
                        } else {
                            applyByKey(log, store.untimed().segmentOrNew(shard), ends[shard]);
                        }
                    } finally {
                        lock.taken = before;
                    }
                }
            }
        }
    }

    private void sort(long[] log) {
        int[] next = ends;
        boolean byHandle = settings.objectKeys();
        for (int i = 0; i < size; i++) {
            long name = log[added[i]];
            int shard = byHandle ? Handles.shard(name) : settings.shardOf(settings.hash(name));
            shards[i] = (byte) shard;
            next[shard]++;
        }
        for (int shard = 0, start = 0; shard < next.length; shard++) {
            int count = next[shard];
            next[shard] = start;
            start += count;
        }
        for (int i = 0; i < size; i++) {
            positions[next[shards[i]]++] = added[i];
        }
        sorted = true;
    }

    private void applyByKey(long[] log, Segment segment, int end) {
        int i = done;
        for (int j = i; j < end; j++) {
            hashes[j] = settings.hash(log[positions[j]]);
        }
        segment.guess(hashes, rows, i, end);
        long loaded = 0;
        for (int j = i; j < end; j++) {
            loaded += rows[j] == Segment.ABSENT ? 0 : segment.touch(rows[j]);
        }
        for (int step = 0; step < sketchSteps; step++) {
            for (int j = i; j < end; j++) {
                loaded += rows[j] == Segment.ABSENT ? 0 : segment.touchSketches(rows[j], log, positions[j] + 1, step);
            }
        }
        touched = loaded;
        try {
            for (; i < end; i++) {
                int at = positions[i];
                if (!segment.holds(rows[i], log[at]) || !segment.tryAdd(rows[i], log, at + 1)) {
                    addByKey(log, segment, i);
                }
            }
        } finally {
            done = i;
        }
    }

    private void addByKey(long[] log, Segment segment, int i) {
        int at = positions[i];
        long word = log[at];
        int row = segment.holds(rows[i], word) ? rows[i] : segment.find(hashes[i], word, null);
        if (segment.isLive(row)) {
            segment.add(row, log, at + 1, null);
        } else if (!store.admit(segment, row, hashes[i], word, null, log, at + 1, null)) {
            positions[ends[overflowShard]++] = at;
            positions[i] = -1;
        }
    }

    private void applyByHandle(long[] log, int end) {
        int i = done;
        // Within a shard, the segment changes only with the table, and most batches have one table.
        int table = Handles.table(log[positions[i]]);
        Segment usual = store.segmentOf(log[positions[i]]);
        long loaded = 0;
        for (int j = i; j < end; j++) {
            long handle = log[positions[j]];
            loaded += segmentOf(handle, table, usual).touch(Handles.row(handle));
        }
        for (int step = 0; step < sketchSteps; step++) {
            for (int j = i; j < end; j++) {
                long handle = log[positions[j]];
                loaded +=
                        segmentOf(handle, table, usual).touchSketches(Handles.row(handle), log, positions[j] + 1, step);
            }
        }
        touched = loaded;
        try {
            for (; i < end; i++) {
                int at = positions[i];
                Segment segment = segmentOf(log[at], table, usual);
                if (!segment.tryAdd(Handles.row(log[at]), log, at + 1)) {
                    segment.add(Handles.row(log[at]), log, at + 1, null);
                }
            }
        } finally {
            done = i;
        }
    }

    private Segment segmentOf(long handle, int usualTable, Segment usual) {
        return Handles.table(handle) == usualTable ? usual : store.segmentOf(handle);
    }

    private void applyToOverflow(long[] log) {
        while (done < ends[overflowShard]) {
            int at = positions[done];
            store.fold(settings.objectKeys() ? store.tableOf(log[at]) : store.untimed(), log, at + 1, null);
            done++;
            store.countFolded(1);
        }
    }

    /** Tells the folder of each applied event that went to a key's row. */
    void reportMisses(long[] log, Folder folder) {
        for (int i = 0; size > 0 && i < ends[overflowShard - 1]; i++) {
            if (positions[i] >= 0) {
                folder.missed(log[positions[i]]);
            }
        }
    }

    /** Whether the last batch went to more than a few shards. */
    boolean isSpread() {
        int used = 0;
        for (int shard = 1; shard < ends.length; shard++) {
            used += ends[shard] > ends[shard - 1] ? 1 : 0;
        }
        return used > overflowShard / 4;
    }

    /** Gives back the memory of a batch that has been applied. */
    void release() {
        size = 0;
        added = new int[0];
        shards = new byte[0];
        positions = added;
        hashes = new long[0];
        rows = added;
    }

    long heapBytes() {
        return 25L * added.length + 4L * ends.length;
    }
}
