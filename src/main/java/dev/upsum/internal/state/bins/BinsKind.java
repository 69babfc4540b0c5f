package dev.upsum.internal.state.bins;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.PlainAdd;
import dev.upsum.internal.state.QuantileSketch;
import dev.upsum.internal.table.RowFormat.Order;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Quantiles within a relative error: a DDSketch that never collapses its bins.
 *
 * <p>With few events a state is a bare {@code int[]}: their number, then the bin of each, then spare room. With more it
 * is a {@link BinStore}.
 */
public final class BinsKind implements QuantileSketch {
    /** Any finer, and the distance between two bins would not fit in an int. */
    private static final double LEAST_ERROR = 1e-6;

    private static final double GREATEST_ERROR = 0.5;
    private static final int LIST_LIMIT = 63;

    static {
        // A class whose initializer runs out of memory is lost for good, so that must not be left to an add.
        Outliers.withRoomFor(0);
    }

    /** Receives a bin that holds events. */
    @FunctionalInterface
    public interface BinVisitor {
        void visit(int bin, long count);
    }

    private final double relativeError;
    private final BinMapping mapping;

    public BinsKind(double relativeError) {
        if (!(relativeError >= LEAST_ERROR && relativeError <= GREATEST_ERROR)) {
            throw new IllegalArgumentException("the relative error must be between 0.000001 and 0.5, but was "
                    + relativeError + "; for 1% pass 0.01, and for no error use exactQuantiles");
        }
        this.relativeError = relativeError;
        mapping = new BinMapping(relativeError);
    }

    public double relativeError() {
        return relativeError;
    }

    /**
     * Adds a finite value. Returns the state to keep, which may be {@code sketch} itself. If memory runs out,
     * {@code sketch} holds what it held.
     */
    public Object add(@Nullable Object sketch, double value) {
        int bin = mapping.binOf(value);
        if (sketch instanceof BinStore store) {
            store.increment(bin);
            return store;
        }
        return addToList((int[]) sketch, bin, 1);
    }

    /**
     * Adds events to a bin, and returns the state to keep.
     *
     * @throws IllegalArgumentException if no value has this bin, or the count is not positive
     */
    public Object addBin(@Nullable Object sketch, int bin, long count) {
        if (!mapping.isBin(bin) || count <= 0) {
            throw ByteInput.damaged(this + " cannot have " + count + " events in bin " + bin);
        }
        if (sketch instanceof BinStore store) {
            store.add(bin, count);
            return store;
        }
        return addToList((int[]) sketch, bin, count);
    }

    private static Object addToList(int @Nullable [] existing, int bin, long count) {
        int[] list = existing == null ? new int[4] : existing;
        if (count > LIST_LIMIT - list[0]) {
            BinStore store = new BinStore(sorted(list));
            store.add(bin, count);
            return store;
        }
        int size = list[0] + (int) count;
        list = withRoom(list, size);
        Arrays.fill(list, list[0] + 1, size + 1, bin);
        list[0] = size;
        return list;
    }

    private static int[] withRoom(int[] list, int size) {
        return size < list.length ? list : Arrays.copyOf(list, 2 * Integer.highestOneBit(size));
    }

    /** The values at these ranks, counted from 1 and in any order. They may lie just outside the data's extremes. */
    @Override
    public double[] valuesAt(Object sketch, long[] ranks) {
        int[] bins = sorted(sketch).binsAt(ranks);
        double[] values = new double[bins.length];
        Arrays.setAll(values, i -> mapping.valueOf(bins[i]));
        return values;
    }

    /** It counts each bin that lies wholly below the bound plus its error. No other bin reaches below the bound less its error. */
    @Override
    public long countAtMost(Object sketch, double bound) {
        double limit = bound + relativeError * Math.abs(bound);
        // Among the least numbers the error rounds away, and a bin has one value.
        int firstAbove = Double.isInfinite(limit) ? Integer.MAX_VALUE : mapping.binOf(limit) + (limit == bound ? 1 : 0);
        SortedBins bins = sorted(sketch);
        long count = 0;
        for (int i = 0; i < bins.size() && bins.bin(i) < firstAbove; i++) {
            count += bins.count(i);
        }
        return count;
    }

    @Override
    public boolean isExact() {
        return false;
    }

    /** Visits the filled bins in ascending order, which is also the order of their values. */
    public void forEachBin(Object sketch, BinVisitor visitor) {
        SortedBins bins = sorted(sketch);
        for (int i = 0; i < bins.size(); i++) {
            visitor.visit(bins.bin(i), bins.count(i));
        }
    }

    /** A value within the relative error of every member of the bin. */
    public double valueOf(int bin) {
        return mapping.valueOf(bin);
    }

    private static SortedBins sorted(Object sketch) {
        if (sketch instanceof BinStore store) {
            return store.sorted();
        }
        int[] list = (int[]) sketch;
        int[] events = Arrays.copyOfRange(list, 1, list[0] + 1);
        Arrays.sort(events);
        SortedBins bins = new SortedBins(events.length);
        for (int bin : events) {
            bins.append(bin, 1);
        }
        return bins;
    }

    @Override
    public int eventWords() {
        return Event.VALUE_WORDS;
    }

    @Override
    public Order order() {
        return Order.SPLITTABLE;
    }

