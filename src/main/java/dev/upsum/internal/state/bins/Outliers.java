package dev.upsum.internal.state.bins;

import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntIterator;
import java.util.Arrays;

/**
 * The counts of the bins outside a {@link BinStore}'s window. It never grows in place, since the map would rehash after
 * it had counted, and might run out of memory then.
 */
final class Outliers {
    /** Has no room, so it never changes. */
    static final Outliers NONE = new Outliers(new Int2LongOpenHashMap(0), 0);

    private static final int OBJECT_BYTES = 144;
    /** A slot of twelve bytes, in a table that is at most three quarters full. */
    private static final int BYTES_PER_BIN = 16;

    private final Int2LongOpenHashMap counts;
    private final int capacity;

    private Outliers(Int2LongOpenHashMap counts, int capacity) {
        this.counts = counts;
        this.capacity = capacity;
    }

    static Outliers withRoomFor(int bins) {
        if (bins == 0) {
            return NONE;
        }
        int capacity = 3;
        while (capacity < bins) {
            capacity *= 2;
        }
        return new Outliers(new Int2LongOpenHashMap(capacity), capacity);
    }

    int size() {
        return counts.size();
    }

    long count(int bin) {
        return counts.get(bin);
    }

    /** Whether the bin is here already, or {@code more} bins would fit and make no more than {@code limit}. */
    boolean accepts(int bin, int more, int limit) {
        return counts.size() + more <= Math.min(capacity, limit) || counts.containsKey(bin);
    }

    /** Allocates nothing. There must be room for a new bin. */
    void add(int bin, long count) {
        counts.addTo(bin, count);
    }

    Outliers copy() {
        return capacity == 0 ? this : new Outliers(counts.clone(), capacity);
    }

    Outliers withRoomForOneMore() {
        Outliers larger = withRoomFor(size() + 1);
        for (int bin : bins()) {
            larger.add(bin, count(bin));
        }
        return larger;
    }

    /** In the order of their hashes. Fed in that order to a table that is still growing, they take quadratic time. */
    int[] bins() {
        int[] bins = new int[size()];
        if (bins.length > 0) {
            IntIterator each = counts.keySet().iterator();
            for (int i = 0; i < bins.length; i++) {
                bins[i] = each.nextInt();
            }
        }
        return bins;
    }

    int[] sortedBins() {
        int[] bins = bins();
        Arrays.sort(bins);
        return bins;
    }

    long heapBytes() {
        return capacity == 0 ? 0 : OBJECT_BYTES + (long) BYTES_PER_BIN * capacity;
    }
}
