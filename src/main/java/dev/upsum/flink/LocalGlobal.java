package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.api.java.typeutils.TypeExtractor;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.windowing.assigners.MergingWindowAssigner;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;

/**
 * Aggregates in two steps, so that a hot key does not land on one task: each task first aggregates its own events by
 * key, and only those partial states are shuffled and merged.
 *
 * <p>The first step keeps no events in checkpoints. It sends its partial states on before each checkpoint barrier,
 * before the watermark that closes their window, before it goes idle, at the end of input, and when it is full. Events
 * from different tasks, and from different slides of a sliding window, are combined in no fixed order.
 *
 * <p>Flink does not wait for a task that has been idle until it catches up, yet its events count wherever {@code keyBy}
 * would count them. Such a task can delay a window's rows by about a second, and for session windows it sends each
 * event on alone.
 *
 * <p>Not thread-safe; use it while building the job.
 *
 * @param <T> the type of the events
 * @param <K> the type of the keys
 */
public final class LocalGlobal<T, K> {
    private final String name;
    private final DataStream<T> events;
    private final KeySelector<T, K> key;
    private final TypeInformation<K> keyType;
    private int maxPartials = 100_000;
    private Duration allowedLateness = Duration.ZERO;

    private LocalGlobal(String name, DataStream<T> events, KeySelector<T, K> key, TypeInformation<K> keyType) {
        this.name = requireNonNull(name, "name");
        this.events = events;
        this.key = events.getExecutionEnvironment().clean(requireNonNull(key, "key"));
        this.keyType = requireNonNull(keyType, "keyType");
    }

    /**
     * Groups events that are not yet keyed.
     *
     * @param name unique in the job; the operators' ids are {@code name-local} and {@code name-global}, by which a
     *     savepoint finds its state
     */
    public static <T, K> LocalGlobal<T, K> of(String name, DataStream<T> events, KeySelector<T, K> key) {
        return of(name, events, key, TypeExtractor.getKeySelectorTypes(key, events.getType()));
    }

    /** Like {@link #of(String, DataStream, KeySelector)}, for a key whose type Flink cannot infer, such as a tuple. */
    public static <T, K> LocalGlobal<T, K> of(
            String name, DataStream<T> events, KeySelector<T, K> key, TypeInformation<K> keyType) {
        return new LocalGlobal<>(name, events, key, keyType);
    }

    /**
     * Bounds the memory of the first step: each task holds at most this many partial states, which together stand for
     * at most 64 times as many events. The default is 100,000.
     *
     * @throws IllegalArgumentException if {@code maxPartials} is below 1
     */
    public LocalGlobal<T, K> maxPartials(int maxPartials) {
        if (maxPartials < 1) {
            throw new IllegalArgumentException(
                    "maxPartials must be at least 1, but was " + maxPartials + "; the default is 100000");
        }
        this.maxPartials = maxPartials;
        return this;
    }

    /**
     * Keeps each window this long past its end, as Flink's {@code allowedLateness} does; each event in that time gives
     * a corrected row. Later events are dropped and counted in {@code numLateRecordsDropped}. The default is zero.
     *
     * @throws IllegalArgumentException if {@code lateness} is negative
     */
    public LocalGlobal<T, K> allowedLateness(Duration lateness) {
        if (lateness.isNegative()) {
            throw new IllegalArgumentException(
                    "allowedLateness must not be negative, but was " + lateness + "; pass Duration.ZERO for none");
        }
        this.allowedLateness = lateness;
        return this;
    }

