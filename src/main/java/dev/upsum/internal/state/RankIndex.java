package dev.upsum.internal.state;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Finds the key at any rank among many blocks. Immutable.
 *
 * <p>Building it is the work that all ranks share: a histogram of the sorted blocks' fences, and the few unsorted keys
 * grouped by the same bins. That tells nearly where a rank lies. A lookup counts exactly what is below and within the
 * bins around that place, and selects among the latter, so chance affects only its time and never its answer.
 */
final class RankIndex {
    private static final int LARGEST_SAMPLE = 2047;
    private static final int EVENTS_PER_SAMPLED_KEY = 64;

    private final EventBlock[] sorted;
    private final KeyBins bins;
    /** The keys of the unsorted blocks, by bin. */
    private final long[] loose;

    private final int[] looseBelow;
    private final long[] estimatedBelow;

    RankIndex(EventBlock[] blocks, long count) {
        sorted = Arrays.stream(blocks).filter(EventBlock::isSorted).toArray(EventBlock[]::new);
        EventBlock[] unsorted =
                Arrays.stream(blocks).filter(block -> !block.isSorted()).toArray(EventBlock[]::new);
        bins = new KeyBins(sample(blocks, count));

        int[] looseCounts = new int[bins.count()];
        for (EventBlock block : unsorted) {
            tally(block.keys(), block.size(), looseCounts);
        }
        int[] fenceCounts = new int[bins.count()];
        for (EventBlock block : sorted) {
            tally(block.fences(), block.fences().length, fenceCounts);
        }
        looseBelow = new int[bins.count() + 1];
        estimatedBelow = new long[bins.count() + 1];
        for (int bin = 0; bin < bins.count(); bin++) {
            looseBelow[bin + 1] = Math.addExact(looseBelow[bin], looseCounts[bin]);
            estimatedBelow[bin + 1] =
                    estimatedBelow[bin] + looseCounts[bin] + (long) fenceCounts[bin] * EventBlock.FENCE_SPACING;
        }

        loose = new long[looseBelow[bins.count()]];
        int[] next = looseBelow.clone();
        for (EventBlock block : unsorted) {
            scatter(block.keys(), block.size(), next);
        }
    }

    /** Random keys, from each block in proportion to its size. */
    private static long[] sample(EventBlock[] blocks, long count) {
        long[] sample = new long[(int) Math.min(LARGEST_SAMPLE, count / EVENTS_PER_SAMPLED_KEY + 1)];
        long step = count / sample.length;
        int taken = 0;
        long seen = 0;
        for (EventBlock block : blocks) {
            seen += block.size();
            while (taken < sample.length && taken * step < seen) {
                sample[taken++] = block.keys()[ThreadLocalRandom.current().nextInt(block.size())];
            }
        }
        return sample;
    }

    private void tally(long[] keys, int size, int[] counts) {
        for (int i = 0; i < size; i++) {
            counts[bins.binOf(keys[i])]++;
        }
    }

    private void scatter(long[] keys, int size, int[] next) {
        for (int i = 0; i < size; i++) {
            loose[next[bins.binOf(keys[i])]++] = keys[i];
        }
    }

    /** The key that sorting everything would put at {@code index}. */
    long keyAt(long index) {
        // A block's fences misjudge a rank by under one spacing, with a standard deviation of at most half of one.
        long margin = (long) (1.5 * EventBlock.FENCE_SPACING * Math.sqrt(sorted.length)) + 1;
        while (true) {
            int fromBin = binEstimatedToHold(index - margin);
            int toBin = binEstimatedToHold(index + margin) + 1;
            Candidates candidates = new Candidates(
                    sorted,
                    bins.lowestKey(fromBin),
                    bins.lowestKey(toBin),
                    Arrays.copyOfRange(loose, looseBelow[fromBin], looseBelow[toBin]),
                    looseBelow[fromBin]);
            if (candidates.include(index)) {
                return candidates.keyAt(index);
            }
            margin *= 4;
        }
    }

    private int binEstimatedToHold(long index) {
        return SortKeys.firstAtLeast(estimatedBelow, 1, bins.count(), index + 1) - 1;
    }
}
