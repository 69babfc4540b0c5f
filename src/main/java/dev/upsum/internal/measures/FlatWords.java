package dev.upsum.internal.measures;

import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import org.jspecify.annotations.Nullable;

/**
 * The words of a row that follow its header and need no object: the {@linkplain Kind.Shape sums, and then the greatest}. An event
 * starts with the same words, as those of a row of that one event. Immutable.
 *
 * <p>A sum that leaves the range of long wraps, and what it lost is its <i>carry</i>. Few rows ever have one, so they are in an
 * array that is made when first needed, and a sum takes one word.
 */
final class FlatWords {
    /** The carries are the row's first reference, and each is at the place of its word. */
    static final int CARRIES = 0;

    private final int sums;

    /** Where each run of words that is kept at its greatest ends, as a place in the event. */
    private final int[] ends;

    FlatWords(int sums, int[] ends) {
        this.sums = sums;
        this.ends = ends;
    }

    static long carry(Row row, int at) {
        return row.refs[CARRIES] instanceof long[] carries ? carries[at] : 0;
    }

    /** For a row that shares its carries with no other. */
    static void setCarry(Row row, int at, long carry) {
        if (carry != 0 && row.refs[CARRIES] == null) {
            row.refs[CARRIES] = new long[row.words.length];
        }
        if (row.refs[CARRIES] instanceof long[] carries) {
            carries[at] = carry;
        }
    }

    /** Adds an event and counts it, unless it needs carries and there are none. It makes no call, and so needs no headroom. */
    boolean tryAdd(long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from) {
        int first = at + 1;
        long wraps = 0;
        for (int i = 0; i < sums; i++) {
            long before = words[first + i];
            long added = event[from + i];
            long after = before + added;
            wraps |= (before ^ after) & (added ^ after);
            words[first + i] = after;
        }
        if (wraps < 0) {
            long[] carries = (long[]) refs[ref + CARRIES];
            for (int i = 0; i < sums; i++) {
                long after = words[first + i];
                long added = event[from + i];
                if (carries == null) {
                    words[first + i] = after - added;
                } else if ((((after - added) ^ after) & (added ^ after)) < 0) {
                    carries[1 + i] += added < 0 ? -1 : 1;
                }
            }
            if (carries == null) {
                return false;
            }
        }
        int i = sums;
        for (int end : ends) {
            while (i < end && event[from + i] == words[first + i]) {
                i++;
            }
            for (boolean greater = i < end && event[from + i] > words[first + i]; greater && i < end; i++) {
                words[first + i] = event[from + i];
            }
            i = end;
        }
        words[at] += Header.ONE_EVENT;
        return true;
    }

    /** Whether {@link #tryAdd} would fail. */
    boolean lacksCarries(long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from) {
        long wraps = 0;
        for (int i = 0; i < sums; i++) {
            long after = words[at + 1 + i] + event[from + i];
            wraps |= (words[at + 1 + i] ^ after) & (event[from + i] ^ after);
        }
        return wraps < 0 && refs[ref + CARRIES] == null;
    }

    long[] newCarries() {
        return new long[1 + sums];
    }

    /** Merges these words and the count. It leaves the carries that {@code into} had as they were, since a table may share them. */
    void merge(Row into, Row from) {
        long header = Header.plusEvents(into.words[0], from.count());
        if (into.refs[CARRIES] != null
                || from.refs[CARRIES] != null
                || !tryAdd(into.words, 0, into.refs, 0, from.words, 1)) {
            long[] carries = newCarries();
            for (int at = 1; at <= sums; at++) {
                carries[at] = carry(into, at) + carry(from, at);
            }
            into.refs[CARRIES] = carries;
            boolean unused = tryAdd(into.words, 0, into.refs, 0, from.words, 1);
        }
        into.words[0] = header;
    }
}
