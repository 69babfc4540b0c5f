package dev.upsum.internal.state.exact;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/** The keys within two bounds, as a slice of each sorted block and some loose ones, narrowed down to one rank. */
final class Candidates {
    private static final int PIVOT_SAMPLE = 256;
    // Copying the slices out costs less than another search of each once they are this short.
    private static final int GATHER_PER_BLOCK = 12;
    private static final int GATHER_AT_LEAST = 2048;

    private final SortedBlocks blocks;
    private int[] from;
    private int[] to;
    private LooseKeys loose;

    /** The keys in {@code [low, high)}. {@code loose} may also hold keys outside those bounds. */
    Candidates(SortedBlocks blocks, LooseKeys loose, long low, long high) {
        this.blocks = blocks;
        this.loose = loose.within(low, high);
        from = blocks.countBelow(low);
        to = blocks.countBelow(high, from);
    }

    private static long sum(int[] positions) {
        long sum = 0;
        for (int position : positions) {
            sum += position;
        }
        return sum;
    }

    private long below() {
        return sum(from) + loose.below();
    }

    private long count() {
        return sum(to) - sum(from) + loose.count();
    }

    boolean include(long index) {
        return index >= below() && index < below() + count();
    }

    /** The key at an included index of the whole population. */
    long keyAt(long index) {
        while (count() > GATHER_AT_LEAST + (long) GATHER_PER_BLOCK * blocks.count()) {
            long pivot = pivotFor(index);
            int[] less = blocks.countBelow(pivot);
            if (index < sum(less) + loose.countBelow(pivot)) {
                to = less;
                loose = loose.within(Long.MIN_VALUE, pivot);
                continue;
            }
            int[] notGreater = blocks.countBelow(pivot + 1, less);
            if (index < sum(notGreater) + loose.countBelow(pivot + 1)) {
                return pivot;
            }
            from = notGreater;
            loose = loose.within(pivot + 1, Long.MAX_VALUE);
        }
        return SortKeys.select(gather(), (int) (index - below()));
    }

    private long[] gather() {
        long[] gathered = Arrays.copyOfRange(loose.keys(), loose.from(), loose.from() + (int) count());
        int filled = loose.count();
        for (int i = 0; i < from.length; i++) {
            System.arraycopy(blocks.keys(i), from[i], gathered, filled, to[i] - from[i]);
            filled += to[i] - from[i];
        }
        return gathered;
    }

    /** A candidate near the wanted one but toward the middle, so that the larger side is the one dropped. */
    private long pivotFor(long index) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long[] sample = new long[PIVOT_SAMPLE];
        long step = count() / PIVOT_SAMPLE;
        int taken = 0;
        long seen = loose.count();
        while (taken < PIVOT_SAMPLE && taken * step < seen) {
            sample[taken++] = loose.keys()[random.nextInt(loose.from(), loose.to())];
        }
        for (int i = 0; i < from.length; i++) {
            seen += to[i] - from[i];
            while (taken < PIVOT_SAMPLE && taken * step < seen) {
                sample[taken++] = blocks.keys(i)[random.nextInt(from[i], to[i])];
            }
        }
        int place = (int) ((index - below()) * PIVOT_SAMPLE / count());
        return SortKeys.select(sample, place + Integer.signum(PIVOT_SAMPLE / 2 - place) * PIVOT_SAMPLE / 32);
    }
}
