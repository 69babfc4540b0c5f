package dev.upsum.internal.state.hll;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A small set of hashes in a bare array: their number, then the hashes in signed order, then spare room. */
final class ExplicitHashes {
    private static final int WORDS_PER_LINE = 8;
    private static final int MOST_TOUCHED = 160;

    /** Most sets stay smaller than this, and grow in small steps. The rest double. */
    private static final int FEW = 16;

    private ExplicitHashes() {}

    static long[] of(long hash) {
        return new long[] {1, hash, 0, 0};
    }

    static int size(long[] set) {
        return (int) set[0];
    }

    static long[] copy(long[] set) {
        return Arrays.copyOf(set, size(set) + 1);
    }

    /** The set with the hash in it, or null if that would hold more than {@code limit} hashes. */
    static long @Nullable [] add(long[] set, long hash, int limit) {
        int size = size(set);
        int floor = floor(set, size, hash);
        if (set[floor] == hash) {
            return set;
        }
        if (size == limit) {
            return null;
        }
        int at = set[floor] < hash ? floor + 1 : floor;
        long[] target = withRoom(set, 1, limit);
        System.arraycopy(set, at, target, at + 1, size + 1 - at);
        target[at] = hash;
        target[0]++;
        return target;
    }

    /** Whether {@link #add} would return this very set. */
    static boolean takesInPlace(long[] set, long hash, int limit) {
        int size = size(set);
        return (size < limit && size + 1 < set.length) || set[floor(set, size, hash)] == hash;
    }

    /** Reads each cache line of a small set, or of the start of a large one. */
    static long touch(long[] set) {
        int size = Math.min(size(set), MOST_TOUCHED);
        long loaded = set[size];
        for (int i = WORDS_PER_LINE; i < size; i += WORDS_PER_LINE) {
            loaded += set[i];
        }
        return loaded;
    }

    /** Where the last hash that is not above {@code hash} stands, or 1 if all are. */
    private static int floor(long[] set, int size, long hash) {
        // No early exit: hashes are random, so a conditional move beats a branch.
        int low = 1;
        for (int span = size; span > 1; span -= span >>> 1) {
            int middle = low + (span >>> 1);
            low = set[middle] <= hash ? middle : low;
        }
        return low;
    }

    /**
     * The set with the other's hashes in it, or null, with nothing changed, if that would be more than {@code limit}. It
     * searches and moves in bulk, so that a small set does not pay for a walk over a large one.
     */
    static long @Nullable [] addAll(long[] set, long[] other, int limit) {
        int size = size(set);
        int missing = 0;
        for (int i = size(other); i > 0; i--) {
            missing += set[floor(set, size, other[i])] == other[i] ? 0 : 1;
        }
        if (size + missing > limit) {
            return null;
        }
        long[] target = withRoom(set, missing, limit);
        target[0] = (long) size + missing;
        // From the top down, so that each hash moves once.
        for (int i = size(other), unmoved = size; missing > 0; i--) {
            long hash = other[i];
            int floor = floor(target, unmoved, hash);
            if (unmoved == 0 || target[floor] != hash) {
                int at = unmoved > 0 && target[floor] < hash ? floor + 1 : floor;
                System.arraycopy(target, at, target, at + missing, unmoved + 1 - at);
                target[at + --missing] = hash;
                unmoved = at - 1;
            }
        }
        return target;
    }

    private static long[] withRoom(long[] set, int more, int limit) {
        int size = size(set);
        return size + more < set.length
                ? set
                : Arrays.copyOf(set, 1 + Math.min(limit, size + Math.max(more, size < FEW ? 4 + size / 4 : size)));
    }
}
