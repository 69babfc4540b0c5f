package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Buffer;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EventWriter;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.table.Backoff;
import dev.upsum.internal.table.Headroom;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The lanes of a busy aggregator, and who has which. Thread-safe; the set of lanes changes only under the gate.
 *
 * <p>A thread starts in a <i>shared</i> lane, and moves to another when it meets someone there. If it fills one twice running, and
 * its events depend on nothing in the table, it gets a lane of its <i>own</i>. A lane ends when its writer reads too often, or it is filled too
 * slowly. A shared one can be ended by anybody. An owner may be between finding its lane and storing into it, so its lane ends only
 * when the owner says so or has died; until then every reader looks into it.
 */
final class Lanes implements Buffer {
    private static final int GROUPS = 256;

    /** For aggregators that have not been busy. */
    static final @Nullable Lane[] NONE_CHOSEN = new Lane[GROUPS];

    private static final VarHandle CHOSEN = MethodHandles.arrayElementVarHandle(Lane[].class);
    private static final long NOBODY = Long.MIN_VALUE;
    private static final long OVERDUE_NANOS = 1_000_000;
    private static final int MOST_YIELDS = 10;
    private static final long WAKE_UP_GAP_NANOS = 500_000;
    private static final long MOST_SLEEP_NANOS = 100_000_000;

    private final @Nullable Lane[] owned;

    private final Engine<?, ?> engine;
    private final RowStore store;
    private final EventWriter events;
    private final Tuning tuning;
    private final SubRowBudget budget;
    private final boolean mayOwn;
    private final AtomicReferenceArray<@Nullable Lane> shared;

    /** The shared lane that each group of threads last used. Racy on purpose: any lane is correct. */
    final @Nullable Lane[] chosen = new Lane[GROUPS];

    private final AtomicLong lastWakeUp = new AtomicLong(System.nanoTime());

    private volatile Lane[] all = {};

    /** When a reader began to wait for a lane. Readers overwrite each other, which at worst costs one of them time. */
    private volatile long waitingSince = NOBODY;

    Lanes(Engine<?, ?> engine, EventWriter events, @Nullable Lane[] owned) {
        this.owned = owned;
        this.engine = engine;
        this.store = engine.store;
        this.events = events;
        this.tuning = engine.options.tuning();
        this.budget = new SubRowBudget(tuning);
        this.shared = new AtomicReferenceArray<>(tuning.lanes());
        this.mayOwn = mayBeOwned(engine);
    }

    /** Whether an event is right in whatever table it is folded into. */
    static boolean mayBeOwned(Engine<?, ?> engine) {
        return !engine.keyType.hasObject()
                && engine.options.maxKeys() == Options.UNLIMITED
                && engine.options.tuning().route() != Tuning.Route.SHARED;
    }

    private static int group() {
        return (int) Thread.currentThread().getId() & (GROUPS - 1);
    }

    static @Nullable Lane chosenIn(@Nullable Lane[] chosen) {
        return (Lane) CHOSEN.getAcquire(chosen, group());
    }

    /** The calling thread's shared lane, which may have ended. */
    Lane shared() {
        Lane lane = chosenIn(chosen);
        return lane != null ? lane : choose(0);
    }

    /** Moves the calling thread on from a shared lane in which it has met another writer. */
    Lane after(Lane taken) {
        return choose((taken.place + 1) % shared.length());
    }

    private Lane choose(int place) {
        Lane lane = shared.get(place);
        lane = lane != null ? lane : openShared(place);
        CHOSEN.setRelease(chosen, group(), lane);
        return lane;
    }

    private Lane openShared(int place) {
        Lane[] opened = new Lane[1];
        store.withGate(() -> {
            Lane lane = shared.get(place);
            opened[0] = lane != null ? lane : open(null, place);
            shared.set(place, opened[0]);
        });
        return opened[0];
    }

    private Lane open(@Nullable Thread owner, int place) {
        makeRoomForAnother();
        Lane lane = new Lane(owner, place, store, events, tuning, budget);
        Lane[] more = Arrays.copyOf(all, all.length + 1);
        more[all.length] = lane;
        publish(more);
        return lane;
    }

