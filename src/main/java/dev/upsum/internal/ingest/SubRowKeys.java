package dev.upsum.internal.ingest;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Finds a sub-row by its object key, so that the offers of a hot key need not visit the table. It is only a cache: of two keys
 * that look alike it keeps the first. It holds the table's own key objects, and only while they have sub-rows.
 *
 * <p>One thread at a time changes it. {@link #find} needs no lock, and its answer is right if the {@link #generation} read before it
 * is still the same.
 */
final class SubRowKeys {
    static final int ABSENT = -1;

    private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(int[].class);
    private static final int SLOTS_PER_KEY = 4;

    static final int BYTES_PER_KEY = 4 * (SLOTS_PER_KEY + 1);

    /** A slot holds some of the hash above these bits, and the sub-row's number plus one in them. */
    private static final int ROW_MASK = 0xFFFF;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Index(int[] slots, @Nullable Object[] keys) {}

    private static final Index EMPTY = new Index(new int[1], new Object[0]);

    private final long seed;

    /** What {@link #find} looks in. While there are no keys that is not {@link #index}, which would only fill the cache. */
    private volatile Index visible = EMPTY;

    private volatile int generation;
    private Index index = EMPTY;

    SubRowKeys(long seed) {
        this.seed = seed;
    }

    int generation() {
        return generation;
    }

    /** The high half picks the slot, and the top of the low half is kept in it. */
    private long hash(int table, long word) {
        return Long.rotateRight(((word | (long) table << 32) ^ seed) * 0x9E3779B97F4A7C15L, 15);
    }

    int find(int table, long word, Object key) {
        Index known = visible;
        int row = lookalike(known.slots, table, word);
        return row != ABSENT && isSame(key, known.keys[row]) ? row : ABSENT;
    }

    /** The object that it holds for a key, or else the key. */
    Object ownKey(int table, long word, Object key) {
        Index known = visible;
        int row = lookalike(known.slots, table, word);
        Object held = row == ABSENT ? null : known.keys[row];
        return held != null && isSame(key, held) ? held : key;
    }

    private int lookalike(int[] slots, int table, long word) {
        long hash = hash(table, word);
        for (int at = (int) (hash >>> 32); ; at++) {
            int slot = (int) SLOT.getAcquire(slots, at & (slots.length - 1));
            if (slot == 0) {
                return ABSENT;
            }
            if (((slot ^ (int) hash) & ~ROW_MASK) == 0) {
                return (slot & ROW_MASK) - 1;
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean isSame(Object key, @Nullable Object held) {
        try {
            return key == held || (held != null && key.equals(held));
        } catch (Throwable fromEquals) {
            // The table decides: it may never compare these two, and a batch that it passed must not fail.
            return false;
        }
    }

    /** Forgets all keys, and makes room for those of so many sub-rows. */
    void resize(int capacity) {
        Index next = new Index(new int[Integer.highestOneBit(SLOTS_PER_KEY * capacity)], new Object[capacity]);
        index = next;
        hide();
    }

    void add(int table, long word, @Nullable Object key, int row) {
        int[] slots = index.slots;
        int mask = slots.length - 1;
        long hash = hash(table, word);
        int at = (int) (hash >>> 32) & mask;
        for (; slots[at] != 0; at = (at + 1) & mask) {
            if (((slots[at] ^ (int) hash) & ~ROW_MASK) == 0) {
                return;
            }
        }
        index.keys[row] = key;
        SLOT.setRelease(slots, at, ((int) hash & ~ROW_MASK) | (row + 1));
        visible = index;
    }

    void clear() {
        hide();
        Arrays.fill(index.slots, 0);
        Arrays.fill(index.keys, null);
    }

    /** In this order, so that whoever reads the new generation finds no old key. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // There is one writer.
    private void hide() {
        visible = EMPTY;
        generation++;
    }

    long heapBytes() {
        return 4L * (index.slots.length + index.keys.length);
    }
}
