package dev.upsum.internal.state.bins;

import java.util.Arrays;

/** The bins that hold events, ascending, with their counts: the one form that does not depend on a sketch's history. */
final class SortedBins {
    private final int[] bins;
    private final long[] counts;
    private int size;

    SortedBins(int capacity) {
        bins = new int[capacity];
        counts = new long[capacity];
    }

    /** The bin must not be below the last one appended. */
    void append(int bin, long count) {
        if (size == 0 || bins[size - 1] != bin) {
            bins[size++] = bin;
        }
        counts[size - 1] += count;
    }

    int size() {
        return size;
    }

    int bin(int position) {
        return bins[position];
    }

    long count(int position) {
        return counts[position];
    }

    /** The bins of the events at these ranks, counted from 1. */
    int[] binsAt(long[] ranks) {
        long[] lastRanks = new long[size];
        long total = 0;
        for (int i = 0; i < size; i++) {
            total += counts[i];
            lastRanks[i] = total;
        }
        int[] found = new int[ranks.length];
        for (int i = 0; i < ranks.length; i++) {
            int position = Arrays.binarySearch(lastRanks, ranks[i]);
            found[i] = bins[position >= 0 ? position : -1 - position];
        }
        return found;
    }

    boolean sameAs(SortedBins other) {
        return Arrays.equals(bins, 0, size, other.bins, 0, other.size)
                && Arrays.equals(counts, 0, size, other.counts, 0, other.size);
    }
}
