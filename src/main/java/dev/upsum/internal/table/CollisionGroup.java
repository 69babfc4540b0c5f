package dev.upsum.internal.table;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The rows of keys that share one hash code. One thread at a time adds, and {@link #rowOf} needs no lock. */
final class CollisionGroup {
    /** Up to here a scan beats a tree, whose nodes miss the cache one after another. */
    private static final int SCAN_LIMIT = 64;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Few(Object[] keys, int[] rows) {}

    private volatile Few few = new Few(new Object[0], new int[0]);

    /** All members, once they are past the scan limit. It sorts comparable keys into a tree. */
    private volatile @Nullable Map<Object, Integer> many;

    int rowOf(Object key) {
        Map<Object, Integer> mapped = many;
        if (mapped != null) {
            return mapped.getOrDefault(key, KeyIndex.ABSENT);
        }
        Few scanned = few;
        for (int i = 0; i < scanned.keys.length; i++) {
            if (KeyIndex.sameKey(key, scanned.keys[i])) {
                return scanned.rows[i];
            }
        }
        return KeyIndex.ABSENT;
    }

    /** The key must not be a member. */
    void add(Object key, int row) {
        Map<Object, Integer> mapped = many;
        Few known = few;
        int size = known.keys.length;
        if (mapped == null && size < SCAN_LIMIT) {
            Few more = new Few(Arrays.copyOf(known.keys, size + 1), Arrays.copyOf(known.rows, size + 1));
            more.keys[size] = key;
            more.rows[size] = row;
            few = more;
            return;
        }
        if (mapped == null) {
            mapped = new ConcurrentHashMap<>();
            for (int i = 0; i < size; i++) {
                mapped.put(known.keys[i], known.rows[i]);
            }
            many = mapped;
        }
        mapped.put(key, row);
    }
}
