package dev.upsum.internal.table;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What is new in a segment whose rows outlive drains: a second state for each row that has changed, and only for those. Guarded by
 * the segment's lock.
 */
final class Undrained {
    private static final int[] NO_PLACES = {};

    Rows rows;

    /** How many of the rows have events. */
    int live;

    private final RowFormat format;

    /** Where each row of the segment last had its second state. A drain leaves this stale, so the key confirms it. */
    private int[] places = NO_PLACES;

    private @Nullable Rows next;

    Undrained(RowFormat format, boolean objectKeys) {
        this.format = format;
        this.rows = new Rows(format, objectKeys, 0);
    }

    @SuppressWarnings("ReferenceEquality") // Both hold the same object.
    int find(int row, Rows all) {
        int place = row < places.length ? places[row] : Integer.MAX_VALUE;
        boolean holds = place < rows.size() && rows.word(place) == all.word(row) && rows.key(place) == all.key(row);
        return holds ? place : Segment.ABSENT;
    }

    /** As {@link #find}, but adds a state with no events if there is none. */
    int rowFor(int row, Rows all) {
        int place = find(row, all);
        if (place == Segment.ABSENT) {
            if (row >= places.length) {
                places = Arrays.copyOf(places, all.size() + all.size() / 4);
            }
            place = rows.append(all.word(row), all.key(row));
            places[row] = place;
        }
        return place;
    }

    /** As many keys will probably change again, and their offers should not have to allocate. */
    void prepareHandOver(boolean withRoom) {
        if (next == null) {
            next = new Rows(format, rows.hasObjectKeys(), withRoom ? live : 0);
        }
    }

    /** Returns the bytes of the sketches that went. */
    long handOver() {
        long bytes = 0;
        for (int row = 0; format.refCount > 0 && row < rows.size(); row++) {
            bytes += rows.sketchBytes(row);
        }
        rows = Objects.requireNonNull(next);
        next = null;
        return bytes;
    }

    long arrayBytes() {
        return 48 + rows.arrayBytes() + 4L * places.length;
    }
}
