package dev.upsum.internal.table;

import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Quick updates of a large table with long keys, many at a time. Alone, an update waits for its row to come from memory.
 * Here one short loop asks for all the rows, so that the waits overlap, and the next finds them in the cache.
 * Thread-safe.
 */
public final class Batches {
    /** One for each bit of the result, and few enough that their rows stay in the nearest cache. */
    public static final int SIZE = Long.SIZE;

    private static final int SPARE_SPACING = 16;

    private final QuickUpdate update;
    private final int lanes;
    /** Working arrays that are not in use, so that a batch allocates nothing. */
    private final AtomicReferenceArray<long[]> spares;

    public Batches(QuickUpdate update, Tuning tuning) {
        this.update = update;
        this.lanes = tuning.lanes();
        this.spares = new AtomicReferenceArray<>(lanes * SPARE_SPACING);
    }

    /** A bit for each of from 1 to {@link #SIZE} events. */
    public static long all(int events) {
        return -1L >>> (SIZE - events);
    }

    /**
     * Applies up to {@link #SIZE} values. Returns a bit for each that it declined, the lowest for the one at {@code
     * from}.
     */
    public long tryUpdate(Table table, long[] words, double[] values, int from, int to) {
        int spare = ((int) Thread.currentThread().getId() & (lanes - 1)) * SPARE_SPACING;
        long[] borrowed = spares.getAndSet(spare, null);
        long[] places = borrowed == null ? new long[SIZE + 1] : borrowed;
        Segment[] segments = table.segments();
        locate(segments, table.seed, words, from, to - from, places);
        // The compiler drops loads whose values nobody uses.
        places[SIZE] = touch(segments, places, to - from);
        long declined = apply(table.stripes, segments, words, values, from, to - from, places);
        spares.setRelease(spare, places);
        return declined;
    }

    /** A place is a directory index and a slot. References would cost a collector's barrier each. */
    private static void locate(Segment[] segments, long seed, long[] words, int from, int count, long[] places) {
        for (int i = 0; i < count; i++) {
            long hash = Segment.hash(words[from + i], seed);
            int index = Directory.indexOf(hash, segments);
            places[i] = (long) index << 32 | segments[index].home(hash);
        }
    }

    private static long touch(Segment[] segments, long[] places, int count) {
        long loaded = 0;
        for (int i = 0; i < count; i++) {
            loaded += segments[(int) (places[i] >>> 32)].touch((int) places[i]);
        }
        return loaded;
    }

    private long apply(
            Stripes stripes, Segment[] segments, long[] words, double[] values, int from, int count, long[] places) {
        long declined = 0;
        for (int i = 0; i < count; i++) {
            // If the segment has been replaced since, the probe starts in the wrong place and at worst finds nothing.
            Segment segment = Directory.segmentAt(segments, (int) (places[i] >>> 32));
            double value = values[from + i];
            if (!segment.tryUpdate(
                    (int) places[i], words[from + i], null, update, update.wholeOf(value), value, stripes)) {
                declined |= 1L << i;
            }
        }
        return declined;
    }
}
