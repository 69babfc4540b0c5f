package dev.upsum.internal.state;

import java.util.Arrays;

/**
 * Searches many sorted blocks for one key. The searches go in step, a group at a time and without branches, so that
 * their cache misses overlap. Immutable.
 */
final class SortedBlocks {
    private static final int GROUP = 64;

    private final long[][] keys;
    private final long[][] fences;
    private final int[] firstFences;
    private final int mostFences;

    /** Takes those of the blocks that are sorted. */
    SortedBlocks(EventBlock[] blocks) {
        EventBlock[] sorted = Arrays.stream(blocks).filter(EventBlock::isSorted).toArray(EventBlock[]::new);
        keys = Arrays.stream(sorted).map(EventBlock::keys).toArray(long[][]::new);
        fences = Arrays.stream(sorted).map(EventBlock::fences).toArray(long[][]::new);
        firstFences = Arrays.stream(sorted).mapToInt(EventBlock::firstFence).toArray();
        mostFences = Arrays.stream(fences).mapToInt(some -> some.length).max().orElse(0);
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
            int to = Math.min(keys.length, from + GROUP);
            advance(fences, from, to, below, Integer.highestOneBit(mostFences), key);
            for (int i = from; i < to; i++) {
                below[i] = Math.max(0, firstFences[i] + (below[i] - 1) * EventBlock.FENCE_SPACING + 1);
            }
            advance(keys, from, to, below, EventBlock.FENCE_SPACING / 2, key);
        }
        return below;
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
