package dev.upsum.internal.journal;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The numbers that a stream has given to its keys, so that it spells each out only once. A key's number is its place in an
 * open-addressing table, which forgets keys when it grows or is crowded. For one thread.
 */
final class KeySlots {
    static final int NONE = -1;

    private static final int FIRST_SLOTS = 64;
    private static final int PROBES = 8;

    private final int most;
    private @Nullable Object[] keys;
    private int[] hashes;
    private int size;
    private int evictions;

    /** The limit is a power of two. */
    KeySlots(int most) {
        this.most = most;
        this.keys = new Object[Math.min(most, FIRST_SLOTS)];
        this.hashes = new int[keys.length];
    }

    private static int home(long word) {
        return (int) ((word * 0x9E3779B97F4A7C15L) >>> 40);
    }

    /** The word is the key's hash code. It is quickest with the object that it was given last time, which it need not visit. */
    @SuppressWarnings("ReferenceEquality")
    int find(long word, Object key) {
        @Nullable Object[] held = keys;
        for (int probe = 0, home = home(word); probe < PROBES; probe++) {
            int slot = (home + probe) & (held.length - 1);
            if (held[slot] == key) {
                return slot;
            } else if (held[slot] == null) {
                return NONE;
            } else if (hashes[slot] == (int) word && key.equals(held[slot])) {
                return slot;
            }
        }
        return NONE;
    }

    /** Numbers a key that was not found, perhaps in place of another. */
    int add(long word, Object key) {
        if (size >= keys.length / 2 && keys.length < most) {
            int[] moreHashes = new int[Math.min(most, 2 * keys.length)];
            keys = new Object[moreHashes.length];
            hashes = moreHashes;
            size = 0;
        }
        int probe = 0;
        while (probe < PROBES && keys[(home(word) + probe) & (keys.length - 1)] != null) {
            probe++;
        }
        size += probe < PROBES ? 1 : 0;
        int slot = (home(word) + (probe < PROBES ? probe : evictions++ & (PROBES - 1))) & (keys.length - 1);
        keys[slot] = key;
        hashes[slot] = (int) word;
        return slot;
    }

    void clear() {
        Arrays.fill(keys, null);
        size = 0;
    }
}
