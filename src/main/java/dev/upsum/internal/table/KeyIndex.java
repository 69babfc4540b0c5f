package dev.upsum.internal.table;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Finds a key's row: an open-addressing array of row numbers, with linear probing. A slot's spare bits hold some of the hash,
 * so a probe seldom reads a row that is not the one. Slots are only ever filled, so {@link #find} needs no lock; one thread
 * at a time inserts.
 *
 * <p>The word of an object key is its hash code. From the third key with one hash code on, they are in a {@link
 * CollisionGroup}, which stands in the index as the key of a row that never has events.
 */
final class KeyIndex {
    static final int ABSENT = -1;

    private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(int[].class);
    private static final int KEYS_BEFORE_A_GROUP = 2;

    /** Up to here a sparse array costs little, and saves probes. */
    private static final int ROOMY_ROWS = 1024;

    private final Rows rows;
    private final long seed;
    private volatile int[] slots;
    private int used;

    KeyIndex(Rows rows, long seed, int expected) {
        this.rows = rows;
        this.seed = seed;
        this.slots = new int[slotsFor(expected)];
    }

    private static int slotsFor(int keys) {
        return Integer.highestOneBit(keys < ROOMY_ROWS ? 3 * keys + 1 : keys + keys / 2) * 2;
    }

    /** The top bits pick the shard, the middle ones the slot, and the low ones are kept in it. */
    static long hash(long word, long seed) {
        long mixed = (word ^ seed) * 0x9E3779B97F4A7C15L;
        return (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
    }

    private static int home(long hash, int mask) {
        return (int) (hash >>> 31) & mask;
    }

    @SuppressWarnings("ReferenceEquality")
    static boolean sameKey(Object key, @Nullable Object held) {
        return key == held || key.equals(held);
    }

    /** The row of a long key. */
    int find(long hash, long word) {
        int[] all = slots;
        int mask = all.length - 1;
        for (int at = home(hash, mask); ; at = (at + 1) & mask) {
            int slot = (int) SLOT.getAcquire(all, at);
            int row = (slot & mask) - 1;
            if (slot == 0 || (((slot ^ (int) hash) & ~mask) == 0 && rows.word(row) == word)) {
                return row;
            }
        }
    }

    /** The row of an object key. It reads no state, so it leaves the cache lines that other threads write alone. */
    int find(long hash, Object key) {
        int[] all = slots;
        int mask = all.length - 1;
        for (int at = home(hash, mask); ; at = (at + 1) & mask) {
            int slot = (int) SLOT.getAcquire(all, at);
            if (slot == 0) {
                return ABSENT;
            }
            if (((slot ^ (int) hash) & ~mask) == 0) {
                int row = (slot & mask) - 1;
                Object held = rows.key(row);
                try {
                    int same =
                            held instanceof CollisionGroup group ? group.rowOf(key) : sameKey(key, held) ? row : ABSENT;
                    if (same != ABSENT) {
                        return same;
                    }
                } catch (Throwable fromEquals) {
                    // A map never compares keys whose hash codes differ, and neither does a batch's rehearsal.
                    if (hash(rows.word(row), seed) == hash) {
                        throw fromEquals;
                    }
                }
            }
        }
    }

    int homeSlot(long hash) {
        int[] all = slots;
        return all[home(hash, all.length - 1)];
    }

    /** The likely row of a hash, found with no lock and without reading a row. */
    int guess(long hash) {
        int[] all = slots;
        int mask = all.length - 1;
        for (int at = home(hash, mask); ; at = (at + 1) & mask) {
            int slot = (int) SLOT.getAcquire(all, at);
            if (slot == 0 || ((slot ^ (int) hash) & ~mask) == 0) {
                return (slot & mask) - 1;
            }
        }
    }

    /**
     * The likely row of each hash, which the caller must confirm. The first loop has no branch that waits for memory, so its
     * cache misses overlap.
     */
    void guess(long[] hashes, int[] found, int from, int to) {
        int[] all = slots;
        int mask = all.length - 1;
        for (int i = from; i < to; i++) {
            found[i] = all[home(hashes[i], mask)];
        }
        for (int i = from; i < to; i++) {
            long hash = hashes[i];
            int slot = found[i];
            for (int at = home(hash, mask); ((slot ^ (int) hash) & ~mask) != 0 && slot != 0; slot = all[at]) {
                at = (at + 1) & mask;
            }
            found[i] = (slot & mask) - 1;
        }
    }

    /** Gives an absent key a row with no events. A failure leaves at most a row that no key leads to. */
    int insert(long hash, long word, @Nullable Object key) {
        // Row numbers must fit in a slot beside the hash, so it is the rows that are counted and not the slots in use.
        if (slots.length < slotsFor(rows.size() + 2)) {
            grow();
        }
        CollisionGroup group = key == null ? null : groupFor(hash, word);
        int row = rows.append(word, key);
        if (group != null && key != null) {
            group.add(key, row);
        } else {
            link(slots, hash, row);
            used++;
        }
        return row;
    }

    /** The group that a new key with this word joins, or null if it needs none. */
    private @Nullable CollisionGroup groupFor(long hash, long word) {
        int[] all = slots;
        int mask = all.length - 1;
        int sharing = 0;
        for (int at = home(hash, mask); all[at] != 0; at = (at + 1) & mask) {
            int row = (all[at] & mask) - 1;
            if (((all[at] ^ (int) hash) & ~mask) == 0 && rows.word(row) == word) {
                if (rows.key(row) instanceof CollisionGroup group) {
                    return group;
                }
                sharing++;
            }
        }
        if (sharing < KEYS_BEFORE_A_GROUP) {
            return null;
        }
        CollisionGroup group = new CollisionGroup();
        link(all, hash, rows.append(word, group));
        used++;
        return group;
    }

    private void grow() {
        int[] old = slots;
        int[] grown = new int[slotsFor(rows.size() + 2)];
        if (used == rows.size()) {
            // In the rows' order, which reads them as a stream.
            for (int row = 0; row < used; row++) {
                link(grown, hash(rows.word(row), seed), row);
            }
        } else {
            for (int slot : old) {
                int row = (slot & (old.length - 1)) - 1;
                if (slot != 0) {
                    link(grown, hash(rows.word(row), seed), row);
                }
            }
        }
        slots = grown;
    }

    private static void link(int[] all, long hash, int row) {
        int mask = all.length - 1;
        int at = home(hash, mask);
        while (all[at] != 0) {
            at = (at + 1) & mask;
        }
        SLOT.setRelease(all, at, ((int) hash & ~mask) | (row + 1));
    }

    long heapBytes() {
        return 48 + 4L * slots.length;
    }
}
