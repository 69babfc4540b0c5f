package dev.upsum.internal.state.exact;

import java.util.concurrent.ThreadLocalRandom;

/** Doubles as longs that sort the same way (-0.0 before 0.0), and the selecting and sorting of such keys. */
final class SortKeys {
    private static final int INSERTION_SORT_LIMIT = 24;

    private SortKeys() {}

    static long of(double value) {
        return flipNegative(Double.doubleToRawLongBits(value));
    }

    static double valueOf(long key) {
        return Double.longBitsToDouble(flipNegative(key));
    }

    private static long flipNegative(long bits) {
        return bits ^ ((bits >> 63) >>> 1);
    }

    /** The least shift that brings an unsigned span below {@code 2^bits}. */
    static int shiftToFit(long span, int bits) {
        return Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(span) - bits);
    }

    /** A comparison with no branch to mispredict. */
    static int oneIfLess(long left, long right) {
        long difference = left - right;
        return (int) ((difference ^ ((left ^ right) & (difference ^ left))) >>> 63);
    }

    /** The key that sorting would put at {@code index}. Reorders the array. */
    static long select(long[] keys, int index) {
        int from = 0;
        int to = keys.length;
        while (true) {
            long pivot = keys[ThreadLocalRandom.current().nextInt(from, to)];
            int firstEqual = partition(keys, from, to, pivot);
            if (index < firstEqual) {
                to = firstEqual;
            } else if (firstEqual > from) {
                from = firstEqual;
            } else {
                // The pivot is the least key: drop it and its ties, or there would be no progress.
                from = partition(keys, from, to, pivot + 1);
                if (index < from) {
                    return pivot;
                }
            }
        }
    }

    /** Moves the keys less than the pivot to the front, and returns where they end. */
    private static int partition(long[] keys, int from, int to, long pivot) {
        int end = from;
        for (int i = from; i < to; i++) {
            long key = keys[i];
            keys[i] = keys[end];
            keys[end] = key;
            end += oneIfLess(key, pivot);
        }
        return end;
    }

    /** The indexes of the first {@code size} keys (at most 65,535), in the order of those keys. */
    static char[] order(long[] keys, int size) {
        char[] order = new char[size];
        for (int i = 0; i < size; i++) {
            order[i] = (char) i;
        }
        distribute(keys, order, 0, size, new char[size]);
        for (int i = 1; i < size; i++) {
            char moving = order[i];
            long key = keys[moving];
            int at = i;
            for (; at > 0 && keys[order[at - 1]] > key; at--) {
                order[at] = order[at - 1];
            }
            order[at] = moving;
        }
        return order;
    }

    /** A radix sort over the keys' actual span, which stops at groups small enough for an insertion sort. */
    private static void distribute(long[] keys, char[] order, int from, int to, char[] scratch) {
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        for (int i = from; i < to; i++) {
            min = Math.min(min, keys[order[i]]);
            max = Math.max(max, keys[order[i]]);
        }
        if (min == max) {
            return;
        }
        int shift = shiftToFit(max - min, Integer.SIZE + 1 - Integer.numberOfLeadingZeros(to - from));
        char[] next = new char[(int) ((max - min) >>> shift) + 1];
        for (int i = from; i < to; i++) {
            next[(int) ((keys[order[i]] - min) >>> shift)]++;
        }
        int largest = 0;
        for (int group = 0, start = from; group < next.length; group++) {
            int size = next[group];
            next[group] = (char) start;
            start += size;
            largest = Math.max(largest, size);
        }
        for (int i = from; i < to; i++) {
            scratch[next[(int) ((keys[order[i]] - min) >>> shift)]++] = order[i];
        }
        System.arraycopy(scratch, from, order, from, to - from);
        if (largest > INSERTION_SORT_LIMIT) {
            int start = from;
            for (int end : next) {
                if (end - start > INSERTION_SORT_LIMIT) {
                    distribute(keys, order, start, end, scratch);
                }
                start = end;
            }
        }
    }
}
