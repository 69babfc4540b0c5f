package dev.upsum.flink;

import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.java.tuple.Tuple3;

/** The global step in windows: the same aggregate, over partial states instead of events. */
record MergePartials<K, R>(FlinkAggregate<?, R> aggregate)
        implements AggregateFunction<Tuple3<K, long[], PartialState>, PartialState, R> {
    @Override
    public PartialState createAccumulator() {
        return aggregate.createAccumulator();
    }

    @Override
    public PartialState add(Tuple3<K, long[], PartialState> partial, PartialState accumulator) {
        partial.f2.rowHasTimers = accumulator.rowHasTimers;
        accumulator.rowHasTimers = true;
        return aggregate.merge(accumulator, partial.f2);
    }

    @Override
    public PartialState merge(PartialState into, PartialState from) {
        return aggregate.merge(into, from);
    }

    @Override
    public R getResult(PartialState accumulator) {
        return aggregate.getResult(accumulator);
    }
}
