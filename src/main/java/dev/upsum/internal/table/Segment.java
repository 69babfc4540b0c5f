package dev.upsum.internal.table;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The part of a table that one {@link Shard} guards. Finding a row and asking whether it is live need no lock.
 *
 * <p>A row is <i>live</i> while it has events. One that is not was kept by a drain, removed or refused; it keeps its key and
 * its number, and counts nowhere. Every change is all or nothing if memory runs out, and callers first make sure of {@link
 * Headroom}.
 */
public final class Segment {
    public static final int ABSENT = KeyIndex.ABSENT;

    private static final int OBJECT_BYTES = 80;

    public final int shardNumber;

    final Rows rows;
    final KeyIndex index;

    /** Null unless rows outlive drains. */
    final @Nullable Undrained undrained;

    private final TableSettings settings;
    private final RowFormat format;
    private final Shard shard;

    /** A bit for each row, apart from the rows, so that a writer who only looks does not share their cache lines. */
    private volatile long[] liveBits;

    private int live;
    long sketchBytes;

    Segment(TableSettings settings, int shard, int expected) {
        this.settings = settings;
        this.format = settings.format();
        this.shard = settings.shards()[shard];
        this.shardNumber = shard;
        boolean objectKeys = settings.objectKeys() && shard != settings.overflowShard();
        this.rows = new Rows(format, objectKeys, expected);
        this.index = new KeyIndex(rows, settings.seed(), expected);
        this.undrained = settings.retains() ? new Undrained(format, objectKeys) : null;
        this.liveBits = new long[expected / Long.SIZE + 1];
    }

    public int find(long hash, long word, @Nullable Object key) {
        return key == null ? index.find(hash, word) : index.find(hash, key);
    }

    /** False for {@link #ABSENT} too. */
    public boolean isLive(int row) {
        long[] bits = liveBits;
        int at = row >>> 6;
        return at < bits.length && (bits[at] & 1L << row) != 0;
    }

    public long word(int row) {
        return rows.word(row);
    }

    public @Nullable Object key(int row) {
        return rows.key(row);
    }

    public int live() {
        return live;
    }

    public int size() {
        return rows.size();
    }

    /** Gives an absent key a row that is not yet live. */
    public int insert(long hash, long word, @Nullable Object key) {
        if (rows.size() + 2 > liveBits.length * Long.SIZE) {
            liveBits = Arrays.copyOf(liveBits, 2 * liveBits.length);
        }
        return index.insert(hash, word, key);
    }

    /** For a row that is not live: holds its key as the object that it has come back as. */
    public void replaceKey(int row, Object key) {
        int freshRow = undrained == null ? ABSENT : undrained.find(row, rows);
        if (freshRow != ABSENT) {
            drainable().replaceKey(freshRow, key);
        }
        rows.replaceKey(row, key);
    }

    /** See {@link KeyIndex#guess}. */
    public void guess(long[] hashes, int[] found, int from, int to) {
        index.guess(hashes, found, from, to);
    }

    /** Reads both ends of a row, so that a loop of these waits for many rows at once. The result means nothing. */
    public long touch(int row) {
        long[] page = rows.page(row);
        int at = rows.at(row);
        return page[at - 1] + page[at + format.wordCount - (format.wordCount > 1 ? 2 : 1)];
    }

    /**
     * Reads what a lookup would, in steps that each need the one before: the slot, the likely row, its key object. The result means
     * nothing.
     */
    public long fetch(long hash, int step) {
        if (step == 0) {
            return index.homeSlot(hash);
        }
        int row = index.guess(hash);
        if (row == ABSENT) {
            return 0;
        }
        // Asking for its class loads the start of an object.
        return step == 1 ? touch(row) + (key(row) == null ? 1 : 0) : key(row) instanceof CollisionGroup ? 1 : 0;
    }

    /** See {@link RowFormat#touch}. The caller holds the shard. */
    public long touchSketches(int row, long[] event, int from, int step) {
        return rows.touchSketches(row, event, from, step);
    }

    public boolean holds(int row, long word) {
        return row != ABSENT && rows.word(row) == word;
    }

    /** The usual event for a live row, which needs no {@link Headroom}. False means that nothing happened. */
    public boolean tryAdd(int row, long[] event, int from) {
        return undrained == null && rows.tryAdd(row, event, from);
    }

    /** As the other, for an event that is only a value. */
    public boolean tryAdd(int row, long whole, long bits) {
        return undrained == null && rows.tryAdd(row, whole, bits);
    }

