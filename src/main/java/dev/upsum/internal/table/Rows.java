package dev.upsum.internal.table;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Rows of one format in two flat arrays, each with its own lock. Only the holder of a row's lock touches its state. */
class Rows {
    final RowFormat format;
    final long[] words;
    final @Nullable Object[] refs;
    /** Words from one row to the next: the key's word, then the state. */
    final int width;
    /** References from one row to the next; the format's come first. */
    final int refWidth;

    private final int firstAt;
    private final int stateWords;

    Rows(RowFormat format, int stateWords, int refWidth, int rows, int paddingWords) {
        this.format = format;
        this.stateWords = stateWords;
        this.width = stateWords + 1;
        this.refWidth = refWidth;
        this.firstAt = paddingWords + 1;
        this.words = new long[Math.multiplyExact(rows, width) + 2 * paddingWords];
        this.refs = refWidth == 0 ? Row.NO_REFS : new Object[rows * refWidth];
    }

    /** Where the row's control word is. */
    final int at(int row) {
        return row * width + firstAt;
    }

    final int ref(int row) {
        return row * refWidth;
    }

    final long control(int row) {
        return Control.read(words, at(row));
    }

    /** Waits for the row's lock. False if the row is unused or retired. */
    final boolean lock(int row) {
        for (int attempt = 0; ; attempt++) {
            long control = control(row);
            if (control == 0 || Control.has(control, Control.RETIRED)) {
                return false;
            }
            if (!Control.has(control, Control.LOCKED) && Control.tryLock(words, at(row), control)) {
                return true;
            }
            Backoff.pause(attempt);
        }
    }

    final void unlock(int row) {
        Control.publish(words, at(row), words[at(row)] & ~Control.LOCKED);
    }

    /** Unlocks the row and turns away every writer that has already found it. */
    final void retire(int row) {
        Control.publish(words, at(row), Control.USED | Control.RETIRED);
    }

    /** The locked row's state, sharing its references. */
    final Row peek(int row) {
        long[] state = new long[format.blank.length];
        System.arraycopy(words, at(row), state, 0, stateWords);
        state[0] &= ~Control.FLAGS;
        Row peeked = new Row(state, format.refCount);
        System.arraycopy(refs, ref(row), peeked.refs, 0, format.refCount);
        return peeked;
    }

    /** Replaces the locked row's state, and keeps the references of {@code state}. */
    final void put(int row, Row state) {
        putWords(row, state.words);
        System.arraycopy(state.refs, 0, refs, ref(row), format.refCount);
    }

    /** Leaves the row blank and locked. */
    final void clear(int row) {
        Arrays.fill(refs, ref(row), ref(row) + format.refCount, null);
        putWords(row, format.blank);
    }

    private void putWords(int row, long[] state) {
        int at = at(row);
        for (int i = 1; i < stateWords; i++) {
            words[at + i] = state[i];
        }
        Control.publish(words, at, state[0] | Control.USED | Control.LOCKED);
    }

    final long arrayBytes() {
        return 8L * words.length + 4L * refs.length;
    }
}
