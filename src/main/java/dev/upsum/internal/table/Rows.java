package dev.upsum.internal.table;

import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Keys and their states, densely and in order of arrival. A row never moves as more are added, so a drain can hand the
 * whole lot to a snapshot. One thread at a time changes it; others may meanwhile read the keys of rows that they know of.
 */
public final class Rows {
    /** Pages of the usual rows stay below the size at which a collector gives an array regions of its own. */
    private static final int PAGE_SHIFT = 12;

    private static final int PAGE_ROWS = 1 << PAGE_SHIFT;
    /** Up to here rows grow by half, as the spare room is little. */
    private static final int SMALL = 512;

    private static final long[] NO_WORDS = {};
    private static final int OBJECT_BYTES = 104;

    private final RowFormat format;
    private final boolean objectKeys;

    /** Words from one row to the next: the key's word, then the state. */
    private final int width;

    private long[][] pages = {NO_WORDS};
    private @Nullable Object[] keys = Row.NO_REFS;
    private @Nullable Object[] refs = Row.NO_REFS;
    private int capacity;
    private int size;

    public Rows(RowFormat format, boolean objectKeys, int expected) {
        this.format = format;
        this.objectKeys = objectKeys;
        this.width = 1 + format.wordCount;
        if (expected > 0) {
            growTo(expected);
        }
    }

    public int size() {
        return size;
    }

    boolean hasObjectKeys() {
        return objectKeys;
    }

    public long word(int row) {
        return page(row)[at(row) - 1];
    }

    public @Nullable Object key(int row) {
        return objectKeys ? keys[row] : null;
    }

    @Nullable
    Object[] copyKeys() {
        return Arrays.copyOf(keys, size);
    }

    public long count(int row) {
        return Header.count(page(row)[at(row)]);
    }

    /** Of all rows. */
    public long events() {
        long events = 0;
        for (int row = 0; row < size; row++) {
            events += count(row);
        }
        return events;
    }

    /** Of all rows; see {@link RowFormat#exactValues}. */
    public long exactValues() {
        long values = 0;
        for (int row = 0; row < size; row++) {
            values += format.exactValues(page(row), at(row));
        }
        return values;
    }

    public long[] page(int row) {
        return pages[row >>> PAGE_SHIFT];
    }

    /** Where in its page the row's header is. */
    public int at(int row) {
        return (row & (PAGE_ROWS - 1)) * width + 1;
    }

    /** Adds a row with no events, and returns its number. */
    int append(long word, @Nullable Object key) {
        if (size == capacity) {
            growTo(size + (size < SMALL ? size / 2 + 1 : size / 12));
        }
        int row = size;
        page(row)[at(row) - 1] = word;
        System.arraycopy(format.blank, 0, page(row), at(row), width - 1);
        if (objectKeys) {
            keys[row] = key;
        }
        size = row + 1;
        return row;
    }

    /** Holds an equal object in place of the row's key. */
    void replaceKey(int row, Object key) {
        // A reader with no lock must not see the object before its fields.
        VarHandle.releaseFence();
        keys[row] = key;
    }

    private void growTo(int rows) {
        int pageCount = (rows + PAGE_ROWS - 1) >>> PAGE_SHIFT;
        long[][] more = pages.length < pageCount ? Arrays.copyOf(pages, pageCount + pageCount / 2) : pages;
        for (int page = capacity >>> PAGE_SHIFT; page < pageCount; page++) {
            int pageWords = Math.min(rows - (page << PAGE_SHIFT), PAGE_ROWS) * width;
            long[] words = more[page] == null ? new long[pageWords] : Arrays.copyOf(more[page], pageWords);

            VarHandle.releaseFence();
            more[page] = words;
        }
        @Nullable Object[] moreKeys = objectKeys ? withRoom(keys, rows, 1) : keys;
        @Nullable Object[] moreRefs = withRoom(refs, rows, format.refCount);
        // A reader with no lock must not see an array before what was copied into it.
        VarHandle.releaseFence();
        pages = more;
        keys = moreKeys;
        refs = moreRefs;
        capacity = rows;
    }

    private static @Nullable Object[] withRoom(@Nullable Object[] array, int rows, int perRow) {
        int needed = rows * perRow;
        return array.length >= needed ? array : Arrays.copyOf(array, Math.max(needed, array.length + array.length / 4));
    }

    boolean tryAdd(int row, long[] event, int from) {
        return format.tryAdd(page(row), at(row), refs, row, event, from);
    }

    boolean tryAdd(int row, long whole, long bits) {
        return format.tryAdd(page(row), at(row), refs, row, whole, bits);
    }