    @Override
    public Object add(@Nullable Object sketch, long[] event, int from) {
        return add(sketch, Event.value(event, from));
    }

    @Override
    public boolean allocatesFor(@Nullable Object sketch, long[] event, int from) {
        if (sketch instanceof BinStore store) {
            return !store.hasRoomIn(mapping.binOf(Event.value(event, from)), 1);
        }
        return !(sketch instanceof int[] list && hasRoom(list));
    }

    @Override
    public Object grown(@Nullable Object sketch, long[] event, int from) {
        // A full list is left as it is.
        return add(sketch instanceof BinStore store ? new BinStore(store) : sketch, event, from);
    }

    @Override
    public long touch(@Nullable Object sketch, long[] event, int from) {
        if (sketch instanceof BinStore store) {
            return store.touch(mapping.binOf(Event.value(event, from)));
        }
        return sketch instanceof int[] list ? list[list[0]] : 0;
    }

    @Override
    public boolean tryAddWithTotals(@Nullable Object sketch, long[] words, int at, long whole, long bits) {
        int bin = mapping.binOf(Double.longBitsToDouble(bits));
        if (sketch instanceof BinStore store) {
            return store.tryIncrementWithTotals(bin, words, at, whole, bits);
        }
        if (sketch instanceof int[] list && hasRoom(list) && PlainAdd.tryAdd(words, at, whole, bits)) {
            list[++list[0]] = bin;
            return true;
        }
        return false;
    }

    private static boolean hasRoom(int[] list) {
        return list[0] < LIST_LIMIT && list[0] + 1 < list.length;
    }

    @Override
    public boolean mergesInPlace(Object into, Object from) {
        if (!(into instanceof BinStore store && from instanceof int[] list)) {
            return false;
        }
        for (int i = 1; i <= list[0]; i++) {
            if (!store.hasRoomIn(list[i], list[0])) {
                return false;
            }
        }
        return true;
    }

    @Override
    public Object copy(Object sketch) {
        return sketch instanceof int[] list ? Arrays.copyOf(list, list[0] + 1) : new BinStore((BinStore) sketch);
    }

    @Override
    public Object merge(Object into, Object from) {
        if (from instanceof int[] list) {
            return addList(into, list);
        }
        if (into instanceof int[] list) {
            return addList(copy(from), list);
        }
        return ((BinStore) into).merge((BinStore) from);
    }

    private static Object addList(Object into, int[] events) {
        int added = events[0];
        if (into instanceof int[] list && list[0] + added <= LIST_LIMIT) {
            int[] both = withRoom(list, list[0] + added);
            System.arraycopy(events, 1, both, both[0] + 1, added);
            both[0] += added;
            return both;
        }
        BinStore store = into instanceof BinStore existing ? existing : new BinStore(sorted(into));
        for (int i = 1; i <= added; i++) {
            store.increment(events[i]);
        }
        return store;
    }

    @Override
    public boolean same(Object left, Object right) {
        return sorted(left).sameAs(sorted(right));
    }

    @Override
    public long heapBytes(Object sketch) {
        return sketch instanceof int[] list ? 16 + 4L * list.length : ((BinStore) sketch).heapBytes();
    }

    /**
     * Varints: the number of filled bins, then for each in ascending order its distance from the one before and its
     * count. The first distance is from zero, and is signed. {@link BinMapping} numbers the bins.
     */
    @Override
    public void write(Object sketch, ByteOutput out) {
        SortedBins bins = sorted(sketch);
        out.writeUnsigned(bins.size());
        for (int i = 0; i < bins.size(); i++) {
            if (i == 0) {
                out.writeSigned(bins.bin(0));
            } else {
                out.writeUnsigned(bins.bin(i) - bins.bin(i - 1));
            }
            out.writeUnsigned(bins.count(i));
        }
    }

    @Override
    public Object read(ByteInput in, long count) {
        SortedBins bins = readBins(in, count);
        if (count > LIST_LIMIT) {
            return new BinStore(bins);
        }
        int[] list = new int[(int) count + 1];
        for (int i = 0; i < bins.size(); i++) {
            addToList(list, bins.bin(i), bins.count(i));
        }
        return list;
    }

    private SortedBins readBins(ByteInput in, long count) {
        int size = in.readCount(2);
        SortedBins bins = new SortedBins(size);
        long bin = 0;
        long unplaced = count;
        for (int i = 0; i < size; i++) {
            long next = i == 0 ? in.readSigned() : bin + in.readUnsigned();
            if (!mapping.isBin(next) || (i > 0 && next <= bin)) {
                throw ByteInput.damaged("bin " + next + " of a quantile sketch is out of range or out of order");
            }
            bin = next;
            long events = in.readUnsigned();
            if (events <= 0 || events > unplaced) {
                throw binsDoNotAddUp(count);
            }
            unplaced -= events;
            bins.append((int) bin, events);
        }
        if (size == 0 || unplaced != 0) {
            throw binsDoNotAddUp(count);
        }
        return bins;
    }

    private static IllegalArgumentException binsDoNotAddUp(long count) {
        return ByteInput.damaged("the bins of a quantile sketch do not add up to its " + count + " events");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BinsKind that && relativeError == that.relativeError;
    }

    @Override
    public int hashCode() {
        return Double.hashCode(relativeError);
    }

    @Override
    public String toString() {
        return "quantiles(" + relativeError + ")";
    }
}