    /** An idle lane would never notice that its share has shrunk. */
    private void makeRoomForAnother() {
        if (store.settings().format().hasSketches()) {
            budget.divideAmong(all.length + 1);
            for (Lane lane : all) {
                lane.withSubRows(SubRows::shrinkToFit);
            }
        }
    }

    private void publish(Lane[] lanes) {
        budget.divideAmong(lanes.length);
        for (Lane lane : lanes) {
            lane.alone = lanes.length == 1;
        }
        all = lanes;
    }

    /**
     * For a thread that has met another writer in every lane. There are then more busy threads than lanes, and those in the
     * lanes are probably waiting for a core. Sleepers wake one by one, since a crowd would take the cores back at once.
     */
    void standBack() {
        long now = System.nanoTime();
        long wakeUp = lastWakeUp.updateAndGet(last ->
                now + Math.min(MOST_SLEEP_NANOS, Math.max(0, last - now) + WAKE_UP_GAP_NANOS));
        Backoff.sleep(wakeUp - now);
    }

    /** Deals with a shared lane that is held or ended. Returns {@code IN_USE} to try again, and {@code ENDED} to start afresh. */
    Lane.Result getPast(Lane lane, Lane.Result why) {
        if (why == Lane.Result.HELD) {
            lane.awaitHolder();
            return Lane.Result.IN_USE;
        }
        // Whoever ended it may have failed before taking it off the list.
        store.withGate(() -> end(lane));
        return why;
    }

    /** Empties a shared lane that is full. Returns as {@link #getPast} does. */
    Lane.Result renewShared(Lane lane) {
        yieldToReaders();
        if (!lane.renew()) {
            giveUp(lane);
            return Lane.Result.ENDED;
        }
        return lane.wasFilledAgainByCaller() && mayOwn && claim(lane) ? Lane.Result.ENDED : Lane.Result.IN_USE;
    }

    /** Empties the calling thread's own lane, which is full. */
    void renew(Lane own) {
        yieldToReaders();
        if (!own.renew()) {
            giveUp(own);
        }
    }

    private void giveUp(Lane lane) {
        store.withGate(() -> {
            end(lane);
            // One slow lane may only mean that its thread had to wait for a core.
            if (lane.use.isOverRead() || Arrays.stream(all).allMatch(other -> other.use.isCold())) {
                engine.writer.calmDown(lane.use.isOverRead());
            }
        });
    }

    /** Whether the calling thread was given a lane of its own without earning it. */
    boolean claimsEagerly(Lane from) {
        return mayOwn && tuning.isEager() && claim(from);
    }

    private boolean claim(Lane from) {
        Thread thread = Thread.currentThread();
        int slot = Lane.slotOf(thread);
        if (store.log != null || !hasRoomForOwner(slot)) {
            return false;
        }
        store.withGate(() -> {
            endLanesOfTheDead();
            // A lane in this slot is a dead thread's only if it died just now, and it must be ended first.
            if (Arrays.stream(all).noneMatch(lane -> lane.owner != null && Lane.slotOf(lane.owner) == slot)
                    && hasRoomForOwner(slot)) {
                // The thread's earlier events must not come after its later ones, and a lone writer needs one lane.
                settle(false);
                end(from);
                owned[slot] = open(thread, 0);
            }
        });
        return true;
    }

    private boolean hasRoomForOwner(int slot) {
        int owners = 0;
        for (Lane lane : all) {
            Thread owner = lane.owner;
            if (owner != null && owner.isAlive()) {
                owners += Lane.slotOf(owner) == slot ? tuning.lanes() : 1;
            }
        }
        return owners < tuning.lanes();
    }

    private void endLanesOfTheDead() {
        for (Lane lane : all) {
            if (lane.owner != null && !lane.owner.isAlive()) {
                end(lane);
            }
        }
    }

    /** Under the gate. The lane is shared, or its owner is dead or is the caller. */
    @SuppressWarnings("ReferenceEquality")
    private void end(Lane lane) {
        Lane[] others = Arrays.stream(all).filter(other -> other != lane).toArray(Lane[]::new);
        Headroom.forBatch();
        lane.end();
        if (lane.owner != null) {
            owned[Lane.slotOf(lane.owner)] = null;
        }

        shared.compareAndSet(lane.place, lane, null);
        for (int group = 0; group < GROUPS; group++) {
            CHOSEN.compareAndSet(chosen, group, lane, null);
        }
        publish(others);
    }

