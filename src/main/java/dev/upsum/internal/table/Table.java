package dev.upsum.internal.table;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one time bucket, or of an aggregator without time, as a {@link Segment} for each {@link Shard} and one for the
 * overflow. Segments are made when first needed. A bucket starts <i>narrow</i>, with one segment for all its keys, so that many
 * small buckets stay small.
 *
 * <p>To use a segment: ask {@link #shardOf}, take that lock, and check that the table {@link #isStill} so. The methods that
 * reshape a table need every lock.
 */
public final class Table {
    /** The start of the table that has no time. */
    public static final long UNTIMED = Long.MIN_VALUE;

    private static final VarHandle SEGMENT = MethodHandles.arrayElementVarHandle(Segment[].class);
    private static final int NARROW = 2;
    private static final @Nullable Segment[] RETIRED = new Segment[NARROW];
    private static final int OBJECT_BYTES = 130;

    /** The bucket is {@code [start, end)}. */
    public final long start;

    public final long end;

    /** Its place in its timeline, for handles. */
    public int number;

    /** The number of the last drain that took events from it, where rows outlive drains. */
    public long lastDrain;

    private final TableSettings settings;

    /** The shard of a narrow table's keys. */
    private final int home;

    /** The overflow's is last. */
    private volatile @Nullable Segment[] segments;

    public Table(TableSettings settings, long start, long end, boolean narrow) {
        this.settings = settings;
        this.start = start;
        this.end = end;
        this.home = settings.shardOf(settings.hash(start));
        this.segments = new Segment[narrow ? NARROW : settings.shards().length];
    }

    public int shardOf(long hash) {
        return isNarrow() ? home : settings.shardOf(hash);
    }

    /** Whether the key is still in this table, and under this shard. */
    public boolean isStill(long hash, int shard) {
        return !isRetired() && (shard == settings.overflowShard() || shard == shardOf(hash));
    }

    public boolean isNarrow() {
        return segments.length == NARROW;
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean isRetired() {
        return segments == RETIRED;
    }

    /** Null if the shard has no segment here. */
    public @Nullable Segment segment(int shard) {
        @Nullable Segment[] all = segments;
        boolean elsewhere = all.length == NARROW && shard != home && shard != settings.overflowShard();
        return elsewhere ? null : (Segment) SEGMENT.getAcquire(all, placeOf(shard, all));
    }

    /** The segment that a key would be in, if there is one. */
    public @Nullable Segment segmentFor(long hash) {
        @Nullable Segment[] all = segments;
        return (Segment) SEGMENT.getAcquire(all, TableSettings.topBits(hash) & (all.length - 2));
    }

    /** Whether a segment that was found with no lock is still in use. A row keeps its key for as long as it is. */
    @SuppressWarnings("ReferenceEquality")
    public boolean holds(Segment segment) {
        return segment(segment.shardNumber) == segment;
    }

    /** The caller holds the shard, and has checked that it is the right one. */
    public Segment segmentOrNew(int shard) {
        Segment segment = segment(shard);
        if (segment == null) {
            segment = new Segment(settings, shard, 0);
            replace(shard, segment);
        }
        return segment;
    }

    /** The caller holds the shard, and no handle to the old segment is in use. */
    public void replace(int shard, @Nullable Segment segment) {
        SEGMENT.setRelease(segments, placeOf(shard, segments), segment);
    }

    private int placeOf(int shard, @Nullable Segment[] all) {
        return shard == settings.overflowShard() ? all.length - 1 : shard & (all.length - 2);
    }

    /** The first shard after {@code shard} that has a segment, or -1. Start from -1. */
    public int nextShard(int shard) {
        int overflow = settings.overflowShard();
        for (int next = shard + 1; next <= overflow; next++) {
            next = !isNarrow() ? next : next <= home ? home : overflow;
            if (segment(next) != null) {
                return next;
            }
        }
        return -1;
    }

    /** A replacement for a segment, with the live rows that pass a test; null if there are none. The two share states. */
    public @Nullable Segment subset(int shard, IntPredicate keeps) {
        Segment old = Objects.requireNonNull(segment(shard));
        Segment kept = null;
        for (int row = 0; row < old.size(); row++) {
            if (old.isLive(row) && keeps.test(row)) {
                kept = kept == null ? new Segment(settings, shard, 0) : kept;
                kept.adopt(old, row);
            }
        }
        return kept;
    }

    /** Gives a narrow table a segment for each shard. */
    public void spread() {
        Segment old = segment(home);
        @Nullable Segment[] spread = new Segment[settings.shards().length];
        spread[spread.length - 1] = segment(settings.overflowShard());
        for (int row = 0; old != null && row < old.size(); row++) {
            if (old.isLive(row)) {
                int shard = settings.shardOf(settings.hash(old.rows.word(row)));
                Segment heir = spread[shard] == null ? new Segment(settings, shard, 0) : spread[shard];
                spread[shard] = heir;
                heir.adopt(old, row);
            }
        }
        segments = spread;
    }

    /** A table for the same bucket, with no events, that already knows the keys that are live here. It takes each lock in turn. */
    public Table keysInUse() {
        Table next = new Table(settings, start, end, isNarrow());
        for (int shard = nextShard(-1); shard >= 0 && shard != settings.overflowShard(); shard = nextShard(shard)) {
            int number = shard;
            Shard lock = settings.shards()[shard];
            lock.letWritersPass();
            lock.hold(() -> {
                Segment segment = segment(number);
                if (segment != null && segment.live() > 0 && isNarrow() == next.isNarrow()) {
                    next.replace(number, segment.keysInUse());
                }
            });
        }
        return next;
    }

    /** Leaves it with no segment for good. Writers that come later look for its successor. */
    public void retire() {
        segments = RETIRED;
    }

    /** Whether no row is live, not even the overflow. */
    public boolean isEmpty() {
        for (Segment segment : segments) {
            if (segment != null && segment.live() > 0) {
                return false;
            }
        }
        return true;
    }

    /** How many keys a drain would take. With no lock it is about right. */
    public long drainableKeys() {
        long keys = 0;
        for (int shard = nextShard(-1); shard >= 0 && shard != settings.overflowShard(); shard = nextShard(shard)) {
            Segment segment = segment(shard);
            keys += segment == null ? 0 : segment.drainableCount();
        }
        return keys;
    }

    /** An estimate that leaves out the keys themselves. It needs no lock. */
    public long heapBytes() {
        long bytes = OBJECT_BYTES;
        for (int shard = nextShard(-1); shard >= 0; shard = nextShard(shard)) {
            Segment segment = segment(shard);
            bytes += segment == null ? 0 : 4 + segment.heapBytes();
        }
        return bytes;
    }
}
