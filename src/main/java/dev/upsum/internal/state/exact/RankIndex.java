package dev.upsum.internal.state.exact;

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

    // Loose keys are grouped by runs of bins: writing to thousands of places at once would miss the cache.
    private static final int BINS_PER_GROUP = 32;

    private final SortedBlocks sorted;
    private final KeyBins bins;
    private final long[] estimatedBelow;
    private final long[] loose;
    private final int[] groupStarts;

    RankIndex(EventBlock[] blocks, long count) {
        sorted = new SortedBlocks(blocks);
        bins = new KeyBins(sample(blocks, count));
        EventBlock[] unsorted =
                Arrays.stream(blocks).filter(block -> !block.isSorted()).toArray(EventBlock[]::new);
        char[] looseBins = classify(unsorted);
        int[] looseCounts = new int[bins.count()];
        tally(looseBins, looseBins.length, looseCounts);
        int[] fenceCounts = fenceCounts();

        estimatedBelow = new long[bins.count() + 1];
        groupStarts = new int[bins.count() / BINS_PER_GROUP + 2];
        for (int bin = 0; bin < bins.count(); bin++) {
            estimatedBelow[bin + 1] =
                    estimatedBelow[bin] + looseCounts[bin] + (long) fenceCounts[bin] * EventBlock.FENCE_SPACING;
            groupStarts[bin / BINS_PER_GROUP + 1] += looseCounts[bin];
        }
        for (int group = 1; group < groupStarts.length; group++) {
            groupStarts[group] += groupStarts[group - 1];
        }
        loose = grouped(unsorted, looseBins, groupStarts.clone());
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

    private char[] classify(EventBlock[] unsorted) {
        long count = Arrays.stream(unsorted).mapToLong(EventBlock::size).sum();
        char[] keyBins = new char[Math.toIntExact(count)];
        int at = 0;
        for (EventBlock block : unsorted) {
            bins.classify(block.keys(), block.size(), keyBins, at);
            at += block.size();
        }
        return keyBins;
    }

    private int[] fenceCounts() {
        int[] counts = new int[bins.count()];
        char[] fenceBins = new char[sorted.mostFences()];
        for (int block = 0; block < sorted.count(); block++) {
            long[] fences = sorted.fences(block);
            bins.classify(fences, fences.length, fenceBins, 0);
            tally(fenceBins, fences.length, counts);
        }
        return counts;
    }

    private static void tally(char[] keyBins, int size, int[] counts) {
        for (int i = 0; i < size; i++) {
            counts[keyBins[i]]++;
        }
    }

    private static long[] grouped(EventBlock[] unsorted, char[] keyBins, int[] next) {
        long[] grouped = new long[keyBins.length];
        int at = 0;
        for (EventBlock block : unsorted) {
            scatter(block.keys(), block.size(), keyBins, at, next, grouped);
            at += block.size();
        }
        return grouped;
    }

    private static void scatter(long[] keys, int size, char[] keyBins, int at, int[] next, long[] grouped) {
        for (int i = 0; i < size; i++) {
            grouped[next[keyBins[at + i] / BINS_PER_GROUP]++] = keys[i];
        }
    }

    /** The keys that sorting everything would put at these indexes. */
    long[] keysAt(long[] indexes) {
        long[] keys = new long[indexes.length];
        Candidates candidates = null;
        for (int i = 0; i < indexes.length; i++) {
            // Interpolation asks for neighbours, which one search serves.
            if (candidates == null || !candidates.include(indexes[i])) {
                candidates = around(indexes[i]);
            }
            keys[i] = candidates.keyAt(indexes[i]);
        }
        return keys;
    }

    private Candidates around(long index) {
        // A block's fences misjudge a rank by under one spacing, with a standard deviation of at most half of one.
        long margin = (long) (EventBlock.FENCE_SPACING * Math.sqrt(sorted.count())) + 1;
        while (true) {
            int first = binEstimatedToHold(index - margin);
            int last = binEstimatedToHold(index + margin);
            int from = groupStarts[first / BINS_PER_GROUP];
            LooseKeys near = new LooseKeys(loose, from, groupStarts[last / BINS_PER_GROUP + 1], from);
            Candidates candidates = new Candidates(sorted, near, bins.lowestKey(first), bins.lowestKey(last + 1));
            if (candidates.include(index)) {
                return candidates;
            }
            margin *= 4;
        }
    }

    private int binEstimatedToHold(long index) {
        // Any of a run of empty bins will do, since the counting that follows is exact.
        int found = Arrays.binarySearch(estimatedBelow, 1, bins.count(), index);
        return found >= 0 ? found : -found - 2;
    }
}
