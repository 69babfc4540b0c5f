package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Buffer;
import dev.upsum.internal.engine.EventWriter;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.PlainAdd;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.Backoff;
import dev.upsum.internal.table.Padding;
import dev.upsum.internal.table.SpelledEvent;
import dev.upsum.internal.table.Table;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A log of accepted events, as primitives only: each is the name of its row, and then its words. One writer at a time appends, and
 * publishes the tail with a release store. Whoever holds the lane's monitor <i>folds</i> it, by moving the events up to the tail
 * into sub-rows or the table. Once it is full and folded it starts again from the front, which is one <i>lap</i>.
 *
 * <p>An <b>owner</b> appends with no atomic operation, and so must never need to know what a folder did meanwhile. That holds for
 * a long key with no limit, which is right in whatever table it is folded into.
 *
 * <p>A <b>sharer</b> takes {@link #state} for the few stores of an append. That lets any thread use the lane, and lets the event
 * depend on the table: a handle, or room for a key, is checked there, and whoever would spoil it {@linkplain #hold holds} the lane
 * first. It also lets a sharer <i>bypass</i> the log, and add a bare value of an object key to its sub-row at once.
 */
public final class Lane extends Padding {
    /** What became of an event. */
    enum Result {
        TAKEN,
        /** It must go the direct way. */
        REFUSED,
        /** Another writer is here. */
        IN_USE,
        HELD,
        /** The caller is to renew it, or else to clear {@link Lane#renewing}. */
        FULL,
        ENDED
    }

    /** The words of an event that is only a value, with its name. */
    static final int BARE_STRIDE = PlainAdd.NAMED_EVENT_WORDS;

    /** A new log has at most this many words, however wide its events are. */
    private static final int MOST_FIRST_WORDS = 12 * 1024;

    /** Owners find their lanes by their ids, in an array of this length. */
    static final int OWNED_SLOTS = 64;

    /** For aggregators whose threads never own a lane. */
    static final @Nullable Lane[] NO_OWNERS = new Lane[OWNED_SLOTS];

    private static final int FREE = 0;
    private static final int WRITING = 1;
    private static final int HELD = 2;
    private static final int ENDED = 3;

    private static final long[] NO_EVENTS = {};
    private static final VarHandle TAIL = field("tail");
    private static final VarHandle STATE = field("state");

    static {
        // HotSpot inlines no method whose signature names an unloaded class, and summaries never load this one.
        Class<?> unused = SpelledEvent.class;
    }

    final @Nullable Thread owner;

    /** Its place among the shared lanes. */
    final int place;

    /** Whether it is its aggregator's only lane. */
    volatile boolean alone;

    /** Whether a sharer is on its way to renew it. Others then go elsewhere, rather than queue for the monitor. */
    volatile boolean renewing;

    final LaneUse use;

    private final RowStore store;
    private final EventWriter events;
    private final Tuning tuning;
    private final int stride;
    private final SubRows subRows;
    private final @Nullable SubRowKeys keys;

    /** Replaced only between laps, by a writer who holds the monitor. */
    private long[] log;

    private volatile int tail;
    private volatile int state;

    /** Every event before this is in a sub-row or the table. */
    private volatile int folded;

    private volatile boolean hasSubRows;

    /** Nonzero while someone else uses the sub-rows, which sends sharers to the log. */
    private volatile int subRowsTaken;

    /** The part of this lap that went straight into sub-rows, as words of the log. Guarded as the log is. */
    private int bypassed;

    // Guarded by the monitor.
    private final Folder folder;
    private int valuesThisLap;

    Lane(@Nullable Thread owner, int place, RowStore store, EventWriter events, Tuning tuning, SubRowBudget budget) {
        this.owner = owner;
        this.place = place;
        this.store = store;
        this.events = events;
        this.tuning = tuning;
        this.stride = 1 + events.words();
        this.log = events.words() == 0
                ? NO_EVENTS
                : new long[stride * Math.min(tuning.firstLaneEvents(), MOST_FIRST_WORDS / stride)];
        this.use = new LaneUse(tuning);
        this.subRows = new SubRows(store, tuning.hotRows(), budget);
        this.keys = subRows.keys;
        this.folder = new Folder(store, tuning, stride, subRows);
    }

    private static VarHandle field(String name) {
        try {
            return MethodHandles.lookup().findVarHandle(Lane.class, name, int.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError(name, impossible);
        }
    }

    static int slotOf(Thread thread) {
        return (int) thread.getId() & (OWNED_SLOTS - 1);
    }

    /** The calling thread's own lane, if it has one. */
    @SuppressWarnings("ReferenceEquality")
    static @Nullable Lane own(@Nullable Lane[] owned) {
        Thread thread = Thread.currentThread();
        Lane lane = owned[slotOf(thread)];
        return lane != null && lane.owner == thread ? lane : null;
    }

    /**
     * The whole of a busy thread's offer, if events are only values. False means that nothing happened. It repeats {@link
     * #tryAppend}, since a call that was rare while the thread was not yet busy would never be inlined.
     */
    public static boolean tryOwn(@Nullable Lane[] owned, long key, long whole, double value) {
        Lane lane = own(owned);
        if (lane == null) {
            return false;
        }
        long[] words = lane.log;
        int at = (int) TAIL.get(lane);
        if (at >= words.length) {
            return false;
        }
        words[at] = key;
        Event.setValue(words, at + 1, whole, value);
        TAIL.setRelease(lane, at + BARE_STRIDE);
        return true;
    }

    /** For the owner, or a sharer who has the state. False if the lane is full. */
    boolean tryAppend(
            long name, long whole, double value, long id, long millis, int detail, @Nullable SpelledEvent spelled) {
        long[] words = log;
        int at = (int) TAIL.get(this);
        if (at + bypassed >= words.length) {
            return false;
        }
        words[at] = name;
        if (spelled == null) {
            events.write(words, at + 1, whole, value, id, millis, alone ? detail : detail | Event.STRIPED);
        } else {
            System.arraycopy(spelled.words, SpelledEvent.FROM, words, at + 1, stride - 1);
        }
        TAIL.setRelease(this, at + stride);
        return true;
    }

    /** @param lookedUp whether the row was found live in this {@code epoch}; if not, the key is a long that may be new */
    Result tryShare(
            boolean lookedUp,
            int epoch,
            long name,
            long whole,
            double value,
            long id,
            long millis,
            int detail,
            @Nullable SpelledEvent spelled) {
        int before = (int) STATE.compareAndExchange(this, FREE, WRITING);
        if (before != FREE) {
            return before == WRITING ? Result.IN_USE : before == HELD ? Result.HELD : Result.ENDED;
        }
        try {
            Result result = !isCurrent(lookedUp, epoch)
                    ? Result.REFUSED
                    : tryAppend(name, whole, value, id, millis, detail, spelled)
                            ? Result.TAKEN
                            : renewing ? Result.IN_USE : Result.FULL;
            if (result == Result.FULL) {
                renewing = true;
                state = FREE;
            } else {
                STATE.setRelease(this, FREE);
            }
            return result;
        } catch (Throwable fromTheClockOrTheStack) {
            // A store needs no frame, where the call above does.
            state = FREE;
            throw fromTheClockOrTheStack;
        }
    }

    /** As the other, for an event that is only a value, when nothing is in the way. */
    boolean tryShare(boolean lookedUp, int epoch, long name, long whole, double value) {
        if (!STATE.compareAndSet(this, FREE, WRITING)) {
            return false;
        }
        try {
            long[] words = log;
            int at = tail;
            boolean fits = at + bypassed < words.length && isCurrent(lookedUp, epoch);
            if (fits) {
                words[at] = name;
                Event.setValue(words, at + 1, whole, value);
                TAIL.setRelease(this, at + BARE_STRIDE);
            }
            STATE.setRelease(this, FREE);
            return fits;
        } catch (StackOverflowError noStack) {
            state = FREE;
            throw noStack;
        }
    }

    private boolean isCurrent(boolean lookedUp, int epoch) {
        return lookedUp ? epoch == store.epoch() : store.takesUnknownKeys();
    }

    /**
     * Adds a value straight to the sub-row of an object key, if it has one and nothing is in the way.
     *
     * @param bucket null if there are no time buckets
     */
    boolean tryBypass(@Nullable Table bucket, long word, Object key, long whole, double value) {
        SubRowKeys known = keys;
        if (known == null) {
            return false;
        }
        int generation = known.generation();
        int row = known.find(bucket == null ? 0 : bucket.number, word, key);
        if (row == SubRowKeys.ABSENT || !STATE.compareAndSet(this, FREE, WRITING)) {
            return false;
        }
        boolean added = false;
        try {
            int lapIsOver = (log.length - 1 - tail - bypassed) >>> 31;
            // One branch for the rare cases, since HotSpot compiles the whole offer again whenever another is first
            // taken.
            added = (subRowsTaken | (generation ^ known.generation()) | lapIsOver) == 0
                    && subRows.tryAddValue(row, bucket, whole, value);
            bypassed += added ? BARE_STRIDE : 0;
            STATE.setRelease(this, FREE);
        } catch (StackOverflowError noStack) {
            state = FREE;
            if (!added) {
                throw noStack;
            }
        }
        return added;
    }

    /** As the other, for an event that is spelled out. One method for both would cost summaries about a tenth of their speed. */
    boolean tryBypass(@Nullable Table bucket, long word, Object key, SpelledEvent event) {
        SubRowKeys known = keys;
        if (known == null) {
            return false;
        }
        int generation = known.generation();
        int row = known.find(bucket == null ? 0 : bucket.number, word, key);
        if (row == SubRowKeys.ABSENT || !STATE.compareAndSet(this, FREE, WRITING)) {
            return false;
        }
        boolean added = false;
        try {
            int lapIsOver = (log.length - 1 - tail - bypassed) >>> 31;
            added = (subRowsTaken | (generation ^ known.generation()) | lapIsOver) == 0
                    && subRows.tryAddEvent(row, bucket, event);
            bypassed += added ? stride : 0;
            STATE.setRelease(this, FREE);
        } catch (StackOverflowError noStack) {
            state = FREE;
            if (!added) {
                throw noStack;
            }
        }
        return added;
    }

    Object ownKey(@Nullable Table bucket, long word, Object key) {
        return keys == null ? key : keys.ownKey(bucket == null ? 0 : bucket.number, word, key);
    }

    /** For the owner: appends values as {@link #tryAppend} does, and returns where it met a full lane or one that is not finite. */
    int appendFinite(long[] names, double[] values, int from, int to) {
        long[] words = log;
        int at = (int) TAIL.get(this);
        int i = from;
        for (; i < to && at < words.length && Double.isFinite(values[i]); i++, at += BARE_STRIDE) {
            Event.setValue(words, at + 1, Values.wholeOf(values[i]), Values.normalized(values[i]));
            words[at] = names[i];
        }
        TAIL.setRelease(this, at);
        return i;
    }

    boolean isInUse() {
        return state == WRITING;
    }

    /** Adds a value of a user's aggregate to its sub-row. {@code ENDED} means that the lane has, or should be. */
    synchronized Result tryAdd(int epoch, long handle, Object value) {
        boolean lapEnds = ++valuesThisLap > tuning.firstLaneEvents();
        valuesThisLap = lapEnds ? 0 : valuesThisLap;
        if (state == ENDED || (lapEnds && !use.endLap(tuning.firstLaneEvents()))) {
            return Result.ENDED;
        }
        if (epoch != store.epoch()) {
            return Result.REFUSED;
        }
        use.noteFiller();
        // There is no log, so this keeps nobody out. It only sends others to another lane.
        STATE.setOpaque(this, WRITING);
        try {
            if (!hasSubRows) {
                hasSubRows = true;
            }
            return folder.tryAdd(handle, value) ? Result.TAKEN : Result.REFUSED;
        } finally {
            state = FREE;
        }
    }

    synchronized void awaitHolder() {
        // Whoever has the state for more than an append has the monitor too.
        VarHandle.acquireFence();
    }

    /** Folds a full lane and starts its next lap. Returns whether the lane is still worth having. */
    synchronized boolean renew() {
        int before = lock(WRITING);
        try {
            if (before != FREE || tail + bypassed < log.length) {
                return true;
            }
            fold();
            folder.noteHits(bypassed / stride);
            int lapEvents = log.length / stride;
            long[] next = folder.wantsLargerBatches(lapEvents) && 2 * log.length <= BARE_STRIDE * tuning.laneEvents()
                    ? new long[2 * log.length]
                    : log;
            folder.rewind();
            log = next;
            // A reader who finds the two equal skips the lane, which at this moment is right whatever it reads.
            folded = 0;
            tail = 0;
            bypassed = 0;
            return use.endLap(lapEvents);
        } finally {
            renewing = false;
            state = before;
        }
    }

    synchronized boolean wasFilledAgainByCaller() {
        return use.noteFiller();
    }

    /** Keeps sharers out. The caller holds the monitor, and stores the result back when it is done. */
    private int lock(int as) {
        for (int attempt = 0; ; attempt++) {
            int before = state;
            if (before >= HELD || (before == FREE && STATE.compareAndSet(this, FREE, as))) {
                return before;
            }
            Backoff.pause(attempt);
        }
    }

    /** Keeps sharers from the sub-rows, but not from the log. The caller holds the monitor, and clears the flag when it is done. */
    private void takeSubRows() {
        subRowsTaken = 1;
        // One who takes the state after this sees the flag.
        for (int attempt = 0; keys != null && state == WRITING; attempt++) {
            Backoff.pause(attempt);
        }
    }

    private void fold() {
        int end = tail;
        if (folded != end) {
            if (!hasSubRows && folder.mayUseSubRows(alone)) {
                hasSubRows = true;
            }
            folder.fold(log, end, alone);
            folded = end;
        }
        if (hasSubRows && subRows.size() == 0) {
            hasSubRows = false;
        }
    }

    /** Whether a read has nothing to do here. It takes no lock. */
    boolean isSettled() {
        return !hasPendingEvents() && !hasSubRows;
    }

    boolean hasPendingEvents() {
        return tail != folded;
    }

    /** For tests. */
    boolean wasBypassed() {
        return bypassed > 0;
    }

    boolean hasSubRows() {
        return hasSubRows;
    }

    /** Folds. Returns whether the lane is not worth having, as its own writer keeps reading or has gone quiet. */
    synchronized boolean settle() {
        try {
            takeSubRows();
            boolean idle = !hasPendingEvents();
            fold();
            use.noteRead(Math.max(tuning.firstLaneEvents(), log.length / stride));
            boolean unwanted = use.isOverRead() || (idle && use.isCold());
            if (unwanted) {
                // An owner may never come back to end its lane, and until then readers should have no cause to lock it.
                dropSubRows();
            }
            return unwanted;
        } finally {
            subRowsTaken = 0;
        }
    }

    /** Runs a step that opens no sub-row. */
    synchronized void withSubRows(Consumer<SubRows> step) {
        try {
            takeSubRows();
            step.accept(subRows);
        } finally {
            subRowsTaken = 0;
        }
    }

    private void dropSubRows() {
        subRows.clear();
        hasSubRows = false;
    }

    synchronized void hold(Buffer.SubRowPolicy policy, Runnable action) {
        int before = lock(HELD);
        try {
            fold();
            if (policy == Buffer.SubRowPolicy.DROP) {
                dropSubRows();
            }
            action.run();
        } finally {
            state = before;
        }
    }

    /** Empties the lane for good. It is shared, or its owner is dead or is the caller. */
    synchronized void end() {
        int before = lock(HELD);
        try {
            fold();
            dropSubRows();
            before = ENDED;
        } finally {
            state = before;
        }
    }

    /** Leaves an owned lane only its log. */
    synchronized void shrink() {
        fold();
        folder.release();
        hasSubRows = false;
    }

    synchronized long heapBytes() {
        return 400 + 8L * log.length + folder.heapBytes();
    }
}