    /** Adds any event, and makes the row live. */
    public void add(int row, long[] event, int from, @Nullable Object value) {
        if (format.hasBacklog() && undrained == null) {
            catchUp(row);
        }
        @Nullable Object[] prepared = rows.prepare(row, event, from, value);
        Undrained fresh = undrained;
        int freshRow = fresh == null ? 0 : fresh.rowFor(row, rows);
        @Nullable Object[] freshPrepared = fresh == null ? null : fresh.rows.prepare(freshRow, event, from, value);
        boolean resizes = prepared != null || freshPrepared != null;
        long bytesBefore = resizes ? sketchBytes(row) : 0;
        boolean wasLive = rows.count(row) > 0;
        // First, as a user's aggregate that refuses a value will do so in the state that has them all.
        rows.add(row, event, from, value, prepared);
        if (!wasLive) {
            setLive(row);
        }
        if (fresh != null) {
            boolean wasFresh = fresh.rows.count(freshRow) > 0;
            fresh.rows.add(freshRow, event, from, value, freshPrepared);
            countUndrained(fresh, wasFresh ? 0 : 1);
        }
        if (resizes) {
            sketchBytes += sketchBytes(row) - bytesBefore;
        }
    }

    private void catchUp(int row) {
        long bytesBefore = sketchBytes(row);
        try {
            rows.catchUp(row);
        } finally {
            sketchBytes += sketchBytes(row) - bytesBefore;
        }
    }

    /**
     * Adds the events of a state, and makes the row live.
     *
     * @param absorbs whether to run no user code, and be free to keep the state
     */
    public void merge(int row, Row state, boolean absorbs) {
        merge(row, state, absorbs, true);
    }

    /** For a segment that is thrown away if this fails. It spares a user's aggregate the copy of its state. */
    public void mergeWithNoUndo(int row, Row state) {
        merge(row, state, false, !format.runsUserCode());
    }

    private void merge(int row, Row state, boolean absorbs, boolean guarded) {
        Undrained fresh = undrained;
        int freshRow = fresh == null ? 0 : fresh.rowFor(row, rows);
        // In the shard's own row, so that flushing sub-rows allocates nothing.
        Row all = format.refCount == 0 ? rows.load(row, shard.row(format)) : rows.peek(row);
        Row news = fresh == null ? all : fresh.rows.peek(freshRow);
        if (guarded && format.runsUserCode() && !absorbs) {
            // A user's combine may fail half way through the state that it changes.
            all = format.copy(all);
            news = fresh == null ? all : format.copy(news);
        }
        long bytesBefore = sketchBytes(row);
        Row rest = guarded ? format.prepareMerge(all, state) : state;
        Row freshRest = fresh == null || !guarded ? rest : format.prepareMerge(news, state);
        merge(all, rest, absorbs);
        if (fresh != null) {
            merge(news, freshRest, absorbs);
        }

        if (rows.count(row) == 0) {
            setLive(row);
        }
        rows.put(row, all);
        if (fresh != null) {
            countUndrained(fresh, fresh.rows.count(freshRow) > 0 ? 0 : 1);
            fresh.rows.put(freshRow, news);
        }
        sketchBytes += sketchBytes(row) - bytesBefore;
    }

    private void merge(Row into, Row from, boolean absorbs) {
        if (absorbs) {
            format.absorb(into, from);
        } else {
            format.merge(into, from);
        }
    }

    /** Makes a state all that the row has, and keeps it. Where rows outlive drains, none of it is undrained. */
    public void put(int row, Row state) {
        if (isLive(row)) {
            remove(row);
        }
        rows.put(row, state);
        setLive(row);
        sketchBytes += sketchBytes(row);
    }

    /** Where rows outlive drains: makes a state the undrained part of a live row, and keeps it. */
    public void putUndrained(int row, Row state) {
        Undrained fresh = Objects.requireNonNull(undrained);
        int freshRow = fresh.rowFor(row, rows);
        long bytesBefore = sketchBytes(row);
        countUndrained(fresh, fresh.rows.count(freshRow) > 0 ? 0 : 1);
        fresh.rows.put(freshRow, state);
        sketchBytes += sketchBytes(row) - bytesBefore;
    }

    private void setLive(int row) {
        liveBits[row >>> 6] |= 1L << row;
        live++;
        shard.keys++;
    }

    private void countUndrained(Undrained fresh, int change) {
        fresh.live += change;
        shard.undrainedKeys += change;
    }

    /** A copy of a live row's state; or of its undrained part, which is null if there is none. */
    public @Nullable Row copy(int row, boolean withRetained) {
        if (undrained == null || withRetained) {
            return rows.copy(row);
        }
        int freshRow = undrained.find(row, rows);
        return freshRow == ABSENT ? null : undrained.rows.copy(freshRow);
    }

    /** Fills {@code state} from a row of words alone. */
    public void load(int row, Row state) {
        rows.load(row, state);
    }

