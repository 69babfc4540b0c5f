package dev.upsum.internal.table;

import org.jspecify.annotations.Nullable;

/**
 * The sub-rows of hot keys, in one flat array. A stripe has one sub-row in each lane, and a lane's sub-rows lie
 * together, so threads write to different cache lines without padding each.
 *
 * <p>Each sub-row carries its key, and lies where that key's word points if there is room. That is the shortcut: a
 * writer goes straight to its sub-row without probing the table. A sub-row is retired whenever its stripe is not in use,
 * so a writer that gets its lock and then finds its key there is in the right place.
 */
public final class StripePool extends Rows {
    /** Keeps the array's length, which every writer reads, off the cache lines that they write. */
    private static final int PADDING_WORDS = 16;

    private static final int FIRST_AT = PADDING_WORDS + 1;
    private static final int NOT_ENTERED = -1;

    final int size;

    private final int shift;
    private final Lanes lanes;

    /** The size is a power of two. */
    StripePool(Shape shape, int size) {
        super(
                shape.format(),
                shape.format().blank.length,
                shape.format().refCount + (shape.objectKeys() ? 1 : 0),
                size * shape.tuning().lanes(),
                PADDING_WORDS);
        this.size = size;
        this.shift = Integer.numberOfTrailingZeros(size);
        this.lanes = new Lanes(shape.tuning().lanes());
    }

    /** As {@link Table#tryUpdate}, for a key that has a shortcut. */
    public boolean tryUpdate(long word, @Nullable Object key, QuickUpdate update, long whole, double value) {
        // This is tryEnter with the row's width a constant and its control word kept at hand, which halves the time.
        long[] state = words;
        int row = ownRow(home(word));
        int at = row * QuickUpdate.ROW_WORDS + FIRST_AT;
        if (state[at - 1] != word) {
            row ^= 1;
            at = row * QuickUpdate.ROW_WORDS + FIRST_AT;
            if (state[at - 1] != word) {
                return false;
            }
        }
        long control = Control.read(state, at);
        if (!tryLock(state, at, control)) {
            return false;
        }
        long next = state[at - 1] == word && (key == null || holdsKey(row, key))
                ? update.apply(state, at, control, whole, value)
                : control;
        Control.publish(state, at, next);
        return next != control;
    }

    /** As {@link Table#update}, for a key that has a shortcut, in a table that is not narrow. */
    public boolean tryUpdate(long word, @Nullable Object key, Update update, long whole, double value, long id) {
        int row = tryEnter(word, key);
        if (row == NOT_ENTERED) {
            return false;
        }
        try {
            update.apply(words, at(row), refs, ref(row), whole, value, id, 0, 0, null);
            return true;
        } finally {
            unlock(row);
        }
    }

    private int tryEnter(long word, @Nullable Object key) {
        long[] state = words;
        int row = ownRow(home(word));
        if (state[at(row) - 1] != word) {
            row ^= 1;
            if (state[at(row) - 1] != word) {
                return NOT_ENTERED;
            }
        }
        int at = at(row);
        if (!tryLock(state, at, control(row))) {
            return NOT_ENTERED;
        }
        // Check again under the lock: the stripe may have passed to another key.
        if (state[at - 1] == word && (key == null || holdsKey(row, key))) {
            return row;
        }
        unlock(row);
        return NOT_ENTERED;
    }

    private boolean holdsKey(int row, Object key) {
        try {
            return Segment.sameKey(key, refs[ref(row + 1) - 1]);
        } catch (RuntimeException | Error fromEquals) {
            unlock(row);
            throw fromEquals;
        }
    }

    /** Locks a sub-row for a writer that came by way of the table's row, which was {@code pointer}. */
    boolean tryEnter(int row, Segment segment, int slot, long pointer) {
        if (!tryLock(words, at(row), control(row))) {
            return false;
        }
        if (segment.control(slot) != pointer) {
            unlock(row);
            return false;
        }
        return true;
    }

    private boolean tryLock(long[] state, int at, long control) {
        if ((control & Control.FLAGS) == Control.USED && Control.tryLock(state, at, control)) {
            return true;
        }
        if ((control & (Control.USED | Control.RETIRED)) == Control.USED) {
            lanes.change();
        }
        return false;
    }

    /** The shortcut looks here, and at the other stripe of the same pair. */
    int home(long word) {
        return (int) ((word * 0x9E3779B97F4A7C15L) >>> -shift);
    }

    /** A word whose shortcut does not lead to this stripe. */
    long wordThatMisses(int stripe) {
        return stripe / 2 == home(0) / 2 ? 1 : 0;
    }

    int ownRow(int stripe) {
        return row(stripe, lanes.current());
    }

    int row(int stripe, int lane) {
        return (lane << shift) + stripe;
    }

    /** Gives a sub-row that is not in use to a key, blank and locked. */
    void assign(int row, long word, @Nullable Object key) {
        words[at(row) - 1] = word;
        if (refWidth > format.refCount) {
            refs[ref(row + 1) - 1] = key;
        }
        clear(row);
    }

    /** Ends the use of a locked sub-row. */
    void release(int row, int stripe) {
        assign(row, wordThatMisses(stripe), null);
        retire(row);
    }
}
