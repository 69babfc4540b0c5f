package dev.upsum.internal.state;

import java.util.concurrent.ThreadLocalRandom;

/** Doubles as longs that sort the same way (-0.0 before 0.0), and the searching and sorting of such keys. */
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

    /** The first index in a sorted range whose key is at least {@code key}, or {@code to}. */
    static int firstAtLeast(long[] sorted, int from, int to, long key) {
        int low = from;
        int length = to - from;
        while (length > 1) {
            int half = length >>> 1;
            low += sorted[low + half - 1] < key ? half : 0;
            length -= half;
        }
        return length == 1 && sorted[low] < key ? low + 1 : low;
    }

    /** The key that sorting would put at {@code index}. Reorders the array. */
    static long select(long[] keys, int index) {
        int low = 0;
        int high = keys.length - 1;
        while (low < high) {
            long pivot = keys[ThreadLocalRandom.current().nextInt(low, high + 1)];
            int left = low;
            int right = high;
            while (left <= right) {
                while (keys[left] < pivot) {
                    left++;
                }
                while (keys[right] > pivot) {
                    right--;
                }
                if (left <= right) {
                    long swapped = keys[left];
                    keys[left++] = keys[right];
                    keys[right--] = swapped;
                }
            }
            if (index <= right) {
                high = right;
            } else if (index >= left) {
                low = left;
            } else {
                break;
            }
        }
        return keys[index];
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
