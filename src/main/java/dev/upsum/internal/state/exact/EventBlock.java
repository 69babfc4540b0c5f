package dev.upsum.internal.state.exact;

import dev.upsum.internal.state.exact.ExactKind.EventVisitor;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Up to 65,535 events, as an array of {@link SortKeys} and one of {@link EventShape} records.
 *
 * <p>A sorted block never changes. An unsorted one is only appended to, by its one owner; others get a {@link #frozen}
 * view of the same arrays, whose events no append touches.
 */
final class EventBlock {
    /** A sorted block repeats every so-manieth key as a fence: a histogram of itself, and an index into itself. */
    static final int FENCE_SPACING = 32;

    private static final long[] NO_KEYS = {};
    private static final byte[] NO_RECORDS = {};
    private static final int OBJECT_BYTES = 64;
    private static final int ARRAY_HEADER_BYTES = 16;

    private long[] keys = NO_KEYS;
    private byte[] records = NO_RECORDS;
    private long[] fences = NO_KEYS;
    private EventShape shape;
    private int size;
    private int capacity;
    private boolean sorted;
    private int firstFence;
    /** More than any arrival number in the block; more than its size once events have been filtered out. */
    private int arrivals;

    // Bounds on the events' times, not always tight.
    private long earliest = Long.MAX_VALUE;
    private long latest = Long.MIN_VALUE;

    EventBlock(EventShape shape) {
        this.shape = shape;
    }

    int size() {
        return size;
    }

    int arrivals() {
        return arrivals;
    }

    long[] keys() {
        return keys;
    }

    long[] fences() {
        return fences;
    }

    /** The index of the key that the first fence repeats. */
    int firstFence() {
        return firstFence;
    }

    /** Whether it is sorted and fenced. A block too small to have a fence counts as unsorted. */
    boolean isSorted() {
        return sorted;
    }

    /** @param limit the size at which the owner will stop appending, so that no room is made beyond it */
    void append(double value, int residual, long millis, int nanos, boolean hasId, long idHash, int limit) {
        long newEarliest = Math.min(earliest, millis);
        long newLatest = Math.max(latest, millis);
        EventShape needed = shape.fitting(newLatest - newEarliest, residual, nanos, hasId);
        if (size == capacity || !needed.equals(shape)) {
            makeRoom(needed, limit);
        }
        keys[size] = SortKeys.of(value);
        shape.setArrival(records, size, arrivals);
        shape.write(records, size, residual, millis, nanos, hasId, idHash);
        // Only now does the event count: any call above may fail for want of memory or stack.
        earliest = newEarliest;
        latest = newLatest;
        size++;
        arrivals++;
    }

    boolean hasRoomFor(int residual, long millis, int nanos, boolean hasId) {
        long span = Math.max(latest, millis) - Math.min(earliest, millis);
        return size < capacity && shape.fitting(span, residual, nanos, hasId).equals(shape);
    }

    private void makeRoom(EventShape needed, int limit) {
        int room = size < capacity ? capacity : Math.max(size + 1, Math.min(limit, 2 * size + 2));
        long[] newKeys = Arrays.copyOf(keys, room);
        records = recordsAs(needed, room);
        keys = newKeys;
        shape = needed;
        capacity = room;
    }

    /** A new array of this block's records in a shape at least as wide. */
    private byte[] recordsAs(EventShape wider, int room) {
        if (wider.recordBytes == 0) {
            return NO_RECORDS;
        }
        byte[] copy = new byte[room * wider.recordBytes];
        if (wider.equals(shape)) {
            System.arraycopy(records, 0, copy, 0, size * shape.recordBytes);
            return copy;
        }
        for (int i = 0; i < size; i++) {
            int index = i;
            visit(
                    i,
                    (value, residual, millis, nanos, hasId, idHash) ->
                            wider.write(copy, index, residual, millis, nanos, hasId, idHash));
            if (shape.keepsOrder()) {
                wider.setArrival(copy, i, shape.arrival(records, i));
            }
        }
        return copy;
    }

    /** The events so far of an unsorted block. Having no spare capacity, the view copies before it appends. */
    EventBlock frozen() {
        return holding(keys, records, size);
    }

    private EventBlock holding(long[] someKeys, byte[] someRecords, int count) {
        EventBlock block = new EventBlock(shape);
        block.keys = someKeys;
        block.records = someRecords;
        block.size = count;
        block.capacity = count;
        block.arrivals = arrivals;
        block.earliest = earliest;
        block.latest = latest;
        return block;
    }

    /** A new sorted block of the events of this sorted or empty block, and those of one that arrived later. */
    EventBlock sortedWith(EventBlock later) {
        long newEarliest = Math.min(earliest, later.earliest);
        long newLatest = Math.max(latest, later.latest);
        EventShape both = shape.fitting(newLatest - newEarliest, later.shape);
        int width = both.recordBytes;
        byte[] ownRecords = both.equals(shape) ? records : recordsAs(both, size);
        byte[] laterRecords = both.equals(later.shape) ? later.records : later.recordsAs(both, later.size);
        int total = size + later.size;
        long[] newKeys = new long[total];
        byte[] newRecords = width == 0 ? NO_RECORDS : new byte[total * width];

        int taken = 0;
        int inserted = 0;
        for (int index : SortKeys.order(later.keys, later.size)) {
            long key = later.keys[index];
            int end = taken;
            while (end < size && keys[end] <= key) {
                end++;
            }
            System.arraycopy(keys, taken, newKeys, taken + inserted, end - taken);
            System.arraycopy(ownRecords, taken * width, newRecords, (taken + inserted) * width, (end - taken) * width);
            taken = end;
            newKeys[taken + inserted] = key;
            both.copy(laterRecords, index, newRecords, taken + inserted);
            if (both.keepsOrder()) {
                both.setArrival(newRecords, taken + inserted, arrivals + both.arrival(laterRecords, index));
            }
            inserted++;
        }
        System.arraycopy(keys, taken, newKeys, taken + inserted, size - taken);
        System.arraycopy(ownRecords, taken * width, newRecords, (taken + inserted) * width, (size - taken) * width);

        EventBlock merged = holding(newKeys, newRecords, total);
        merged.shape = both;
        merged.arrivals += later.arrivals;
        merged.earliest = newEarliest;
        merged.latest = newLatest;
        merged.putUpFences();
        return merged;
    }

    private void putUpFences() {
        if (size < FENCE_SPACING) {
            return;
        }
        sorted = true;
        // A random start makes the fences an unbiased sample, so that the errors of many blocks cancel.
        firstFence = ThreadLocalRandom.current().nextInt(FENCE_SPACING);
        fences = new long[(size - firstFence + FENCE_SPACING - 1) / FENCE_SPACING];
        for (int i = 0; i < fences.length; i++) {
            fences[i] = keys[firstFence + i * FENCE_SPACING];
        }
    }

    /** The events in {@code [fromMillis, toMillis)}, sorted if these are. May be empty. */
    EventBlock between(long fromMillis, long toMillis) {
        if (earliest >= fromMillis && latest < toMillis) {
            return isSorted() ? this : frozen();
        }
        if (latest < fromMillis || earliest >= toMillis) {
            return new EventBlock(shape);
        }
        char[] kept = new char[size];
        int count = 0;
        for (int i = 0; i < size; i++) {
            long millis = shape.millis(records, i, earliest);
            kept[count] = (char) i;
            count += (millis >= fromMillis ? 1 : 0) & (millis < toMillis ? 1 : 0);
        }
        EventBlock part = holding(new long[count], new byte[count * shape.recordBytes], count);
        for (int i = 0; i < count; i++) {
            part.keys[i] = keys[kept[i]];
            shape.copy(records, kept[i], part.records, i);
        }
        if (isSorted()) {
            part.putUpFences();
        }
        return part;
    }

    /** Visits the events, in their order of arrival if the shape keeps it. */
    void replay(EventVisitor visitor) {
        if (!shape.keepsOrder()) {
            for (int i = 0; i < size; i++) {
                visit(i, visitor);
            }
            return;
        }
        char[] indexPlusOne = new char[arrivals];
        for (int i = 0; i < size; i++) {
            indexPlusOne[shape.arrival(records, i)] = (char) (i + 1);
        }
        for (int slot : indexPlusOne) {
            if (slot != 0) {
                visit(slot - 1, visitor);
            }
        }
    }

    private void visit(int index, EventVisitor visitor) {
        shape.read(records, index, SortKeys.valueOf(keys[index]), earliest, visitor);
    }

    int countAtMost(long key) {
        int low = 0;
        if (isSorted()) {
            for (int high = size(); low < high; ) {
                int middle = (low + high) >>> 1;
                low = keys[middle] <= key ? middle + 1 : low;
                high = keys[middle] <= key ? high : middle;
            }
        } else {
            for (int i = 0; i < size(); i++) {
                low += keys[i] <= key ? 1 : 0;
            }
        }
        return low;
    }

    long heapBytes() {
        return OBJECT_BYTES
                + arrayBytes((long) keys.length * Long.BYTES)
                + arrayBytes((long) fences.length * Long.BYTES)
                + arrayBytes(records.length);
    }

    private static long arrayBytes(long contents) {
        return contents == 0 ? 0 : ARRAY_HEADER_BYTES + contents;
    }
}
