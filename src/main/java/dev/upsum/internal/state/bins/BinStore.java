package dev.upsum.internal.state.bins;

import dev.upsum.internal.state.PlainAdd;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The counts of a sketch with many events: a dense window where most bins lie, and a hash map for the outliers.
 *
 * <p>The window has one byte a bin, so that it is small and stays in cache. What a byte cannot hold goes to a parallel
 * array of longs, which a quiet sketch never needs. The window's width is bounded by the number of filled bins, so
 * memory follows that number and not the range of the values. Each bin is counted in one place only.
 *
 * <p>An add that runs out of memory changes no count. It makes room first and counts last, and a new arrangement is
 * built aside before it replaces the old one.
 */
final class BinStore {
    private static final int WIDTH_PER_FILLED_BIN = 16;
    private static final int LEAST_STEP = 16;
    private static final int OBJECT_BYTES = 56;
    private static final int ARRAY_HEADER_BYTES = 16;

    private int firstBin;
    private byte[] low;
    private long @Nullable [] carried;
    private int maxWidth;

    private Outliers outliers = Outliers.NONE;
    private int outliersBeforeLayout;

    /** Zero is common, and far from every other bin. */
    private long zeros;

    private long heapBytes;

    /** Puts the window on the stretch that holds most of the bins. */
    BinStore(SortedBins bins) {
        maxWidth = (int) Math.min(1 << 24, WIDTH_PER_FILLED_BIN * (bins.size() + 2L));
        low = new byte[placeWindow(bins)];
        int outside = 0;
        for (int i = 0; i < bins.size(); i++) {
            outside += bins.bin(i) == 0 || covers(bins.bin(i)) ? 0 : 1;
        }
        outliers = Outliers.withRoomFor(outside);
        // Waiting for a share of new bins keeps the cost of all layouts linear.
        outliersBeforeLayout = outside + 4 + bins.size() / 4;
        for (int i = 0; i < bins.size(); i++) {
            put(bins.bin(i), bins.count(i));
        }
        heapBytes = measure();
    }

    /** The counts of another store, in a window that takes in its own. */
    private BinStore(BinStore other, int first, int end) {
        firstBin = first;
        low = new byte[end - first];
        System.arraycopy(other.low, 0, low, other.firstBin - first, other.low.length);
        if (other.carried != null) {
            System.arraycopy(other.carried, 0, carried(), other.firstBin - first, other.low.length);
        }
        maxWidth = other.maxWidth;
        outliersBeforeLayout = other.outliersBeforeLayout;
        zeros = other.zeros;
        takeOutliers(other.outliers);
        heapBytes = measure();
    }

    BinStore(BinStore other) {
        firstBin = other.firstBin;
        low = other.low.clone();
        carried = other.carried == null ? null : other.carried.clone();
        maxWidth = other.maxWidth;
        outliers = other.outliers.copy();
        outliersBeforeLayout = other.outliersBeforeLayout;
        zeros = other.zeros;
        heapBytes = other.heapBytes;
    }

    /** Whether a run of this many calls of {@link #increment} is sure not to allocate for this bin. */
    boolean hasRoomIn(int bin, int increments) {
        if (covers(bin)) {
            return carried != null || (low[bin - firstBin] & 0xFF) + increments <= 0xFF;
        }
        return bin == 0 || (!canWidenTo(bin) && outliers.accepts(bin, increments, outliersBeforeLayout));
    }

    /** Reads what {@link #increment} would. */
    long touch(int bin) {
        return covers(bin) ? low[bin - firstBin] : 0;
    }

    void increment(int bin) {
        byte[] window = low;
        int slot = bin - firstBin;
        if (slot < 0 || slot >= window.length) {
            addOutside(bin, 1);
        } else if (window[slot] != (byte) 0xFF) {
            window[slot]++;
        } else {
            carried()[slot] += 1 << Byte.SIZE;
            window[slot] = 0;
        }
    }

    /** See {@link BinsKind#tryAddWithTotals}. */
    boolean tryIncrementWithTotals(int bin, long[] words, int at, long whole, long bits) {
        byte[] window = low;
        int slot = bin - firstBin;
        if (slot < 0 || slot >= window.length) {
            boolean added = bin == 0 && PlainAdd.tryAdd(words, at, whole, bits);
            zeros += added ? 1 : 0;
            return added;
        }
        long[] high = carried;
        boolean carries = window[slot] == (byte) 0xFF;
        if ((carries && high == null) || !PlainAdd.tryAdd(words, at, whole, bits)) {
            return false;
        }
        if (carries && high != null) {
            high[slot] += 1 << Byte.SIZE;
        }
        window[slot]++;
        return true;
    }

