package dev.upsum.benchmarks.flink;

import java.time.Instant;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The peer: count, sum, min and max as Flink's manual would have them written, in a POJO that is updated in place. */
public final class PlainStatistics
        implements AggregateFunction<Tuple2<Long, Long>, PlainStatistics.Totals, PlainStatistics.Totals> {
    private static final long serialVersionUID = 1L;

    /** The accumulator and the result. */
    public static final class Totals {
        public long count;
        public long sum;
        public long min = Long.MAX_VALUE;
        public long max = Long.MIN_VALUE;
    }

    /** Gives the same rows as Upsum does. */
    static final class Rows
            extends ProcessWindowFunction<Totals, Tuple4<Long, Instant, Instant, Totals>, Long, TimeWindow> {
        private static final long serialVersionUID = 1L;

        @Override
        public void process(
                Long key,
                Context context,
                Iterable<Totals> totals,
                Collector<Tuple4<Long, Instant, Instant, Totals>> out) {
            Instant start = Instant.ofEpochMilli(context.window().getStart());
            Instant end = Instant.ofEpochMilli(context.window().getEnd());
            out.collect(Tuple4.of(key, start, end, totals.iterator().next()));
        }
    }

    @Override
    public Totals createAccumulator() {
        return new Totals();
    }

    @Override
    public Totals add(Tuple2<Long, Long> event, Totals totals) {
        long value = event.f1;
        totals.count++;
        totals.sum += value;
        totals.min = Math.min(totals.min, value);
        totals.max = Math.max(totals.max, value);
        return totals;
    }

    @Override
    public Totals merge(Totals into, Totals from) {
        into.count += from.count;
        into.sum += from.sum;
        into.min = Math.min(into.min, from.min);
        into.max = Math.max(into.max, from.max);
        return into;
    }

    @Override
    public Totals getResult(Totals totals) {
        return totals;
    }
}
