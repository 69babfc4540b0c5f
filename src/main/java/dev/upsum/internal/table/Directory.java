package dev.upsum.internal.table;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * Maps the leading bits of a hash to a segment, and replaces segments as they fill and empty (extendible hashing). A
 * replacement holds up only the writers of that one segment.
 */
class Directory {
    private static final VarHandle SEGMENT = MethodHandles.arrayElementVarHandle(Segment[].class);
    private static final int MAX_DEPTH = 24;
    private static final int LARGE_SEGMENTS = 16;

    /** A segment is rebuilt when it is as full as {@code high}, to be as full as {@code low}. */
    private enum Load {
        ROOMY(0.2, 0.4),
        /** Moving references keeps the collector busy, so a table of them grows in fewer steps. */
        OBJECTS(0.42, 0.75),
        /** Keeps a 40-byte row at about 64 bytes or less. */
        DENSE(0.64, 0.82);

        final double low;
        final double high;

        Load(double low, double high) {
            this.low = low;
            this.high = high;
        }
    }

    final Shape shape;
    final Stripes stripes;
    final long seed;

    private final ReentrantLock publishing = new ReentrantLock();
    private final int expectedRows;
    private final boolean hasShortcuts;
    private final int largeSegments;
    private volatile Segment[] segments;

    @SuppressWarnings("UnusedVariable")
    private long sink;

    Directory(Generation generation, long seed, long expectedKeys, boolean narrow, boolean hasShortcuts) {
        this.hasShortcuts = hasShortcuts;
        this.shape = generation.shape;
        this.stripes = generation.stripes;
        this.seed = seed;
        this.largeSegments = shape.tuning().eager() ? 2 : LARGE_SEGMENTS;
        int depth = 0;
        while (expectedKeys >> depth > shape.tuning().splitRows() && depth < MAX_DEPTH) {
            depth++;
        }
        this.expectedRows = (int) (expectedKeys >> depth);
        Segment[] empty = new Segment[1 << depth];
        for (int i = 0; i < empty.length; i++) {
            empty[i] = new Segment(shape, seed, depth, narrow, hasShortcuts, 1, 0);
        }
        this.segments = empty;
    }

    final Segment segmentFor(long hash) {
        Segment[] current = segments;
        return segmentAt(current, indexOf(hash, current));
    }

    /** Whether the rows are too many for the nearer caches. */
    public final boolean isLarge() {
        return segments.length >= largeSegments;
    }

    /** Starts loading the rows of these words, so that their cache misses overlap. */
    public final void prefetch(long[] words, int from, int to) {
        Segment[] current = segments;
        long loaded = 0;
        for (int i = from; i < to; i++) {
            long hash = Segment.hash(words[i], seed);
            Segment segment = segmentAt(current, indexOf(hash, current));
            loaded += segment.touch(segment.home(hash)) + segment.touchRefs(segment.home(hash));
        }
        for (int i = from; shape.refWidth() > 0 && i < to; i++) {
            long word = words[i];
            long hash = Segment.hash(word, seed);
            Segment segment = segmentAt(current, indexOf(hash, current));
            loaded += segment.touchObjects(segment.find(hash, word, null));
        }
        // The compiler drops loads whose values nobody uses.
        if (loaded == ~seed) {
            sink = loaded;
        }
    }

    final long directoryBytes() {
        return 4L * segments.length;
    }

    final Segment[] segments() {
        return segments;
    }

    static Segment segmentAt(Segment[] segments, int index) {
        return (Segment) SEGMENT.getAcquire(segments, index);
    }

    /** The segment that holds this hash now, locked. */
    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
    final Segment lockSegmentFor(long hash) {
        while (true) {
            Segment segment = segmentFor(hash);
            segment.lock.lock();
            if (!segment.replaced) {
                return segment;
            }
            segment.lock.unlock();
        }
    }

    /** Visits each part of the hash range exactly once, under its segment's lock, whatever splits meanwhile. */
    final void forEachSegment(Consumer<Segment> action) {
        long prefix = 0;
        while (prefix < 1L << 32) {
            Segment segment = lockSegmentFor(prefix << 32);
            try {
                action.accept(segment);
            } finally {
                segment.lock.unlock();
            }
            prefix += 1L << (32 - segment.depth);
        }
    }

