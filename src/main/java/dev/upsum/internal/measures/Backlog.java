package dev.upsum.internal.measures;

import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Events that a busy row in a table has counted, and that its nested measures have yet to see. Sketches lie scattered over the heap,
 * and fetching them once for many events costs a fraction of fetching them for each. Immutable.
 *
 * <p>The row's last word is the length in use of an array, which is its last reference. That holds the nested words of each event.
 */
final class Backlog {
    private static final int EVENTS = 16;

    /** A row gets its array after this many events, so that quiet keys pay nothing. */
    private static final int BUSY_EVENTS = 32;

    private final Part[] parts;
    private final int lengthAt;
    private final int arrayAt;

    // The nested words of an event.
    private final int first;
    private final int width;

    Backlog(Part[] parts, int lengthAt, int arrayAt) {
        this.parts = parts;
        this.lengthAt = lengthAt;
        this.arrayAt = arrayAt;
        this.first = Arrays.stream(parts).mapToInt(Part::from).min().orElseThrow();
        this.width =
                Arrays.stream(parts).mapToInt(part -> part.kind().eventWords()).sum();
    }

    /** Takes an event, if there is room and the flat words take their share. No call follows the first change that counts. */
    boolean tryAdd(FlatWords flat, long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from) {
        if (!hasRoom(words, at, refs, ref) || !(refs[ref + arrayAt] instanceof long[] events)) {
            return false;
        }
        int length = (int) words[at + lengthAt];
        for (int i = 0; i < width; i++) {
            events[length + i] = event[from + first + i];
        }
        boolean added = flat.tryAdd(words, at, refs, ref, event, from);
        words[at + lengthAt] = added ? length + width : length;
        return added;
    }

    /** It does not wait for the array to be fetched. */
    boolean hasRoom(long[] words, int at, @Nullable Object[] refs, int ref) {
        return refs[ref + arrayAt] != null && words[at + lengthAt] < (long) EVENTS * width;
    }

    /** Reads where the next event goes, if it {@link #hasRoom}. */
    long touch(long[] words, int at, @Nullable Object[] refs, int ref) {
        int length = (int) words[at + lengthAt];
        return refs[ref + arrayAt] instanceof long[] events ? events[length] + events[length + width - 1] : 0;
    }

    /** See {@link MeasureFormat#catchUp}. A measure's word for an event is cleared as it takes it, so a failure loses nothing. */
    void catchUp(long[] words, int at, @Nullable Object[] refs, int ref) {
        if (!(refs[ref + arrayAt] instanceof long[] events)) {
            if (Header.count(words[at]) >= BUSY_EVENTS) {
                refs[ref + arrayAt] = new long[EVENTS * width];
            }
            return;
        }
        int end = (int) words[at + lengthAt] - first;
        long loaded = 0;
        for (int start = -first; start < end; start += width) {
            for (Part part : parts) {
                loaded += part.touch(words, at, refs, ref, events, start);
            }
        }
        for (Part part : parts) {
            for (int start = -first; start < end; start += width) {
                add(part, words, at, refs, ref, events, start);
                events[start + part.from()] = 0;
            }
        }
        words[at + lengthAt] = 0;
        // The compiler drops loads whose values nobody keeps.
        events[0] = loaded;
    }

    boolean isEmpty(Row row) {
        return row.words[lengthAt] == 0;
    }

    /** Adds the waiting events of {@code from} to the sketches of {@code into}. They may be one row, which then has none left. */
    void addTo(Row into, Row from) {
        if (from.refs[arrayAt] instanceof long[] events) {
            for (Part part : parts) {
                for (int start = -first; start < from.words[lengthAt] - first; start += width) {
                    add(part, into.words, 0, into.refs, 0, events, start);
                }
            }
        }
        into.words[lengthAt] = 0;
    }

    private static void add(
            Part part, long[] words, int at, @Nullable Object[] refs, int ref, long[] events, int start) {
        if (part.takes(events, start)) {
            part.add(words, at, refs, ref, events, start, part.prepare(words, at, refs, ref, events, start));
        }
    }

    long heapBytes(@Nullable Object[] refs, int ref) {
        return refs[ref + arrayAt] == null ? 0 : 16 + 8L * EVENTS * width;
    }
}