    /** Adds a value of a user's aggregate to a sub-row, or returns false if the key has none. */
    boolean tryAdd(int epoch, long handle, Object value) {
        Lane lane = shared();
        if (lane.isInUse()) {
            lane = after(lane);
        }
        Lane.Result result = lane.tryAdd(epoch, handle, value);
        if (result == Lane.Result.ENDED) {
            giveUp(lane);
        }
        return result == Lane.Result.TAKEN;
    }

    @Override
    public boolean settle(boolean forStates) {
        // An offer ends in a release store. Without this, two threads that each offer and then read could both miss.
        VarHandle.fullFence();
        boolean hasSubRows = false;
        for (Lane lane : all) {
            // A count of keys has no use for sub-rows, and so takes no lock where a user's function may ask for it.
            if (forStates ? !lane.isSettled() : lane.hasPendingEvents()) {
                visit(lane, this::settle);
            }
            hasSubRows |= lane.hasSubRows();
        }
        return hasSubRows;
    }

    private void settle(Lane lane) {
        if (lane.settle() && lane.owner == null) {
            giveUp(lane);
        }
    }

    @Override
    public void flush(long name) {
        for (Lane lane : all) {
            if (lane.hasSubRows()) {
                visit(lane, each -> each.withSubRows(subRows -> subRows.flush(name)));
            }
        }
    }

    @Override
    public void flushAll() {
        for (Lane lane : all) {
            visit(lane, each -> each.withSubRows(SubRows::flushAll));
        }
    }

    private void visit(Lane lane, Consumer<Lane> step) {
        waitingSince = System.nanoTime();
        try {
            step.accept(lane);
        } finally {
            waitingSince = NOBODY;
        }
    }

    /**
     * With more threads than cores, a lane is often held by one that is not running, and would stay so until all others had had
     * their turn. So before a fold, writers give their cores up to a reader that has been kept waiting.
     */
    private void yieldToReaders() {
        for (int attempt = 0; attempt < MOST_YIELDS; attempt++) {
            long since = waitingSince;
            if (since == NOBODY || System.nanoTime() - since < OVERDUE_NANOS) {
                return;
            }
            Backoff.sleep(OVERDUE_NANOS);
        }
    }

    @Override
    public void hold(SubRowPolicy policy, Runnable action) {
        VarHandle.fullFence();
        waitingSince = System.nanoTime();
        try {
            holdFrom(all, 0, policy, () -> {
                waitingSince = NOBODY;
                action.run();
            });
        } finally {
            waitingSince = NOBODY;
        }
    }

    private static void holdFrom(Lane[] lanes, int next, SubRowPolicy policy, Runnable action) {
        if (next == lanes.length) {
            action.run();
        } else {
            lanes[next].hold(policy, () -> holdFrom(lanes, next + 1, policy, action));
        }
    }

    @Override
    public void disown() {
        Arrays.fill(owned, null);
    }

    @Override
    public void cool() {
        for (Lane lane : all) {
            if (lane.use.isCold()) {
                if (lane.owner == null || !lane.owner.isAlive()) {
                    end(lane);
                } else {
                    lane.shrink();
                }
                if (all.length == 0) {
                    engine.writer.calmDown(false);
                }
            }
        }
    }

    @Override
    public long hotKeys() {
        LongOpenHashSet names = new LongOpenHashSet();
        for (Lane lane : all) {
            if (lane.hasSubRows()) {
                visit(lane, each -> each.withSubRows(subRows -> subRows.forEachHot(names::add)));
            }
        }
        return names.size();
    }

    @Override
    public long heapBytes() {
        long[] bytes = {4 * GROUPS};
        for (Lane lane : all) {
            visit(lane, each -> bytes[0] += each.heapBytes());
        }
        return bytes[0];
    }

    /** For tests. */
    List<Lane> list() {
        return List.of(all);
    }
}
