package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.api.windowing.assigners.MergingWindowAssigner;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.runtime.operators.windowing.WindowOperator;
import org.apache.flink.streaming.runtime.operators.windowing.functions.InternalSingleValueProcessWindowFunction;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.jspecify.annotations.Nullable;

/**
 * The global step in windows: Flink's own window operator, whose watermark also waits for each open {@link Claim}.
 *
 * <p>Claims are not checkpointed. A local task settles them all before a barrier, and after a restore Flink waits for
 * what each task had sent.
 */
final class GlobalWindowOperator<K, R>
        extends WindowOperator<K, Tuple3<K, long[], PartialState>, R, Tuple4<K, Instant, Instant, R>, TimeWindow>
        implements BoundedOneInput {
    /** Savepoints hold this name, which is the one that Flink gives a window's state. */
    private static final String STATE_NAME = "window-contents";

    private static final long serialVersionUID = 1L;

    private transient OpenClaims claims;
    private transient @Nullable PartialState arriving;
    private long received = Long.MIN_VALUE;
    private long applied = Long.MIN_VALUE;
    private boolean idleOnceCaughtUp;

    @SuppressWarnings("NullAway") // open() makes the claims, and Flink takes null for no side output.
    GlobalWindowOperator(
            KeyedStream<Tuple3<K, long[], PartialState>, K> partials,
            WindowAssigner<Object, TimeWindow> windows,
            FlinkAggregate<?, R> aggregate,
            Duration allowedLateness) {
        super(
                windows,
                windows.getWindowSerializer(partials.getExecutionConfig()),
                partials.getKeySelector(),
                partials.getKeyType()
                        .createSerializer(partials.getExecutionConfig().getSerializerConfig()),
                new AggregatingStateDescriptor<>(
                        STATE_NAME,
                        new MergePartials<K, R>(aggregate),
                        aggregate
                                .accumulatorType()
                                .createSerializer(partials.getExecutionConfig().getSerializerConfig())),
                new InternalSingleValueProcessWindowFunction<>(new WindowRows<K, R>()),
                windows instanceof MergingWindowAssigner ? windows.getDefaultTrigger() : new OncePerRowTrigger(),
                allowedLateness.toMillis(),
                null);
    }

    @Override
    public void open() throws Exception {
        super.open();
        claims = new OpenClaims();
    }

    @Override
    public void processElement(StreamRecord<Tuple3<K, long[], PartialState>> element) throws Exception {
        Tuple3<K, long[], PartialState> partial = element.getValue();
        arriving = partial.f2;
        Claim claim = Claim.in(partial.f1);
        if (claim == null) {
            super.processElement(element);
        } else if (Claim.opens(partial.f1)) {
            claims.open(claim, received);
        } else {
            super.processElement(element.replace(Tuple3.of(partial.f0, Claim.removeFrom(partial.f1), partial.f2)));
            claims.settle(claim);
            advance();
        }
    }

    /** See {@link OncePerRowTrigger}. */
    @Override
    protected void registerCleanupTimer(TimeWindow window) {
        if (windowAssigner instanceof MergingWindowAssigner || !requireNonNull(arriving).rowHasTimers) {
            super.registerCleanupTimer(window);
        }
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        received = mark.getTimestamp();
        advance();
    }

    // Idleness must not overtake a watermark that waits: the next operator would take that watermark's rows as late.
    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        idleOnceCaughtUp = status.isIdle() && applied < received;
        if (!idleOnceCaughtUp) {
            super.processWatermarkStatus(status);
        }
    }

    @Override
    public void endInput() throws Exception {
        // Batch mode sorts its input, and so may put a state ahead of the record that opens its claim.
        claims.clear();
        // Tasks that end while idle send no last watermark.
        processWatermarkStatus(WatermarkStatus.ACTIVE);
        received = Long.MAX_VALUE;
        advance();
    }

    private void advance() throws Exception {
        long allowed = Math.min(received, claims.ceiling());
        if (allowed > applied) {
            applied = allowed;
            super.processWatermark(new Watermark(allowed));
        }
        if (idleOnceCaughtUp && applied == received) {
            processWatermarkStatus(WatermarkStatus.IDLE);
        }
    }
}
