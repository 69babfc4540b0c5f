package dev.upsum.internal.state;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/** The keys within two bounds, as a slice of each sorted block and some loose ones, narrowed down to one rank. */
final class Candidates {
    private static final int PIVOT_SAMPLE = 256;
    // Copying the slices out costs less than another search of each once they are this short.
    private static final int GATHER_PER_BLOCK = 8;
    private static final int GATHER_AT_LEAST = 4096;

    private final EventBlock[] blocks;
    private int[] from;
    private int[] to;
    private final long[] loose;
    private int looseCount;
    private long below;
    private long count;

    /**
     * The keys in {@code [low, high)}.
     *
     * @param loose those that are in no sorted block; the array is taken over
     * @param looseBelow how many keys that are in no sorted block lie below {@code low}
     */
    Candidates(EventBlock[] blocks, long low, long high, long[] loose, long looseBelow) {
        this.blocks = blocks;
        this.loose = loose;
        looseCount = loose.length;
        from = new int[blocks.length];
        to = new int[blocks.length];
        for (int i = 0; i < blocks.length; i++) {
            from[i] = blocks[i].shortlyBefore(low);
        }
        // One step in every block at a time, so that their cache misses overlap.
        for (int step = EventBlock.FENCE_SPACING; step > 0; step >>>= 1) {
            for (int i = 0; i < blocks.length; i++) {
                from[i] = advance(blocks[i].keys(), from[i], step, low);
            }
        }
        for (int i = 0; i < blocks.length; i++) {
            to[i] = gallop(blocks[i].keys(), from[i], high);
        }
        below = looseBelow + sum(from);
        count = looseCount + sum(to) - sum(from);
    }

    private static int advance(long[] keys, int at, int step, long key) {
        int next = Math.min(at + step, keys.length);
        return keys[next - 1] < key ? next : at;
    }

    /** The first index whose key is at least {@code key}, which is expected soon after {@code start}. */
    private static int gallop(long[] keys, int start, long key) {
        int reach = GATHER_PER_BLOCK;
        while (start + reach < keys.length && keys[start + reach] < key) {
            reach *= 4;
        }
        return SortKeys.firstAtLeast(keys, start, Math.min(start + reach, keys.length), key);
    }

    private static long sum(int[] positions) {
        long sum = 0;
        for (int position : positions) {
            sum += position;
        }
        return sum;
    }

    boolean include(long index) {
        return index >= below && index < below + count;
    }

    /** The key at an included index of the whole population. Uses the candidates up. */
    long keyAt(long index) {
        while (count > GATHER_AT_LEAST + (long) GATHER_PER_BLOCK * blocks.length) {
            long pivot = pivotFor(index);
            if (splitAt(pivot, index)) {
                return pivot;
            }
        }
        long[] gathered = Arrays.copyOf(loose, (int) count);
        int filled = looseCount;
        for (int i = 0; i < blocks.length; i++) {
            System.arraycopy(blocks[i].keys(), from[i], gathered, filled, to[i] - from[i]);
            filled += to[i] - from[i];
        }
        return SortKeys.select(gathered, (int) (index - below));
    }

    /** A candidate near the wanted one but toward the middle, so that the larger side is the one dropped. */
    private long pivotFor(long index) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long[] sample = new long[PIVOT_SAMPLE];
        long step = count / PIVOT_SAMPLE;
        int taken = 0;
        long seen = looseCount;
        while (taken < PIVOT_SAMPLE && taken * step < seen) {
            sample[taken++] = loose[random.nextInt(looseCount)];
        }
        for (int i = 0; i < blocks.length; i++) {
            seen += to[i] - from[i];
            while (taken < PIVOT_SAMPLE && taken * step < seen) {
                sample[taken++] = blocks[i].keys()[random.nextInt(from[i], to[i])];
            }
        }
        int place = (int) ((index - below) * PIVOT_SAMPLE / count);
        return SortKeys.select(sample, place + Integer.signum(PIVOT_SAMPLE / 2 - place) * PIVOT_SAMPLE / 32);
    }

    /** Keeps the side of the pivot that holds the index, or returns true if the pivot itself is at that index. */
    private boolean splitAt(long pivot, long index) {
        int[] firstEqual = new int[blocks.length];
        int[] firstGreater = new int[blocks.length];
        for (int i = 0; i < blocks.length; i++) {
            firstEqual[i] = SortKeys.firstAtLeast(blocks[i].keys(), from[i], to[i], pivot);
            firstGreater[i] = gallop(blocks[i].keys(), firstEqual[i], pivot + 1);
        }
        long less = sum(firstEqual) - sum(from);
        long greater = sum(to) - sum(firstGreater);
        for (int i = 0; i < looseCount; i++) {
            less += loose[i] < pivot ? 1 : 0;
            greater += loose[i] > pivot ? 1 : 0;
        }
        if (index < below + less) {
            to = firstEqual;
            count = less;
            keepLoose(Long.MIN_VALUE, pivot);
            return false;
        }
        if (index >= below + count - greater) {
            from = firstGreater;
            below += count - greater;
            count = greater;
            keepLoose(pivot, Long.MAX_VALUE);
            return false;
        }
        return true;
    }

    private void keepLoose(long above, long under) {
        int kept = 0;
        for (int i = 0; i < looseCount; i++) {
            long key = loose[i];
            loose[kept] = key;
            kept += (key > above ? 1 : 0) & (key < under ? 1 : 0);
        }
        looseCount = kept;
    }
}
