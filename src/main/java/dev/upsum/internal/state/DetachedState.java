package dev.upsum.internal.state;

import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;

/**
 * A state outside any table, which a full stack or heap never leaves with half an event or half a merge. Checking for {@link
 * Headroom} costs several times as much as an event, so words are put back after a failure instead. A sketch cannot be, so its
 * events wait in a short log and share one check. Not thread-safe.
 */
public final class DetachedState {
    private static final int FIRST_LOGGED = 4;
    private static final int MOST_LOGGED = 16;
    private static final long[] NONE = {};

    private final Layout layout;
    private Row row;

    /** The log if there are sketches, and otherwise the row's words as they were before the event. */
    private long[] spare = NONE;

    /** The events of the log between these two are not in the row yet. */
    private int head;

    private int tail;

    /** Whether the row may have a {@link Latest} stamp from the future. The next event then cannot wait, or the stamp may pass. */
    private boolean hasMergedStamp;

    public DetachedState(Layout layout) {
        this.layout = layout;
        this.row = layout.newRow();
    }

    public void add(long[] event) {
        if (layout.refCount == 0) {
            if (!layout.isPlain() || !PlainAdd.tryAdd(row.words, 0, event, 0)) {
                addOrUndo(event);
            }
        } else if (hasMergedStamp) {
            Headroom.forEvent();
            layout.add(row, event, 0);
            hasMergedStamp = false;
        } else {
            addOrLog(event);
        }
    }

    private void addOrUndo(long[] event) {
        long[] words = row.words;
        if (spare.length == 0) {
            spare = new long[words.length];
        }
        System.arraycopy(words, 0, spare, 0, words.length);
        try {
            layout.add(row, event, 0);
        } catch (StackOverflowError noStack) {
            // A loop needs no frame.
            for (int i = 0; i < words.length; i++) {
                words[i] = spare[i];
            }
            throw noStack;
        }
    }

    private void addOrLog(long[] event) {
        int stride = layout.eventWords;
        if (tail == spare.length) {
            fold();
            if (spare.length < MOST_LOGGED * stride) {
                spare = new long[Math.max(FIRST_LOGGED * stride, 2 * spare.length)];
            }
        }
        if (head < tail || !layout.tryAdd(row.words, 0, row.refs, 0, event, 0)) {
            System.arraycopy(event, 0, spare, tail, stride);
            tail += stride;
        }
    }

    private void fold() {
        if (head < tail) {
            Headroom.forEvent();
        }
        for (; head < tail; head += layout.eventWords) {
            layout.add(row, spare, head);
        }
        head = 0;
        tail = 0;
    }

    public void merge(Row from) {
        fold();
        Row next = wordsOf(row);
        System.arraycopy(row.refs, 0, next.refs, 0, layout.refCount);
        Row rest = layout.prepareMerge(next, from);
        if (layout.refCount > 0 && row.count() > 0) {
            // The two rows share the sketches that merge in place.
            Headroom.forBatch();
        }
        layout.merge(next, rest);
        row = next;
        hasMergedStamp = layout.eventWords > Event.STAMP;
    }

    /** It changes nothing here, since Flink reads a state from two threads at once during a checkpoint. */
    public Row copy() {
        Row caughtUp = layout.copy(row);
        if (head == tail) {
            return caughtUp;
        }
        // A copy splits a fractional sum anew between its two words. That must come after the last event, as with no
        // log.
        System.arraycopy(row.words, 0, caughtUp.words, 0, layout.wordCount);
        for (int at = head; at < tail; at += layout.eventWords) {
            layout.add(caughtUp, spare, at);
        }
        Row copy = layout.copy(wordsOf(caughtUp));
        System.arraycopy(caughtUp.refs, 0, copy.refs, 0, layout.refCount);
        return copy;
    }

    private Row wordsOf(Row whole) {
        Row words = layout.newRow();
        System.arraycopy(whole.words, 0, words.words, 0, layout.wordCount);
        return words;
    }
}
