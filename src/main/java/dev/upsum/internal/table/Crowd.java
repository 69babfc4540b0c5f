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

    /** Member n is at n - 1. Numbers past the scan limit are in the map, which sorts comparable keys into a tree. */
    private volatile @Nullable Object[] first = {};

    private volatile @Nullable Map<Object, Long> later;
    private long lastNumber;
    private int members;

    long numberOf(Object key) {
        @Nullable Object[] scanned = first;
        for (int i = 0; i < scanned.length; i++) {
            Object member = scanned[i];
            if (member != null && Segment.sameKey(key, member)) {
                return i + 1L;
            }
        }
        Map<Object, Long> mapped = later;
        Long number = mapped == null ? null : mapped.get(key);
        return number == null ? NOT_A_MEMBER : number;
    }

    /** The key's number, which is new unless it is still a member. */
    long add(Object key) {
        long known = numberOf(key);
        if (known != NOT_A_MEMBER) {
            return known;
        }
        long number = lastNumber + 1;
        if (number >>> 32 != 0) {
            throw new IllegalStateException("2^32 keys with the hash code " + key.hashCode()
                    + " have come and gone; drain the aggregator, or give the keys a better hashCode");
        }
        if (number <= SCAN_LIMIT) {
            // A fresh array each time, so that no reader sees a key before its fields.
            @Nullable Object[] grown = Arrays.copyOf(first, (int) number);
            grown[(int) number - 1] = key;
            first = grown;
        } else {
            Map<Object, Long> mapped = later == null ? new ConcurrentHashMap<>() : later;
            mapped.put(key, number);
            later = mapped;
        }
        lastNumber = number;
        members++;
        return number;
    }

    void remove(Object key, long number) {
        if (number <= SCAN_LIMIT && first[(int) number - 1] != null) {
            first[(int) number - 1] = null;
            members--;
        } else if (later != null && later.remove(key, number)) {
            members--;
        }
    }

    boolean isEmpty() {
        return members == 0;
    }
}
