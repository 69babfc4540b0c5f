package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Handles;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.state.PlainAdd;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.SpelledEvent;
import dev.upsum.internal.table.Table;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The sub-counters that hot keys are crushed into: states private to one lane, so that its writer shares no cache line with
 * others. Only a row that is live in the table has one, and reads {@linkplain #flush flush} it there. Guarded by its lane.
 */
final class SubRows {
    static final int ABSENT = 0;
    static final long[] NO_EVENT = {};

    /** A sub-row that has taken this many events counts among the hot keys. */
    private static final int HOT_EVENTS = 64;

    private static final int FIRST_CAPACITY = 8;
    private static final int SLOTS_PER_ROW = 4;

    /** What a sketch or a user's state is taken to need, until it is known. */
    private static final int GUESSED_STATE_BYTES = 256;

    /** Null unless keys are objects and the format is brief. */
    final @Nullable SubRowKeys keys;

    private final RowStore store;
    private final RowFormat format;
    private final long seed;
    private final SubRowBudget budget;
    private final Row blank;
    private final Row scratch;

    /** Words from one sub-row to the next: the name, then the state. */
    private final int width;

    private int mostRows;

    /** Open addressing. A slot is where its sub-row's state starts, or zero. */
    private int[] slots = new int[2];

    private int shift = Long.SIZE - 1;
    private long[] words = NO_EVENT;
    private @Nullable Object[] refs = {};

    /** Of each sub-row, up to {@link #HOT_EVENTS}. */
    private byte[] flushedEvents = {};

    private int size;
    private long sketchBytes;

    SubRows(RowStore store, int mostRows, SubRowBudget budget) {
        this.store = store;
        this.format = store.settings().format();
        this.seed = store.settings().seed();
        this.budget = budget;
        this.blank = format.newRow();
        this.scratch = format.newRow();
        this.width = 1 + format.wordCount;
        boolean byKey = store.settings().objectKeys() && format.isBrief();
        this.keys = byKey ? new SubRowKeys(seed) : null;
        long rowBytes = 8L * width
                + 4 * SLOTS_PER_ROW
                + 1
                + (byKey ? SubRowKeys.BYTES_PER_KEY : 0)
                + (long) GUESSED_STATE_BYTES * format.usualRefs();
        this.mostRows = (int) Math.min(mostRows, budget.leastShare() / rowBytes);
    }

    int size() {
        return size;
    }

    boolean isFull() {
        return size >= mostRows;
    }

    /** Whether the sketches have outgrown the lane's share of memory. They then take no more events. */
    private boolean isTooLarge() {
        return sketchBytes > 0 && heapBytes() > budget.share();
    }

    private int home(long name) {
        return (int) (((name ^ seed) * 0x9E3779B97F4A7C15L) >>> shift);
    }

    /** Where the name's state starts in the words. */
    int find(long name) {
        int[] all = slots;
        for (int slot = home(name); ; slot++) {
            int at = all[slot & (all.length - 1)];
            if (at == ABSENT || words[at - 1] == name) {
                return at;
            }
        }
    }

    /** Adds an event to the name's sub-row, or returns false. The caller has {@link Headroom}, unless the value is the user's own. */
    boolean tryAdd(long name, long[] event, int from, @Nullable Object value) {
        int at = find(name);
        return at != ABSENT && add((at - 1) / width, event, from, value);
    }

    /**
     * As {@link #tryAdd} for a run of plain events, with those that have no sub-row going to the batch. Returns where it met one
     * that needs more than {@link PlainAdd}. It is a loop with no call in it, which keeps everything in registers.
     */
    int addPlain(long[] log, int from, int to, Batch misses) {
        int[] all = slots;
        long[] states = words;
        int mask = all.length - 1;
        int at = size == 1 ? PlainAdd.addRun(states, 1, log, from, to) : from;
        for (; at < to; at += Lane.BARE_STRIDE) {
            long name = log[at];
            int slot = home(name);
            int state = all[slot & mask];
            while (state != 0 && states[state - 1] != name) {
                state = all[++slot & mask];
            }
            if (state == 0) {
                misses.add(at);
            } else if (!PlainAdd.tryAdd(states, state, log, at + 1)) {
                break;
            }
        }
        return at;
    }

    /** Adds a value to a sub-row that {@link #keys} found, if that is in the right bucket. False means that nothing happened. */
    boolean tryAddValue(int row, @Nullable Table bucket, long whole, double value) {
        int name = row * (1 + PlainAdd.WORDS);
        long bits = Double.doubleToRawLongBits(value);
        return isIn(bucket, name)
                && (refs.length == 0
                        ? PlainAdd.tryAdd(words, name + 1, whole, bits)
                        : format.tryAdd(words, name + 1, refs, row, whole, bits));
    }

    /** As {@link #tryAddValue}, for an event that is spelled out. */
    boolean tryAddEvent(int row, @Nullable Table bucket, SpelledEvent event) {
        int name = row * width;
        return isIn(bucket, name) && format.tryAdd(words, name + 1, refs, row, event.words, SpelledEvent.FROM);
    }

    private boolean isIn(@Nullable Table bucket, int name) {
        return bucket == null || (Handles.table(words[name]) == bucket.number && !bucket.isRetired());
    }

    private boolean add(int row, long[] event, int from, @Nullable Object value) {
        if (format.tryAdd(words, row * width + 1, refs, row, event, from)) {
            return true;
        }
        int ref = row * format.refCount;
        @Nullable Object[] prepared = format.prepare(words, row * width + 1, refs, ref, event, from, value);
        if (prepared != null && isTooLarge()) {
            return false;
        }
        long bytesBefore = prepared == null ? 0 : format.heapBytes(refs, ref);
        format.add(words, row * width + 1, refs, ref, event, from, value, prepared);
        if (prepared != null) {
            sketchBytes += format.heapBytes(refs, ref) - bytesBefore;
        }
        return true;
    }

    /** Gives a name a sub-row, unless it has one. */
    void open(long name) {
        if (find(name) != ABSENT) {
            return;
        }
        Headroom.forEvent();
        if (size == flushedEvents.length) {
            grow();
        }
        words[size * width] = name;
        System.arraycopy(blank.words, 0, words, size * width + 1, width - 1);
        flushedEvents[size] = 0;
        link(size++);
    }

    private void grow() {
        int capacity = Math.max(FIRST_CAPACITY, Math.min(2 * size, mostRows));
        int[] moreSlots = new int[Integer.highestOneBit(SLOTS_PER_ROW * capacity)];
        int moreShift = Long.numberOfLeadingZeros(moreSlots.length - 1L);
        long[] moreWords = Arrays.copyOf(words, capacity * width);
        @Nullable Object[] moreRefs = Arrays.copyOf(refs, capacity * format.refCount);
        byte[] moreFlushed = Arrays.copyOf(flushedEvents, capacity);
        if (keys != null) {
            keys.resize(capacity);
        }
        flushedEvents = moreFlushed;
        slots = moreSlots;
        shift = moreShift;
        words = moreWords;
        refs = moreRefs;
        for (int row = 0; row < size; row++) {
            link(row);
        }
    }

    private void link(int row) {
        int mask = slots.length - 1;
        long name = words[row * width];
        int at = home(name);
        while (slots[at] != 0) {
            at = (at + 1) & mask;
        }
        slots[at] = row * width + 1;
        if (keys != null) {
            Segment segment = store.segmentOf(name);
            keys.add(Handles.table(name), segment.word(Handles.row(name)), segment.key(Handles.row(name)), row);
        }
    }

    void flush(long name) {
        int at = find(name);
        if (at != ABSENT) {
            Headroom.forBatch();
            flushRow((at - 1) / width);
        }
    }

    void flushAll() {
        if (size > 0) {
            Headroom.forBatch();
        }
        for (int row = 0; row < size; row++) {
            flushRow(row);
        }
    }

    private void flushRow(int row) {
        int at = row * width + 1;
        int ref = row * format.refCount;
        long events = Header.count(words[at]);
        if (events == 0) {
            return;
        }
        System.arraycopy(words, at, scratch.words, 0, width - 1);
        System.arraycopy(refs, ref, scratch.refs, 0, format.refCount);
        store.absorb(words[at - 1], scratch);
        System.arraycopy(blank.words, 0, words, at, width - 1);
        sketchBytes -= format.heapBytes(refs, ref);
        Arrays.fill(refs, ref, ref + format.refCount, null);
        Arrays.fill(scratch.refs, null);
        flushedEvents[row] = (byte) Math.min(HOT_EVENTS, flushedEvents[row] + events);
    }

    /** Flushes and forgets every sub-row. The arrays stay, for the keys that will come back. */
    void clear() {
        flushAll();
        if (size > 0) {
            if (keys != null) {
                keys.clear();
            }
            Arrays.fill(slots, 0);
            size = 0;
        }
    }

    /** If too large, empties the sketches. Unless they had earned their size, it starts again with room for half as many. */
    void shrinkToFit() {
        if (!isTooLarge()) {
            return;
        }
        // Building a sketch anew costs in step with its size, so an event for each byte pays for that.
        if (unflushedEvents() >= sketchBytes) {
            flushAll();
        } else {
            int half = size / 2;
            clear();
            mostRows = half;
        }
    }

    private long unflushedEvents() {
        long events = 0;
        for (int row = 0; row < size; row++) {
            events += Header.count(words[row * width + 1]);
        }
        return events;
    }

    /** Clears, and gives the memory back. Only for long keys. */
    void release() {
        clear();
        slots = new int[2];
        shift = Long.SIZE - 1;
        words = NO_EVENT;
        refs = new Object[0];
        flushedEvents = new byte[0];
    }

    void forEachHot(LongConsumer action) {
        for (int row = 0; row < size; row++) {
            if (flushedEvents[row] + Header.count(words[row * width + 1]) >= HOT_EVENTS) {
                action.accept(words[row * width]);
            }
        }
    }

    long heapBytes() {
        return 4L * slots.length
                + 8L * words.length
                + 4L * refs.length
                + flushedEvents.length
                + sketchBytes
                + (keys == null ? 0 : keys.heapBytes());
    }
}
