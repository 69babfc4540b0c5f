package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Summary;
import java.time.Instant;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.windowing.assigners.DynamicEventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.DynamicProcessingTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.function.SerializableFunction;
import org.apache.flink.util.function.SerializableSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A summary or a custom aggregate as a Flink {@link AggregateFunction}. It can merge, so it works in session windows as
 * well as in tumbling and sliding ones, and in {@link LocalGlobal}.
 *
 * <p>Flink cannot infer its types. Use {@link #inWindows}, or pass {@link #accumulatorType()} and {@link #resultType()}
 * to Flink's {@code aggregate}.
 *
 * <p>Thread-safe; each accumulator belongs to one thread. An event that the aggregate refuses fails the task.
 *
 * @param <T> the type of the events
 * @param <R> the type of the result
 */
public final class FlinkAggregate<T, R> implements AggregateFunction<T, PartialState, R> {
    private static final long serialVersionUID = 1L;

    private final SerializableSupplier<StateRules<T, R>> rulesOnTask;
    private final TypeInformation<PartialState> accumulatorType;
    private final TypeInformation<R> resultType;
    private transient @Nullable StateRules<T, R> rules;

    private FlinkAggregate(SerializableSupplier<StateRules<T, R>> rulesOnTask, TypeInformation<R> resultType) {
        this.rulesOnTask = rulesOnTask;
        this.accumulatorType = new SerializerType<>(
                PartialState.class, new PartialStateSerializer(rulesOnTask.get().signature()));
        this.resultType = requireNonNull(resultType, "resultType");
    }

    /**
     * Summarizes one number of each event.
     *
     * @param statistics chooses what the summary keeps; its limits, clock and {@code skipNonFinite} do not travel to
     *     the tasks, so filter out NaN and infinities first
     * @param value never null; a {@code Long}, {@code Integer}, {@code Short} or {@code Byte} is summed exactly, and
     *     any other number as its {@code doubleValue()}
     */
    public static <T> FlinkAggregate<T, Summary> summarizing(
            AggregatorBuilder statistics, SerializableFunction<? super T, ? extends Number> value) {
        return summarizing(statistics, value, event -> null);
    }

    /**
     * Like {@link #summarizing(AggregatorBuilder, SerializableFunction)}, and counts distinct ids.
     *
     * @param id a {@code Long}, an {@code Integer} or a {@code CharSequence}, as {@code statistics} asks for; if null,
     *     the event counts and no id does
     */
    public static <T> FlinkAggregate<T, Summary> summarizing(
            AggregatorBuilder statistics,
            SerializableFunction<? super T, ? extends Number> value,
            SerializableFunction<? super T, ? extends @Nullable Object> id) {
        requireNonNull(value, "value");
        requireNonNull(id, "id");
        byte[] empty = statistics.buildAccumulator().summary().toBytes();
        return new FlinkAggregate<>(() -> new SummaryRules<>(Summary.fromBytes(empty), value, id, null), summaryType());
    }

    /**
     * Runs a custom aggregate over one value of each event.
     *
     * @param aggregate called here and on every task, so the aggregate itself need not be serializable
     * @throws IllegalArgumentException if the aggregate has no codec for its state
     */
    public static <T, V, S, R> FlinkAggregate<T, R> of(
            SerializableSupplier<? extends Aggregate<V, S, R>> aggregate,
            SerializableFunction<? super T, ? extends V> value,
            TypeInformation<R> resultType) {
        requireNonNull(value, "value");
        return new FlinkAggregate<>(() -> new CustomRules<T, V, S, R>(aggregate.get(), value), resultType);
    }

    /**
     * This aggregate, with {@link Summary#lastValue} chosen by each event's own time in place of the task's clock. So it does not depend
     * on the order in which events arrive, unless their times are equal.
     *
     * @param time never null
     * @throws IllegalStateException unless it is summarizing with {@link AggregatorBuilder#last}
     */
    @SuppressWarnings("unchecked") // The rules of summaries have a Summary as their result.
    public FlinkAggregate<T, R> lastBy(SerializableFunction<? super T, Instant> time) {
        requireNonNull(time, "time");
        if (!(rules() instanceof SummaryRules<?> summaries && summaries.hasLast())) {
            throw new IllegalStateException(
                    "this aggregate has no last value; summarize with Aggregator.builder().last(), or use Measure.last");
        }
        SerializableSupplier<StateRules<T, R>> untimed = rulesOnTask;
        return new FlinkAggregate<>(
                () -> (StateRules<T, R>) ((SummaryRules<T>) untimed.get()).timedBy(time), resultType);
    }

    /** The type of any {@link Summary} in a stream or in state. It is written as {@link Summary#toBytes()}. */
    public static TypeInformation<Summary> summaryType() {
        return new SerializerType<>(Summary.class, new SummarySerializer());
    }

    /** The type of the accumulator. Saved state restores only under the same statistics, or the same codec name. */
    public TypeInformation<PartialState> accumulatorType() {
        return accumulatorType;
    }

    /** The type of the result. */
    public TypeInformation<R> resultType() {
        return resultType;
    }

    /** Aggregates each key's windows after the shuffle, into rows of key, window start, window end and result. */
    public <K> SingleOutputStreamOperator<Tuple4<K, Instant, Instant, R>> inWindows(
            KeyedStream<T, K> events, WindowAssigner<? super T, TimeWindow> windows) {
        boolean gapsVary = windows instanceof DynamicEventTimeSessionWindows
                || windows instanceof DynamicProcessingTimeSessionWindows;
        WindowAssigner<? super T, TimeWindow> assigner = gapsVary ? new Sessions<>(windows) : windows;
        return WindowRows.aggregate(events.window(assigner), events.getKeyType(), this);
    }

    @Override
    public PartialState createAccumulator() {
        return PartialState.empty(rules());
    }

    @Override
    public PartialState add(T event, PartialState accumulator) {
        accumulator.add(rules(), event);
        return accumulator;
    }

    /** Adds {@code from} to {@code into}, after its events, and returns {@code into}. */
    @Override
    public PartialState merge(PartialState into, PartialState from) {
        into.merge(rules(), from);
        return into;
    }

    @Override
    public R getResult(PartialState accumulator) {
        return accumulator.finish(rules());
    }

    // The race is harmless: rules are immutable and interchangeable.
    private StateRules<T, R> rules() {
        StateRules<T, R> known = rules;
        if (known == null) {
            known = rulesOnTask.get();
            rules = known;
        }
        return known;
    }
}
