package dev.upsum.internal.state;

import java.util.Arrays;

/**
 * Ordered bins that share a population of {@link SortKeys} about evenly, found without a search. The span of a sample
 * is cut into equal cells, and each cell into a number of bins that follows its part of the sample. Keys beyond the
 * sample fall into the first bin and the last.
 */
final class KeyBins {
    private static final int BINS_PER_SAMPLED_KEY = 2;

    private final long min;
    private final long max;
    private final int cellShift;
    /** By cell: how far to shift an offset from {@code min}, and what to add then, to get its bin. */
    private final byte[] shifts;

    private final long[] bases;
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
        shifts = new byte[sampled.length];
        bases = new long[sampled.length];
        long[] lowest = new long[sampled.length + BINS_PER_SAMPLED_KEY * sample.length];
        int bins = 0;
        for (int cell = 0; cell < sampled.length; cell++) {
            int wanted = Math.max(1, BINS_PER_SAMPLED_KEY * sampled[cell]);
            int bits = Math.min(cellShift, Integer.numberOfTrailingZeros(Integer.highestOneBit(wanted)));
            int shift = cellShift - bits;
            long first = (long) cell << bits;
            long last = Math.min(first + (1 << bits) - 1, ((max - min) >>> shift));
            shifts[cell] = (byte) shift;
            bases[cell] = bins - first;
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

    int binOf(long key) {
        long offset = Math.max(min, Math.min(max, key)) - min;
        int cell = (int) (offset >>> cellShift);
        return (int) (bases[cell] + (offset >>> shifts[cell]));
    }

    /** The lowest key that falls in this bin; for {@link #count()}, a key above that of every finite value. */
    long lowestKey(int bin) {
        return bin == lowestKeys.length ? Long.MAX_VALUE : lowestKeys[bin];
    }
}
