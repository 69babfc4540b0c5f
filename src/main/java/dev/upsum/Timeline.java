package dev.upsum;

import dev.upsum.internal.table.Generation;
import dev.upsum.internal.table.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The tables that the next drain takes: one for each time bucket, and one for events with no time, which is all that an
 * aggregator without buckets uses. Thread-safe.
 */
final class Timeline {
    static final long UNTIMED = Long.MIN_VALUE;

    private static final int MOST_CACHED = 1 << 18;

    /** The table of the bucket {@code [start, end)}. */
    record Slice(long start, long end, Table table) {}

    final Generation generation;
    final Table untimed;

    private final ConcurrentSkipListMap<Long, Slice> slices = new ConcurrentSkipListMap<>();
    private final ReentrantLock lock = new ReentrantLock();

    /**
     * Finds a bucket without boxing or calendar arithmetic. Each stretch of one usual width has two entries: the bucket
     * that it starts in, and the one that starts in it. Entries race, as each is checked before use.
     */
    private volatile @Nullable Slice[] cache = new Slice[8];

    private volatile long earliestEnd = Long.MAX_VALUE;
    private final AtomicInteger sliceCount = new AtomicInteger();
    private boolean sealed;

    Timeline(Generation generation, long expectedKeys, boolean narrow) {
        this.generation = generation;
        this.untimed = new Table(generation, expectedKeys, narrow, true);
    }

    /** The open bucket that holds a time, if there is one. */
    @Nullable
    Slice find(long millis, TimeBuckets buckets) {
        @Nullable Slice[] cached = cache;
        long stretch = Math.floorDiv(millis, buckets.widthMillis);
        int entry = entryOf(stretch, cached);
        for (int way = 0; way < 2; way++) {
            Slice slice = cached[entry + way];
            if (slice != null && millis >= slice.start && millis < slice.end && !slice.table.isClosed()) {
                return slice;
            }
        }
        Map.Entry<Long, Slice> floor = slices.floorEntry(millis);
        if (floor == null || millis >= floor.getValue().end) {
            return null;
        }
        cached[entry + (floor.getKey() <= stretch * buckets.widthMillis ? 0 : 1)] = floor.getValue();
        return floor.getValue();
    }

    /** Makes the bucket if it is missing. Null once the timeline is sealed. */
    @Nullable
    Slice open(TimeBuckets.Span span) {
        lock.lock();
        try {
            Slice slice = slices.get(span.start());
            if (slice == null && !sealed) {
                slice = new Slice(span.start(), span.end(), new Table(generation, 0, false, false));
                slices.put(span.start(), slice);
                earliestEnd = Math.min(earliestEnd, span.end());
                if (cache.length < Math.min(4L * sliceCount.incrementAndGet(), MOST_CACHED)) {
                    cache = new Slice[2 * cache.length];
                }
            }
            return slice;
        } finally {
            lock.unlock();
        }
    }

    /** Hides a bucket from writers, before its table is closed. */
    void drop(Slice slice, TimeBuckets buckets) {
        lock.lock();
        try {
            slices.remove(slice.start);
            sliceCount.decrementAndGet();
            @Nullable Slice[] cached = cache;
            long last = Math.floorDiv(slice.end - 1, buckets.widthMillis);
            for (long stretch = Math.floorDiv(slice.start, buckets.widthMillis); stretch <= last; stretch++) {
                cached[entryOf(stretch, cached)] = null;
                cached[entryOf(stretch, cached) + 1] = null;
            }
        } finally {
            lock.unlock();
        }
    }

    /** Called once dropped buckets have given their room back, so that until then they still count as due. */
    void noteEarliestEnd() {
        lock.lock();
        try {
            earliestEnd =
                    slices.isEmpty() ? Long.MAX_VALUE : slices.firstEntry().getValue().end;
        } finally {
            lock.unlock();
        }
    }

    /** Refuses new buckets from now on, so that a drain sees them all. */
    void seal() {
        lock.lock();
        try {
            sealed = true;
        } finally {
            lock.unlock();
        }
    }

    /** Every table, oldest first, after the untimed one. */
    List<Slice> all() {
        List<Slice> all = new ArrayList<>();
        all.add(new Slice(UNTIMED, UNTIMED, untimed));
        all.addAll(slices.values());
        return all;
    }

    /** The buckets that start in {@code [from, to)}, oldest first. */
    Collection<Slice> startingIn(long from, long to) {
        return slices.subMap(from, to).values();
    }

    long earliestEnd() {
        return earliestEnd;
    }

    int sliceCount() {
        return sliceCount.get();
    }

    private static int entryOf(long stretch, @Nullable Slice[] cached) {
        return (int) (2 * stretch) & (cached.length - 1);
    }
}
