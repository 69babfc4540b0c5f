package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.jspecify.annotations.Nullable;

/**
 * The step before the shuffle. This class decides when partial states must leave; a subclass decides which events
 * share one. A partial leaves as its key, the bounds of its windows (see {@link CarriedWindows}) and its state.
 *
 * <p>Nothing is held across a checkpoint barrier, so there are no events to snapshot, restore or rescale.
 */
abstract class LocalOperator<T, K> extends AbstractStreamOperator<Tuple3<K, long[], PartialState>>
        implements OneInputStreamOperator<T, Tuple3<K, long[], PartialState>> {
    /** Bounds the states that grow with their events, such as lists and exact quantiles. */
    private static final long EVENTS_PER_PARTIAL = 64;

    /** Checkpoints hold this name. */
    private static final String IDLE_STATE_NAME = "upsum-was-idle";

    private static final long serialVersionUID = 1L;

    record Step<T, K>(
            KeySelector<T, K> key, TypeSerializer<K> keySerializer, FlinkAggregate<T, ?> aggregate, int maxPartials)
            implements Serializable {}

    private final Step<T, K> step;
    private final Room room;
    private long watermark = Long.MIN_VALUE;
    private int heldPartials;
    private long eventsSinceEmpty;
    private boolean mayBeIgnored;
    private transient @Nullable ListState<Boolean> wasIdle;

    LocalOperator(Step<T, K> step) {
        this.step = step;
        this.room = new Room(step.maxPartials());
    }

    /**
     * Adds the event to a partial state. One that is already due at {@link #watermark()} must be sent at once, and one
     * that any watermark can make late must be sent at once or claimed if {@link #mayBeIgnored()}.
     */
    abstract void hold(K key, T event, long timestamp);

    /** Sends at least the partial states that would be late after this watermark, and all at the highest. */
    abstract void sendDueAt(long watermark);

    // An unaligned checkpoint can catch the word that this task is idle on its way. A restore then delivers it, and
    // nothing takes it back.
    @Override
    public final void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        boolean unaligned = CheckpointingOptions.isUnalignedCheckpointEnabled(
                getContainingTask().getJobConfiguration());
        if (unaligned
                || context.getOperatorStateStore().getRegisteredStateNames().contains(IDLE_STATE_NAME)) {
            ListState<Boolean> stored = context.getOperatorStateStore()
                    .getListState(new ListStateDescriptor<>(IDLE_STATE_NAME, Types.BOOLEAN));
            mayBeIgnored = stored.get().iterator().hasNext();
            stored.clear();
            wasIdle = unaligned ? stored : null;
        }
    }

    @Override
    public final void processElement(StreamRecord<T> element) throws Exception {
        T event = element.getValue();
        room.noteEvent();
        hold(requireNonNull(step.key().getKey(event), "an event's key was null"), event, element.getTimestamp());
        if (heldPartials >= room.size() || ++eventsSinceEmpty >= EVENTS_PER_PARTIAL * step.maxPartials()) {
            sendAll();
        }
    }

    @Override
    public final void processWatermark(Watermark mark) throws Exception {
        // A source can send a lower watermark than before, which downstream ignores.
        watermark = Math.max(watermark, mark.getTimestamp());
        sendDueAt(watermark);
        super.processWatermark(mark);
    }

    // Downstream stops waiting for an idle task's watermark, and may then close any window.
    @Override
    public final void processWatermarkStatus(WatermarkStatus status) throws Exception {
        if (status.isIdle()) {
            sendAll();
            // A task that is alone has no other to fall behind.
            mayBeIgnored |= getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks() > 1;
            if (wasIdle != null && mayBeIgnored) {
                // A rescale deals the entries out, so there is one for every task that there can be. Union state would
                // do
                // that too, but fails checkpoints once some tasks have ended.
                wasIdle.update(
                        Collections.nCopies(getRuntimeContext().getTaskInfo().getMaxNumberOfParallelSubtasks(), true));
            }
        }
        super.processWatermarkStatus(status);
    }

    @Override
    public final void prepareSnapshotPreBarrier(long checkpointId) {
        sendAll();
    }

    @Override
    public final void finish() {
        sendAll();
    }

    final long watermark() {
        return watermark;
    }

    /**
     * Whether the watermark downstream may pass this task's own; see {@link Claim}. It turns true only while nothing is
     * held, and stays so.
     */
    final boolean mayBeIgnored() {
        return mayBeIgnored;
    }

    /** A copy of the key to hold on to: with object reuse on, the event's own may be overwritten. */
    final K ownCopy(K key) {
        return step.keySerializer().copy(key);
    }

    /** Long keys need no box and no node, which halves the objects that a partial state takes. */
    @SuppressWarnings("unchecked")
    final Map<K, PartialState> newTable() {
        return step.keySerializer() instanceof LongSerializer
                ? (Map<K, PartialState>) new Long2ObjectOpenHashMap<PartialState>()
                : new HashMap<>();
    }

    final PartialState newPartial() {
        heldPartials++;
        room.notePartial();
        return step.aggregate().createAccumulator();
    }

    final void add(T event, PartialState partial) {
        step.aggregate().add(event, partial);
    }

    final void send(K key, long[] windows, PartialState partial) {
        if (--heldPartials == 0) {
            eventsSinceEmpty = 0;
        }
        output.collect(new StreamRecord<>(Tuple3.of(key, windows, partial)));
    }

    final void sendClaim(K key, Claim claim) {
        output.collect(new StreamRecord<>(Tuple3.of(key, claim.opening(), PartialState.stored(new byte[0]))));
    }

    @SuppressWarnings(
            "FutureReturnValueIgnored") // Flink runs the timer on the task's thread, and ends it with the task.
    final void sendAllEvery(long millis) {
        getProcessingTimeService().scheduleWithFixedDelay(time -> sendAll(), millis, millis);
    }

    final void sendAll() {
        sendDueAt(Long.MAX_VALUE);
    }
}