    /** Runs an action with every segment locked, if none has a live row. */
    @SuppressWarnings("LockNotBeforeTry")
    final void ifNoRows(Runnable action) {
        List<Segment> held = new ArrayList<>();
        try {
            forEachSegment(segment -> {
                held.add(segment);
                segment.lock.lock(); // a second hold, which outlasts the visit
            });
            if (held.stream().noneMatch(Segment::hasLiveRow)) {
                action.run();
            }
        } finally {
            for (int i = 0; i < held.size(); i++) {
                held.get(i).lock.unlock();
            }
        }
    }

    /** Replaces a locked segment, which holds {@code hash}, by one or two that suit the rows it has left. */
    final void rebuild(Segment old, long hash, boolean narrow) {
        int[] rows = survey(old);
        int total = rows[0] + rows[1];
        // Keys with one hash code cannot be parted, and a split that parts nothing would only double the directory.
        boolean splits =
                total > shape.tuning().splitRows() && Math.min(rows[0], rows[1]) > total / 8 && old.depth < MAX_DEPTH;

        // Allocate first: once a row is retired, nothing may fail.
        Segment low = splits ? sizedFor(rows[0], old.depth + 1, narrow) : sizedFor(total, old.depth, narrow);
        Segment high = splits ? sizedFor(rows[1], old.depth + 1, narrow) : low;
        deepenTo(low.depth);

        for (int slot = 0; slot < old.capacity; slot++) {
            boolean live = old.lock(slot);
            if (live || old.holdsLivingCrowd(slot)) {
                Segment heir = splits && halfOf(old, slot) == 1 ? high : low;
                int heirSlot = heir.adopt(old, slot);
                long control = heir.words[heir.at(heirSlot)];
                if (Control.has(control, Control.STRIPED)) {
                    stripes.moved(control, heir, heirSlot);
                }
                old.retire(slot);
            }
        }
        publish(old, hash, low, high);
    }

    /** Counts the slots that each half of a split would get, and lets go of the rest. */
    private static int[] survey(Segment segment) {
        int[] rows = new int[2];
        for (int slot = 0; slot < segment.capacity; slot++) {
            long control = segment.control(slot);
            if (control != 0 && (!Control.has(control, Control.RETIRED) || segment.holdsLivingCrowd(slot))) {
                rows[halfOf(segment, slot)]++;
            } else if (control != 0) {
                segment.forget(slot);
            }
        }
        return rows;
    }

    private static int halfOf(Segment segment, int slot) {
        return (int) (segment.routingHash(slot) >>> (63 - segment.depth)) & 1;
    }

    private Segment sizedFor(int rows, int depth, boolean narrow) {
        int roomyDepth = shape.tuning().roomyDepth();
        Load load = depth < roomyDepth ? Load.ROOMY : shape.objectKeys() && roomyDepth > 0 ? Load.OBJECTS : Load.DENSE;
        // Stride towards the size before the last drain, but only as fast as keys really come back.
        int planned = Math.max(rows, Math.min(expectedRows - expectedRows / 8, 8 * rows));
        int capacity = (int) (planned / load.low) + 3;
        int mostUsed = Math.max(rows + 2, (int) (capacity * load.high));
        return new Segment(shape, seed, depth, narrow, hasShortcuts, capacity, mostUsed);
    }

    private void deepenTo(int depth) {
        publishing.lock();
        try {
            Segment[] current = segments;
            if (current.length < 1 << depth) {
                Segment[] doubled = new Segment[2 * current.length];
                for (int i = 0; i < doubled.length; i++) {
                    doubled[i] = current[i / 2];
                }
                segments = doubled;
            }
        } finally {
            publishing.unlock();
        }
    }

    private void publish(Segment old, long hash, Segment low, Segment high) {
        publishing.lock();
        try {
            Segment[] current = segments;
            int span = current.length >> old.depth;
            int first = indexOf(hash, current) & -span;
            for (int i = 0; i < span; i++) {
                SEGMENT.setRelease(current, first + i, i < span / 2 ? low : high);
            }
            old.replaced = true;
        } finally {
            publishing.unlock();
        }
    }

    static int indexOf(long hash, Segment[] segments) {
        return (int) (((hash >>> 32) * segments.length) >>> 32);
    }
}
