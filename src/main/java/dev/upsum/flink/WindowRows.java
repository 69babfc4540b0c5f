package dev.upsum.flink;

import java.time.Instant;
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
            WindowedStream<I, K, TimeWindow> input, TypeInformation<K> keyType, FlinkAggregate<I, R> aggregate) {
        return input.aggregate(
                aggregate,
                new WindowRows<K, R>(),
                aggregate.accumulatorType(),
                aggregate.resultType(),
                type(keyType, aggregate));
    }

    static <K, R> TypeInformation<Tuple4<K, Instant, Instant, R>> type(
            TypeInformation<K> keyType, FlinkAggregate<?, R> aggregate) {
        return Types.TUPLE(keyType, Types.INSTANT, Types.INSTANT, aggregate.resultType());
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