    /** Copies of all states that have events, with their keys. */
    public Rows copyAll(boolean withRetained) {
        boolean all = undrained == null || withRetained;
        Rows from = all ? rows : drainable();
        int wanted = all ? live : drainableCount();
        Rows copy = new Rows(format, from.hasObjectKeys(), wanted);
        for (int row = 0; row < from.size() && copy.size() < wanted; row++) {
            if (from.count(row) > 0) {
                int to = copy.append(from.word(row), from.key(row));
                if (format.refCount == 0) {
                    copy.share(to, from, row);
                } else {
                    copy.put(to, from.copy(row));
                }
            }
        }
        return copy;
    }

    /** Fills empty rows with copies of a run of these, some of which may have no events. */
    public void copyInto(Rows copies, int first, int count) {
        copies.copyOf(rows, first, count);
    }

    /** The object key of each row, or null where it has no events. */
    public @Nullable Object[] liveKeys() {
        @Nullable Object[] keys = rows.copyKeys();
        for (int row = 0; live < keys.length && row < keys.length; row++) {
            if (!isLive(row)) {
                keys[row] = null;
            }
        }
        return keys;
    }

    /** A live row's state, which shares its references and is the caller's once it has {@linkplain #remove removed} the row. */
    public Row peek(int row) {
        return rows.peek(row);
    }

    public void remove(int row) {
        sketchBytes -= sketchBytes(row);
        int freshRow = undrained == null ? ABSENT : undrained.find(row, rows);
        if (undrained != null && freshRow != ABSENT) {
            countUndrained(undrained, undrained.rows.count(freshRow) > 0 ? -1 : 0);
            undrained.rows.clear(freshRow);
        }
        rows.clear(row);
        liveBits[row >>> 6] &= ~(1L << row);
        live--;
        shard.keys--;
    }

    /** What the next drain takes. Some of the rows may have no events. */
    public Rows drainable() {
        return undrained == null ? rows : undrained.rows;
    }

    public int drainableCount() {
        return undrained == null ? live : undrained.live;
    }

    public boolean hasUndrained(int row) {
        int freshRow = undrained == null ? ABSENT : undrained.find(row, rows);
        return freshRow != ABSENT && drainable().count(freshRow) > 0;
    }

    /** Whether a drain has anything to take or to give back. */
    public boolean hasRoomForUndrained() {
        return drainable().hasRoom();
    }

    /** Where rows outlive drains: allocates what {@link #handOverUndrained} will need. */
    public void prepareHandOver(boolean withRoom) {
        Objects.requireNonNull(undrained).prepareHandOver(withRoom);
    }

    /** Where rows outlive drains: lets go of {@link #drainable}. It allocates nothing. */
    public void handOverUndrained() {
        Undrained fresh = Objects.requireNonNull(undrained);
        countUndrained(fresh, -fresh.live);
        sketchBytes -= fresh.handOver();
    }

    /** Whether so many rows are not live that a smaller segment is due. */
    public boolean isSparse() {
        return live <= rows.size() / 4;
    }

    /** The same live keys, with no events. */
    Segment keysInUse() {
        Segment next = new Segment(settings, shardNumber, live);
        for (int row = 0; row < rows.size(); row++) {
            if (isLive(row)) {
                long word = rows.word(row);
                next.insert(settings.hash(word), word, rows.key(row));
            }
        }
        return next;
    }

    /** Takes in a live row of a segment that this one is to replace. The shards' counts stay as they are. */
    void adopt(Segment from, int fromRow) {
        long word = from.rows.word(fromRow);
        int row = insert(settings.hash(word), word, from.rows.key(fromRow));
        rows.share(row, from.rows, fromRow);
        liveBits[row >>> 6] |= 1L << row;
        live++;
        if (undrained != null && from.undrained != null && from.hasUndrained(fromRow)) {
            int freshRow = undrained.rowFor(row, rows);
            undrained.rows.share(freshRow, from.undrained.rows, from.undrained.find(fromRow, from.rows));
            undrained.live++;
        }
        sketchBytes += sketchBytes(row);
    }

    /** The events of all rows, retained ones too. */
    public long events() {
        return rows.events();
    }

    public long exactValues() {
        return rows.exactValues();
    }

    private long sketchBytes(int row) {
        if (format.refCount == 0) {
            return 0;
        }
        int freshRow = undrained == null ? ABSENT : undrained.find(row, rows);
        return rows.sketchBytes(row) + (freshRow == ABSENT ? 0 : drainable().sketchBytes(freshRow));
    }

    /** An estimate, which needs no lock and visits no row. */
    public long heapBytes() {
        return OBJECT_BYTES
                + rows.arrayBytes()
                + index.heapBytes()
                + 8L * liveBits.length
                + sketchBytes
                + (undrained == null ? 0 : undrained.arrayBytes());
    }
}