    void add(int bin, long count) {
        if (covers(bin)) {
            addAt(bin - firstBin, count);
        } else {
            addOutside(bin, count);
        }
    }

    /** The store of both, which may be this one. The other is neither changed nor kept. */
    BinStore merge(BinStore other) {
        // Copying a large store is far cheaper than growing to its size.
        if (other.slots() > 2 * slots()) {
            BinStore both = new BinStore(other);
            both.addAll(this);
            return both;
        }
        addAll(other);
        return this;
    }

    private int slots() {
        return low.length + outliers.size();
    }

    private void addAll(BinStore other) {
        int width = other.low.length;
        int shift = other.firstBin - firstBin;
        int from = Math.min(width, Math.max(0, -shift));
        int to = Math.max(from, Math.min(width, low.length - shift));
        // The overlap goes first, as the rest may move the window.
        addOverlap(other, from, to, shift);
        addEach(other, 0, from);
        addEach(other, to, width);
        zeros += other.zeros;
        Outliers outside = other.outliers;
        if (outside.size() > 0) {
            for (int bin : outside.sortedBins()) {
                add(bin, outside.count(bin));
            }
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
            heapBytes += ARRAY_HEADER_BYTES + (long) Long.BYTES * low.length;
        }
        return carried;
    }

    private void addOutside(int bin, long count) {
        if (bin == 0) {
            zeros += count;
        } else if (widenTo(bin)) {
            addAt(bin - firstBin, count);
        } else if (outliers.accepts(bin, 1, outliersBeforeLayout)) {
            outliers.add(bin, count);
        } else {
            makeRoomOutside();
            add(bin, count);
        }
    }

    private void makeRoomOutside() {
        if (outliers.size() >= outliersBeforeLayout) {
            become(new BinStore(sorted()));
        } else {
            Outliers larger = outliers.withRoomForOneMore();
            heapBytes += larger.heapBytes() - outliers.heapBytes();
            outliers = larger;
        }
    }

    /** Widens the window past the bin, unless that would make it too wide or take it across zero. */
    private boolean widenTo(int bin) {
        boolean widens = canWidenTo(bin);
        if (widens) {
            become(new BinStore(this, firstWith(bin), endWith(bin)));
        }
        return widens;
    }

    private boolean canWidenTo(int bin) {
        return Math.abs(bin - firstBin) < maxWidth
                && endWith(bin) - firstWith(bin) <= maxWidth
                && (firstWith(bin) > 0 || endWith(bin) <= 0);
    }

    private int firstWith(int bin) {
        return bin < firstBin ? bin - step() : firstBin;
    }

    private int endWith(int bin) {
        return bin < firstBin ? firstBin + low.length : bin + 1 + step();
    }

    /** Widening visits every slot and every outlier, so the step is a share of both. */
    private int step() {
        return Math.max(LEAST_STEP, slots() / 8);
    }

    private void become(BinStore other) {
        firstBin = other.firstBin;
        low = other.low;
        carried = other.carried;
        maxWidth = other.maxWidth;
        outliers = other.outliers;
        outliersBeforeLayout = other.outliersBeforeLayout;
        zeros = other.zeros;
        heapBytes = other.heapBytes;
    }

    /** Moves into the window those that it covers. If it covers none, keeps the table itself. */
    private void takeOutliers(Outliers earlier) {
        int[] bins = earlier.bins();
        int outside = 0;
        for (int bin : bins) {
            outside += covers(bin) ? 0 : 1;
        }
        if (outside == bins.length) {
            outliers = earlier;
            return;
        }
        outliers = Outliers.withRoomFor(outside);
        for (int bin : bins) {
            put(bin, earlier.count(bin));
        }
    }

    /** For a store under construction, which has room for all its outliers. */
    private void put(int bin, long count) {
        if (bin == 0) {
            zeros = count;
        } else if (covers(bin)) {
            addAt(bin - firstBin, count);
        } else {
            outliers.add(bin, count);
        }
    }

    /** Sets the window's first bin, and returns its width. */
    private int placeWindow(SortedBins bins) {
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
        return width;
    }

    SortedBins sorted() {
        int[] outside = outliers.bins();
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
        return bin == 0 ? zeros : outliers.count(bin);
    }

    long heapBytes() {
        return heapBytes;
    }

    private long measure() {
        long carriedBytes = carried == null ? 0 : ARRAY_HEADER_BYTES + (long) Long.BYTES * carried.length;
        return carriedBytes + OBJECT_BYTES + ARRAY_HEADER_BYTES + low.length + outliers.heapBytes();
    }
}
