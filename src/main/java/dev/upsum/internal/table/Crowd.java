package dev.upsum.internal.table;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the keys that share one hash code, so that each gets a word of its own and they scatter like other keys.
 *
 * <p>Changed only under the segment's lock. {@link #numberOf} takes no lock and may miss a member, which sends a caller
 * to look again under the lock; it never gives another key's number, as numbers are not reused.
 */
final class Crowd {
    static final int NOT_A_MEMBER = 0;

    /** Up to here a scan beats a tree, whose nodes miss the cache one after another. */
    private static final int SCAN_LIMIT = 64;

    /** Member n is at n - 1, until there is a map. */
    private volatile @Nullable Object[] few = {};
    /** All members, once they are past the scan limit. It sorts comparable keys into a tree. */
    private volatile @Nullable Map<Object, Long> many;

    private long lastNumber;

    long numberOf(Object key) {
        Map<Object, Long> mapped = many;
        if (mapped != null) {
            Long number = mapped.get(key);
            return number == null ? NOT_A_MEMBER : number;
        }
        @Nullable Object[] scanned = few;
        for (int i = 0; i < scanned.length; i++) {
            Object member = scanned[i];
            if (member != null && Segment.sameKey(key, member)) {
                return i + 1L;
            }
        }
        return NOT_A_MEMBER;
    }

    /** The key's number, which is new unless it is still a member. */
    long add(Object key) {
        long number = lastNumber + 1;
        if (number >>> 32 != 0) {
            throw new IllegalStateException("2^32 keys with the hash code " + key.hashCode()
                    + " have come and gone; drain the aggregator, or give the keys a better hashCode");
        }
        if (number > SCAN_LIMIT) {
            Long known = map().putIfAbsent(key, number);
            return known == null ? ++lastNumber : known;
        }
        long known = numberOf(key);
        if (known != NOT_A_MEMBER) {
            return known;
        }
        // A fresh array each time, so that no reader sees a key before its fields.
        @Nullable Object[] grown = Arrays.copyOf(few, (int) number);
        grown[(int) number - 1] = key;
        few = grown;
        return ++lastNumber;
    }

    private Map<Object, Long> map() {
        Map<Object, Long> mapped = many;
        if (mapped == null) {
            mapped = new ConcurrentHashMap<>();
            for (int i = 0; i < few.length; i++) {
                Object member = few[i];
                if (member != null) {
                    mapped.put(member, i + 1L);
                }
            }
            many = mapped;
            few = new Object[0];
        }
        return mapped;
    }

    void remove(Object key, long number) {
        Map<Object, Long> mapped = many;
        if (mapped == null) {
            few[(int) number - 1] = null;
        } else {
            mapped.remove(key, number);
        }
    }

    boolean isEmpty() {
        Map<Object, Long> mapped = many;
        if (mapped != null) {
            return mapped.isEmpty();
        }
        for (Object member : few) {
            if (member != null) {
                return false;
            }
        }
        return true;
    }
}
