package dev.upsum.internal.state.bins;

import it.unimi.dsi.fastutil.ints.Int2LongMap;
import it.unimi.dsi.fastutil.ints.Int2LongMaps;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.util.Arrays;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * The counts of a sketch with many events: a dense window where most bins lie, and a hash map for the outliers.
 *
 * <p>The window has one byte a bin, so that it is small and stays in cache. What a byte cannot hold goes to a parallel
 * array of longs, which a quiet sketch never needs. The window's width is bounded by the number of filled bins, so
 * memory follows that number and not the range of the values. Each bin is counted in one place only.
 */
final class BinStore {
    private static final int WIDTH_PER_FILLED_BIN = 16;
    private static final int LEAST_STEP = 16;

    private int firstBin;
    private byte[] low;
    private long @Nullable [] carried;
    private int maxWidth;

    private @Nullable Int2LongOpenHashMap outliers;
    private int outliersBeforeLayout;

    /** Zero is common, and far from every other bin. */
    private long zeros;

    BinStore(SortedBins bins) {
        low = new byte[0];
        layOut(bins);
    }

    BinStore(BinStore other) {
        firstBin = other.firstBin;
        low = other.low.clone();
        carried = other.carried == null ? null : other.carried.clone();
        maxWidth = other.maxWidth;
        outliers = other.outliers == null ? null : other.outliers.clone();
        outliersBeforeLayout = other.outliersBeforeLayout;
        zeros = other.zeros;
    }

    void increment(int bin) {
        byte[] window = low;
        int slot = bin - firstBin;
        if (slot < 0 || slot >= window.length) {
            addOutside(bin, 1);
        } else if (++window[slot] == 0) {
            carried()[slot] += 1 << Byte.SIZE;
        }
    }

    void add(int bin, long count) {
        if (covers(bin)) {
            addAt(bin - firstBin, count);
        } else {
            addOutside(bin, count);
        }
    }

    void addAll(BinStore other) {
        int width = other.low.length;
        int shift = other.firstBin - firstBin;
        int from = Math.min(width, Math.max(0, -shift));
        int to = Math.max(from, Math.min(width, low.length - shift));
        // The overlap goes first, as the rest may move the window.
        addOverlap(other, from, to, shift);
        addEach(other, 0, from);
        addEach(other, to, width);
        zeros += other.zeros;
        if (other.outliers != null) {
            Int2LongMaps.fastForEach(other.outliers, outlier -> add(outlier.getIntKey(), outlier.getLongValue()));
        }
    }

    private void addOverlap(BinStore other, int from, int to, int shift) {
        byte[] otherLow = other.low;
        long[] otherCarried = other.carried;
        if (carried == null && otherCarried == null) {
            for (int slot = from; slot < to; slot++) {
                addAt(slot + shift, otherLow[slot] & 0xFF);
            }
            return;
        }
        long[] sums = carried();
        if (otherCarried != null) {
            for (int slot = from; slot < to; slot++) {
                sums[slot + shift] += otherCarried[slot];
            }
        }
        for (int slot = from; slot < to; slot++) {
            sums[slot + shift] += otherLow[slot] & 0xFF;
        }
    }

    private void addEach(BinStore other, int from, int to) {
        for (int slot = from; slot < to; slot++) {
            long count = other.countAt(slot);
            if (count != 0) {
                add(other.firstBin + slot, count);
            }
        }
    }

    private boolean covers(int bin) {
        return bin >= firstBin && bin - firstBin < low.length;
    }

    private long countAt(int slot) {
        return (low[slot] & 0xFF) + (carried == null ? 0 : carried[slot]);
    }

    private void addAt(int slot, long count) {
        long sum = (low[slot] & 0xFF) + count;
        if (sum <= 0xFF) {
            low[slot] = (byte) sum;
        } else {
            carried()[slot] += count;
        }
    }

    private long[] carried() {
        if (carried == null) {
            carried = new long[low.length];
        }
        return carried;
    }

    private Int2LongOpenHashMap outliers() {
        if (outliers == null) {
            outliers = new Int2LongOpenHashMap(2);
        }
        return outliers;
    }

