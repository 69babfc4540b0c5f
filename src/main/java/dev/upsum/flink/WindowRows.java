package dev.upsum.flink;

import java.time.Instant;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.datastream.WindowedStream;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Puts the key and the window beside a window's result. */
final class WindowRows<K, R> extends ProcessWindowFunction<R, Tuple4<K, Instant, Instant, R>, K, TimeWindow> {
    private static final long serialVersionUID = 1L;

    static <I, K, R> SingleOutputStreamOperator<Tuple4<K, Instant, Instant, R>> aggregate(
            WindowedStream<I, K, TimeWindow> input,
            TypeInformation<K> keyType,
            AggregateFunction<I, PartialState, R> function,
            FlinkAggregate<?, R> types) {
        TypeInformation<Tuple4<K, Instant, Instant, R>> rowType =
                Types.TUPLE(keyType, Types.INSTANT, Types.INSTANT, types.resultType());
        return input.aggregate(function, new WindowRows<K, R>(), types.accumulatorType(), types.resultType(), rowType);
    }

    @Override
    public void process(K key, Context context, Iterable<R> results, Collector<Tuple4<K, Instant, Instant, R>> out) {
        Instant start = Instant.ofEpochMilli(context.window().getStart());
        Instant end = Instant.ofEpochMilli(context.window().getEnd());
        for (R result : results) {
            out.collect(Tuple4.of(key, start, end, result));
        }
    }
}
