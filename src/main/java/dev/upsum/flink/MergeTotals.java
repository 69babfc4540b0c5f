package dev.upsum.flink;

import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** The global step without windows. It gives a key's result at every change, or once at the last watermark. */
final class MergeTotals<K, R> extends KeyedProcessFunction<K, Tuple3<K, long[], PartialState>, Tuple2<K, R>> {
    /** Savepoints hold this name. */
    private static final String STATE_NAME = "upsum-total";

    private static final long serialVersionUID = 1L;

    private final FlinkAggregate<?, R> aggregate;
    private final boolean running;
    private transient ValueState<PartialState> totals;

    @SuppressWarnings("NullAway.Init") // open() gets the state.
    MergeTotals(FlinkAggregate<?, R> aggregate, boolean running) {
        this.aggregate = aggregate;
        this.running = running;
    }

    @Override
    public void open(OpenContext context) {
        totals = getRuntimeContext().getState(new ValueStateDescriptor<>(STATE_NAME, aggregate.accumulatorType()));
    }

    @Override
    public void processElement(Tuple3<K, long[], PartialState> partial, Context context, Collector<Tuple2<K, R>> out)
            throws IOException {
        PartialState total = totals.value();
        if (total == null && !running) {
            context.timerService().registerEventTimeTimer(Long.MAX_VALUE);
        }
        total = total == null ? partial.f2 : aggregate.merge(total, partial.f2);
        totals.update(total);
        if (running) {
            out.collect(Tuple2.of(partial.f0, aggregate.getResult(total)));
        }
    }

    @Override
    public void onTimer(long timestamp, OnTimerContext context, Collector<Tuple2<K, R>> out) throws IOException {
        out.collect(Tuple2.of(context.getCurrentKey(), aggregate.getResult(totals.value())));
        totals.clear();
    }
}