    private void addOutside(int bin, long count) {
        if (bin == 0) {
            zeros += count;
        } else if (widenTo(bin)) {
            addAt(bin - firstBin, count);
        } else if (outliers().addTo(bin, count) == 0 && outliers().size() > outliersBeforeLayout) {
            layOut(sorted());
        }
    }

    /** Widens the window past the bin, unless that would make it too wide or take it across zero. */
    private boolean widenTo(int bin) {
        int step = Math.max(LEAST_STEP, low.length / 8);
        int first = bin < firstBin ? bin - step : firstBin;
        int end = bin < firstBin ? firstBin + low.length : bin + 1 + step;
        if (end - first > maxWidth || (first <= 0 && end > 0)) {
            return false;
        }
        byte[] widerLow = new byte[end - first];
        System.arraycopy(low, 0, widerLow, firstBin - first, low.length);
        if (carried != null) {
            long[] widerCarried = new long[end - first];
            System.arraycopy(carried, 0, widerCarried, firstBin - first, low.length);
            carried = widerCarried;
        }
        low = widerLow;
        firstBin = first;
        adoptCoveredOutliers();
        return true;
    }

    private void adoptCoveredOutliers() {
        if (outliers == null) {
            return;
        }
        for (Iterator<Int2LongMap.Entry> each = Int2LongMaps.fastIterator(outliers); each.hasNext(); ) {
            Int2LongMap.Entry outlier = each.next();
            if (covers(outlier.getIntKey())) {
                addAt(outlier.getIntKey() - firstBin, outlier.getLongValue());
                each.remove();
            }
        }
    }

    /** Starts afresh from these bins, with the window on the stretch that holds most of them. */
    private void layOut(SortedBins bins) {
        maxWidth = (int) Math.min(1 << 24, WIDTH_PER_FILLED_BIN * (bins.size() + 2L));
        placeWindow(bins);
        carried = null;
        outliers = null;
        zeros = 0;
        for (int i = 0; i < bins.size(); i++) {
            int bin = bins.bin(i);
            if (bin == 0) {
                zeros = bins.count(i);
            } else if (covers(bin)) {
                addAt(bin - firstBin, bins.count(i));
            } else {
                outliers().put(bin, bins.count(i));
            }
        }
        // Waiting for a share of new bins keeps the cost of all layouts linear.
        outliersBeforeLayout = (outliers == null ? 0 : outliers.size()) + 4 + bins.size() / 4;
    }

    private void placeWindow(SortedBins bins) {
        int most = 0;
        int width = 0;
        firstBin = 1;
        for (int first = 0, last = 0; last < bins.size(); last++) {
            int lastBin = bins.bin(last);
            while (lastBin - bins.bin(first) >= maxWidth
                    || Integer.signum(bins.bin(first)) != Integer.signum(lastBin)) {
                first++;
            }
            if (lastBin != 0 && last - first + 1 > most) {
                most = last - first + 1;
                firstBin = bins.bin(first);
                width = lastBin - firstBin + 1;
            }
        }
        low = new byte[width];
    }

    SortedBins sorted() {
        int[] outside = outliers == null ? new int[0] : outliers.keySet().toIntArray();
        if (zeros != 0) {
            outside = Arrays.copyOf(outside, outside.length + 1);
        }
        Arrays.sort(outside);
        SortedBins bins = new SortedBins(low.length + outside.length);
        int next = 0;
        for (; next < outside.length && outside[next] < firstBin; next++) {
            bins.append(outside[next], countOutside(outside[next]));
        }
        for (int slot = 0; slot < low.length; slot++) {
            long count = countAt(slot);
            if (count != 0) {
                bins.append(firstBin + slot, count);
            }
        }
        for (; next < outside.length; next++) {
            bins.append(outside[next], countOutside(outside[next]));
        }
        return bins;
    }

    private long countOutside(int bin) {
        return bin == 0 || outliers == null ? zeros : outliers.get(bin);
    }

    long heapBytes() {
        return 64L
                + low.length
                + (carried == null ? 0 : 16 + 8L * carried.length)
                + (outliers == null ? 0 : 144 + 24L * outliers.size());
    }
}
