package dev.upsum.internal.state.hll;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A small set of hashes in a bare array: their number, then the hashes in signed order, then spare room. */
final class ExplicitHashes {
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
        long[] target = size + 1 < set.length ? set : Arrays.copyOf(set, 1 + Math.min(limit, size + 4 + size / 4));
        System.arraycopy(set, at, target, at + 1, size + 1 - at);
        target[at] = hash;
        target[0]++;
        return target;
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

    /** May return {@code left}, but changes neither. */
    static long[] union(long[] left, long[] right) {
        int leftSize = size(left);
        int rightSize = size(right);
        long[] union = new long[1 + leftSize + rightSize];
        int size = 0;
        for (int l = 1, r = 1; l <= leftSize || r <= rightSize; ) {
            long next = r > rightSize || (l <= leftSize && left[l] < right[r]) ? left[l++] : right[r++];
            if (size == 0 || union[size] != next) {
                union[++size] = next;
            }
        }
        if (size == leftSize) {
            return left;
        }
        union[0] = size;
        return size == leftSize + rightSize ? union : copy(union);
    }
}