    /**
     * One row of key, window start, window end and result when the watermark closes a window.
     *
     * @param windows tumbling, sliding or session windows in event time, or your own that do not merge
     * @throws IllegalArgumentException if the windows are in processing time, are staggered, have a trigger of their
     *     own, or merge by a rule of their own
     */
    public <R> SingleOutputStreamOperator<Tuple4<K, Instant, Instant, R>> inWindows(
            WindowAssigner<? super T, TimeWindow> windows, FlinkAggregate<T, R> aggregate) {
        CarriedWindows.checkCanCarry(windows);
        boolean sessions = windows instanceof MergingWindowAssigner;
        LocalOperator<T, K> local = sessions
                ? new SessionOperator<>(localStep(aggregate), windows)
                : new PaneOperator<>(localStep(aggregate), windows);
        var partials = shuffle(local, aggregate);
        var carried = sessions ? new Sessions<>(new CarriedWindows()) : new CarriedWindows();
        return global(
                partials,
                WindowRows.type(keyType, aggregate),
                new GlobalWindowOperator<>(partials, carried, aggregate, allowedLateness));
    }

    /**
     * One row of key and result when every task of a bounded input has ended, or the job is stopped with {@code
     * --drain}. Watermarks and idleness play no part.
     */
    public <R> SingleOutputStreamOperator<Tuple2<K, R>> totals(FlinkAggregate<T, R> aggregate) {
        return unwindowed(
                TotalOperator.untilFull(localStep(aggregate)), aggregate, new GlobalTotalOperator<>(aggregate));
    }

    /**
     * A row of key and result so far, each time that a partial state of the key arrives. A key's latest row replaces
     * its earlier ones, and its state is kept for ever.
     *
     * @param maxDelay the longest that the first step holds an event back
     * @throws IllegalArgumentException if {@code maxDelay} is below a millisecond
     */
    public <R> SingleOutputStreamOperator<Tuple2<K, R>> runningTotals(
            Duration maxDelay, FlinkAggregate<T, R> aggregate) {
        if (maxDelay.toMillis() < 1) {
            throw new IllegalArgumentException(
                    "maxDelay must be at least a millisecond, but was " + maxDelay + "; try Duration.ofSeconds(1)");
        }
        return unwindowed(
                TotalOperator.every(maxDelay, localStep(aggregate)),
                aggregate,
                new KeyedProcessOperator<>(new MergeTotals<>(aggregate, true)));
    }

    private <R> SingleOutputStreamOperator<Tuple2<K, R>> unwindowed(
            LocalOperator<T, K> local,
            FlinkAggregate<T, R> aggregate,
            OneInputStreamOperator<Tuple3<K, long[], PartialState>, Tuple2<K, R>> merge) {
        TypeInformation<Tuple2<K, R>> rowType = Types.TUPLE(keyType, aggregate.resultType());
        return global(shuffle(local, aggregate), rowType, merge);
    }

    private LocalOperator.Step<T, K> localStep(FlinkAggregate<T, ?> aggregate) {
        var config = events.getExecutionConfig().getSerializerConfig();
        return new LocalOperator.Step<>(key, keyType.createSerializer(config), aggregate, maxPartials);
    }

    private KeyedStream<Tuple3<K, long[], PartialState>, K> shuffle(
            LocalOperator<T, K> local, FlinkAggregate<T, ?> aggregate) {
        TypeInformation<Tuple3<K, long[], PartialState>> partialType =
                Types.TUPLE(keyType, Types.PRIMITIVE_ARRAY(Types.LONG), aggregate.accumulatorType());
        var partials = events.transform(name + "-local", partialType, local).uid(name + "-local");
        // At the parallelism of its input the operator is chained to it, and no event crosses the network.
        partials.getTransformation()
                .setParallelism(
                        events.getParallelism(), events.getTransformation().isParallelismConfigured());
        return partials.keyBy(partial -> partial.f0, keyType);
    }

    private <O> SingleOutputStreamOperator<O> global(
            KeyedStream<Tuple3<K, long[], PartialState>, K> partials,
            TypeInformation<O> rowType,
            OneInputStreamOperator<Tuple3<K, long[], PartialState>, O> merge) {
        return partials.transform(name + "-global", rowType, merge).uid(name + "-global");
    }
}
