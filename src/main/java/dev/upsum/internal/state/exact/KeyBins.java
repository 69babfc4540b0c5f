package dev.upsum.internal.state.exact;

import java.util.Arrays;

/**
 * Ordered bins that share a population of {@link SortKeys} about evenly, found without a search. The span of a sample
 * is cut into equal cells, and each cell into a number of bins that follows its part of the sample. Keys beyond the
 * sample fall into the first bin and the last.
 */
final class KeyBins {
    private static final int BINS_PER_SAMPLED_KEY = 2;
    private static final int SHIFT_BITS = 6;

    private final long min;
    private final long max;
    private final int cellShift;
    /**
     * By cell, how to get from a key's offset to its bin: the low bits say how far to shift, and the others what to add
     * then, modulo 2^16.
     */
    private final int[] cells;

    private final long[] lowestKeys;

    KeyBins(long[] sample) {
        // One key of room at each end, so that the sample's extremes (often heavy ties) are inside.
        min = Arrays.stream(sample).min().orElseThrow() - 1;
        max = Arrays.stream(sample).max().orElseThrow() + 1;
        cellShift = SortKeys.shiftToFit(max - min, Integer.SIZE - Integer.numberOfLeadingZeros(sample.length));
        int[] sampled = new int[(int) ((max - min) >>> cellShift) + 1];
        for (long key : sample) {
            sampled[(int) ((key - min) >>> cellShift)]++;
        }
        cells = new int[sampled.length];
        long[] lowest = new long[sampled.length + BINS_PER_SAMPLED_KEY * sample.length];
        int bins = 0;
        for (int cell = 0; cell < sampled.length; cell++) {
            int wanted = Math.max(1, BINS_PER_SAMPLED_KEY * sampled[cell]);
            int bits = Math.min(cellShift, Integer.numberOfTrailingZeros(Integer.highestOneBit(wanted)));
            int shift = cellShift - bits;
            long first = (long) cell << bits;
            long last = Math.min(first + (1 << bits) - 1, ((max - min) >>> shift));
            cells[cell] = (char) (bins - first) << SHIFT_BITS | shift;
            for (long step = first; step <= last; step++) {
                lowest[bins++] = min + (step << shift);
            }
        }
        lowest[0] = Long.MIN_VALUE;
        lowestKeys = Arrays.copyOf(lowest, bins);
    }

    int count() {
        return lowestKeys.length;
    }

    /** Writes the bins of the first {@code size} keys into an array, from index {@code at}. */
    void classify(long[] keys, int size, char[] bins, int at) {
        long span = max - min;
        for (int i = 0; i < size; i++) {
            long offset = keys[i] - min;
            // An unsigned comparison: one test for both ends.
            if (offset + Long.MIN_VALUE > span + Long.MIN_VALUE) {
                offset = keys[i] < min ? 0 : span;
            }
            int cell = cells[(int) (offset >>> cellShift)];
            bins[at + i] = (char) ((cell >>> SHIFT_BITS) + (offset >>> cell));
        }
    }

    /** The lowest key that falls in this bin; for {@link #count()}, a key above that of every finite value. */
    long lowestKey(int bin) {
        return bin == lowestKeys.length ? Long.MAX_VALUE : lowestKeys[bin];
    }
}
