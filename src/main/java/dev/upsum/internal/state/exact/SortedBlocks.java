package dev.upsum.internal.state.exact;

import java.util.Arrays;

/**
 * Searches many sorted blocks for one key. The searches go in step, a group at a time and without branches, so that
 * their cache misses overlap. Immutable.
 */
final class SortedBlocks {
    private static final int GROUP = 64;
    private static final int NEARBY = 16;

    private final long[][] keys;
    private final long[][] fences;
    private final int[] firstFences;
    private final int mostFences;

    /** Takes those of the blocks that are sorted. */
    SortedBlocks(EventBlock[] blocks) {
        long[][] allKeys = new long[blocks.length][];
        long[][] allFences = new long[blocks.length][];
        firstFences = new int[blocks.length];
        int count = 0;
        int most = 0;
        for (EventBlock block : blocks) {
            if (block.isSorted()) {
                allKeys[count] = block.keys();
                allFences[count] = block.fences();
                firstFences[count++] = block.firstFence();
                most = Math.max(most, block.fences().length);
            }
        }
        keys = Arrays.copyOf(allKeys, count);
        fences = Arrays.copyOf(allFences, count);
        mostFences = most;
    }

    int count() {
        return keys.length;
    }

    int mostFences() {
        return mostFences;
    }

    long[] keys(int block) {
        return keys[block];
    }

    long[] fences(int block) {
        return fences[block];
    }

    /** For each block, how many of its keys are less than this one. */
    int[] countBelow(long key) {
        int[] below = new int[keys.length];
        for (int from = 0; from < keys.length; from += GROUP) {
            searchGroup(from, Math.min(keys.length, from + GROUP), below, key);
        }
        return below;
    }

    /** As {@link #countBelow(long)}, and quicker if the counts are little more than those for a lower key. */
    int[] countBelow(long key, int[] belowLowerKey) {
        int[] below = belowLowerKey.clone();
        for (int from = 0; from < keys.length; from += GROUP) {
            int to = Math.min(keys.length, from + GROUP);
            advance(keys, from, to, below, NEARBY / 2, key);
            int furthest = 0;
            for (int i = from; i < to; i++) {
                furthest = Math.max(furthest, below[i] - belowLowerKey[i]);
            }
            if (furthest == NEARBY - 1) {
                searchGroup(from, to, below, key);
            }
        }
        return below;
    }

    private void searchGroup(int from, int to, int[] below, long key) {
        Arrays.fill(below, from, to, 0);
        advance(fences, from, to, below, Integer.highestOneBit(mostFences), key);
        for (int i = from; i < to; i++) {
            below[i] = Math.max(0, firstFences[i] + (below[i] - 1) * EventBlock.FENCE_SPACING + 1);
        }
        advance(keys, from, to, below, EventBlock.FENCE_SPACING / 2, key);
    }

    /** Moves each position past the keys less than this one, of which there are fewer than twice the first step. */
    private static void advance(long[][] arrays, int from, int to, int[] positions, int firstStep, long key) {
        for (int step = firstStep; step > 0; step >>>= 1) {
            for (int i = from; i < to; i++) {
                int at = positions[i];
                int next = Math.min(at + step, arrays[i].length);
                positions[i] = at + ((next - at) & -SortKeys.oneIfLess(arrays[i][next - 1], key));
            }
        }
    }
}
