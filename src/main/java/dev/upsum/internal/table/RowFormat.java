package dev.upsum.internal.table;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the table needs to know about a kind of state. A state is a run of words, {@link Header} first, and a run of
 * references. An event is a run of words, and may have a value as well: the user's own, or a {@link SpelledEvent}. Immutable.
 *
 * <p>An event goes in by two steps, so that a lack of memory cannot leave half of it: {@link #prepare} allocates and
 * changes nothing, and {@link #add} changes and allocates nothing.
 */
public abstract class RowFormat {
    /** How far a key's events may stray from the order of their offers. */
    public enum Order {
        /** They reach one state in that order. */
        STRICT,
        /** They may reach it in any order. */
        ONE_STATE,
        /** They may be split over several states, though that can change how a result is rounded. */
        SPLITTABLE,
        /** Splitting them changes nothing, and costs next to nothing. */
        FREE
    }

    public final int wordCount;
    public final int refCount;
    final long[] blank;

    /** The state of no events is {@code blank}, and {@code refCount} nulls. */
    protected RowFormat(long[] blank, int refCount) {
        this.blank = blank;
        this.wordCount = blank.length;
        this.refCount = refCount;
    }

    public final Row newRow() {
        return new Row(blank.clone(), refCount);
    }

    public abstract Order order();

    /** Whether adding and merging call the user's functions, which may refuse, and which answer for their own state. */
    public abstract boolean runsUserCode();

    /** Whether it is known to refuse a merge of two states that each fit. A series then keeps one overflow, as a drain has one. */
    public boolean hasLimit() {
        return false;
    }

    /** Whether {@link #tryAdd} takes most events. */
    public boolean isBrief() {
        return false;
    }

    /** Whether {@link #heapBytes} can grow with the events. */
    public abstract boolean hasSketches();

    /** How many of a state's references are usually set. */
    public int usualRefs() {
        return refCount;
    }

    /** How many values a state holds against a limit on exact quantiles, if there is one. */
    public long exactValues(long[] words, int at) {
        return Header.count(words[at]);
    }

    /**
     * Adds the usual value, given as a long and as the bits of a double, to a state that has events. False means that nothing
     * changed. It needs no {@link Headroom}.
     *
     * @param row the state's number, which tells the place of its references
     */
    public boolean tryAdd(long[] words, int at, @Nullable Object[] refs, int row, long whole, long bits) {
        return false;
    }

    /** As the other, for an event. */
    public boolean tryAdd(long[] words, int at, @Nullable Object[] refs, int row, long[] event, int from) {
        return false;
    }

    /** An event's words in order: the name that each run of them is stored under, and its length. */
    public Map<String, Integer> eventParts() {
        return Map.of();
    }

    /** Whether an offer could have given these words, which were read from a file. */
    public boolean isEvent(long[] event, int from) {
        return true;
    }

    /** Whether {@link #tryAdd} may leave an event waiting in a row of a table. Merging from the row takes those too. */
    public boolean hasBacklog() {
        return false;
    }

    /** Makes room in the backlog. It needs {@link Headroom}. Even if it fails, the row holds the same events. */
    public void catchUp(long[] words, int at, @Nullable Object[] refs, int ref) {}

    /**
     * Reads what adding an event would, so that a loop of these waits for many at once. Step 0 is the start of each sketch, and
     * step 1 what that leads to. The result means nothing.
     */
    public long touch(long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, int step) {
        long loaded = 0;
        for (int i = ref; step == 0 && i < ref + refCount; i++) {
            // Asking for its class loads the start of an object.
            Object sketch = refs[i];
            loaded += sketch != null && sketch.getClass() == Object.class ? 1 : 0;
        }
        return loaded;
    }

    /** Replacements, with the event in them, for the references that have no room for it; null if all have. */
    public @Nullable Object @Nullable [] prepare(
            long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, @Nullable Object value) {
        return null;
    }

    /** Adds a prepared event. Unless it {@linkplain #runsUserCode runs user code} it cannot fail, given {@link Headroom}. */
    public abstract void add(
            long[] words,
            int at,
            @Nullable Object[] refs,
            int ref,
            long[] event,
            int from,
            @Nullable Object value,
            @Nullable Object @Nullable [] prepared);

    /** Adds the events of {@code from} after those of {@code into}. Neither changes nor keeps {@code from}. */
    public abstract void merge(Row into, Row from);

    /**
     * Does the part of a merge that can fail, on a row that shares its references with the table, by replacing those that lack the
     * room. Returns what is left of {@code from}, which merges in place.
     */
    public Row prepareMerge(Row into, Row from) {
        return from;
    }

    /** A merge that runs no user code. It may keep {@code from}. */
    public void absorb(Row into, Row from) {
        merge(into, from);
    }

    /** Finishes what {@link #absorb} put off, so that it is not done again at every read. */
    public void combineParts(@Nullable Object[] refs, int ref) {}

    /** A row that shares nothing that changes with {@code row}. */
    public final Row copy(Row row) {
        Row copy = newRow();
        merge(copy, row);
        return copy;
    }

    /** The heap behind a state's references. It takes no walk. */
    public abstract long heapBytes(@Nullable Object[] refs, int ref);
}