    long touchSketches(int row, long[] event, int from, int step) {
        return format.touch(page(row), at(row), refs, row * format.refCount, event, from, step);
    }

    void catchUp(int row) {
        format.catchUp(page(row), at(row), refs, row * format.refCount);
    }

    @Nullable
    Object @Nullable [] prepare(int row, long[] event, int from, @Nullable Object value) {
        return format.prepare(page(row), at(row), refs, row * format.refCount, event, from, value);
    }

    void add(int row, long[] event, int from, @Nullable Object value, @Nullable Object @Nullable [] prepared) {
        format.add(page(row), at(row), refs, row * format.refCount, event, from, value, prepared);
    }

    /** Fills {@code state} with the row's, and shares its references. */
    public Row load(int row, Row state) {
        copyState(page(row), at(row), state.words, 0);
        for (int i = 0; i < state.refs.length; i++) {
            state.refs[i] = refs[row * state.refs.length + i];
        }
        return state;
    }

    /** For so few words, {@code arraycopy} is the slower. */
    private void copyState(long[] from, int fromAt, long[] to, int toAt) {
        for (int i = 0; i < width - 1; i++) {
            to[toAt + i] = from[fromAt + i];
        }
    }

    /** The row's state, sharing its references. */
    public Row peek(int row) {
        return load(row, new Row(new long[width - 1], format.refCount));
    }

    /** The row's state, sharing nothing that changes. */
    Row copy(int row) {
        if (format.refCount == 0) {
            return peek(row);
        }
        format.combineParts(refs, row * format.refCount);
        return format.copy(peek(row));
    }

    /** Replaces the row's state, and keeps the references of {@code state}. */
    void put(int row, Row state) {
        copyState(state.words, 0, page(row), at(row));
        for (int i = 0; i < state.refs.length; i++) {
            refs[row * state.refs.length + i] = state.refs[i];
        }
    }

    void clear(int row) {
        System.arraycopy(format.blank, 0, page(row), at(row), width - 1);
        Arrays.fill(refs, row * format.refCount, (row + 1) * format.refCount, null);
    }

    /** Gives a row the state of one of {@code from}, references and all. */
    void share(int row, Rows from, int fromRow) {
        System.arraycopy(from.page(fromRow), from.at(fromRow), page(row), at(row), width - 1);
        System.arraycopy(from.refs, fromRow * format.refCount, refs, row * format.refCount, format.refCount);
    }

    /**
     * Closes the gaps that rows with no events leave, once these rows have left the table. It allocates nothing. A writer
     * that is still looking here may find a wrong row, and is turned away when it tries to use it.
     */
    public void pack(int rowsWithEvents) {
        if (rowsWithEvents == size) {
            return;
        }
        for (int gap = 0, last = size - 1; gap < rowsWithEvents; gap++) {
            if (count(gap) == 0) {
                while (count(last) == 0) {
                    last--;
                }
                page(gap)[at(gap) - 1] = word(last);
                share(gap, this, last);
                if (objectKeys) {
                    keys[gap] = keys[last];
                }
                last--;
            }
        }
        size = rowsWithEvents;
    }

    /** Forgets all rows, and keeps their room. */
    public void empty() {
        size = 0;
    }

    /** For rows that are empty: takes copies of a run of others, with or without events. */
    void copyOf(Rows from, int first, int count) {
        if (capacity < count) {
            growTo(count);
        }
        for (int row = 0, run; row < count; row += run) {
            run = Math.min(count - row, PAGE_ROWS - Math.max(row & (PAGE_ROWS - 1), (first + row) & (PAGE_ROWS - 1)));
            System.arraycopy(from.page(first + row), from.at(first + row) - 1, page(row), at(row) - 1, run * width);
        }
        if (objectKeys) {
            System.arraycopy(from.keys, first, keys, 0, count);
        }
        for (int row = 0; format.refCount > 0 && row < count; row++) {
            if (count(row) > 0) {
                put(row, from.copy(first + row));
            }
        }
        size = count;
    }

    /** The same rows in arrays of no more than their size. */
    public Rows trimmed() {
        Rows trimmed = new Rows(format, objectKeys, size);
        for (int row = 0; row < size; row++) {
            trimmed.share(trimmed.append(word(row), key(row)), this, row);
        }
        return trimmed;
    }

    long sketchBytes(int row) {
        return format.heapBytes(refs, row * format.refCount);
    }

    boolean hasRoom() {
        return capacity > 0;
    }

    long arrayBytes() {
        return OBJECT_BYTES + 8L * capacity * width + 4L * (keys.length + refs.length) + 20L * pages.length;
    }
}
