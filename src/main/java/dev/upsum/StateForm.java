package dev.upsum;

import dev.upsum.internal.aggregates.CustomType;
import dev.upsum.internal.codec.StoredKind;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.measures.AllOf;
import dev.upsum.internal.measures.MeasureCodec;
import dev.upsum.internal.state.RowCodec;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import java.util.Optional;
import java.util.function.Function;

/** How the states of a snapshot are stored: their settings once, then each state. Immutable. */
interface StateForm<V> {
    StoredKind kind();

    /** Refuses a type that this form cannot store. */
    void writeSettings(StateType<V> type, ByteOutput out);

    Reader<V> readSettings(ByteInput in);

    void write(StateType<V> type, Row state, ByteOutput out);

    default StateForm<V> droppingUnknownMeasures() {
        return this;
    }

    /** The type of the stored states, and how to read each. */
    record Reader<V>(StateType<V> type, Function<ByteInput, Row> states) {}

    static <R> StateForm<R> of(Aggregate<?, ?, R> aggregate) {
        AllOf<?, R> measures = AllOf.from(aggregate);
        return measures != null ? new Measures<>(measures.type, measures.storedForm()) : new Custom<>(aggregate);
    }

    private static IllegalArgumentException otherAggregate(StateType<?> own, StateType<?> type) {
        return new IllegalArgumentException("this codec stores [" + own.settings + "], but the snapshot is of ["
                + type.settings + "]; give the codec and the aggregator the same aggregate");
    }

    /** Summaries with any statistics. */
    final class Summaries implements StateForm<Summary> {
        @Override
        public StoredKind kind() {
            return StoredKind.SUMMARY_SNAPSHOT;
        }

        @Override
        public void writeSettings(StateType<Summary> type, ByteOutput out) {
            if (!(type.settings instanceof Statistics statistics)) {
                throw new IllegalArgumentException("this codec stores summaries, but the snapshot is of ["
                        + type.settings + "]; use SnapshotCodec.of(keys, aggregate)");
            }
            StatisticsCodec.write(statistics, out);
        }

        @Override
        public Reader<Summary> readSettings(ByteInput in) {
            Statistics statistics = StatisticsCodec.read(in);
            return new Reader<>(statistics.type, state -> RowCodec.read(statistics.layout, state));
        }

        @Override
        public void write(StateType<Summary> type, Row state, ByteOutput out) {
            RowCodec.write(((Statistics) type.settings).layout, state, out);
        }
    }

    /** The states of one aggregate, each with its number of values. */
    final class Custom<S, R> implements StateForm<R> {
        private final CustomType<?, S, R> own;
        private final StateCodec<S> codec;

        Custom(Aggregate<?, S, R> aggregate) {
            own = new CustomType<>(aggregate);
            codec = aggregate
                    .codec()
                    .orElseThrow(() -> new IllegalArgumentException("[" + aggregate + "] has no codec; override"
                            + " Aggregate.codec(), or pass a built-in aggregate a StateCodec for its values"));
        }

        @Override
        public StoredKind kind() {
            return StoredKind.CUSTOM_SNAPSHOT;
        }

        @Override
        public void writeSettings(StateType<R> type, ByteOutput out) {
            if (!own.matches(type)
                    || !((Aggregate<?, ?, ?>) type.settings).codec().equals(Optional.of(codec))) {
                throw otherAggregate(own, type);
            }
            out.writeString(codec.name());
        }

        @Override
        public Reader<R> readSettings(ByteInput in) {
            String name = in.readString();
            if (!name.equals(codec.name())) {
                throw new IllegalArgumentException(
                        "the snapshot holds states of \"" + name + "\", but this codec reads \"" + codec.name()
                                + "\"; read it with the aggregate that wrote it");
            }
            return new Reader<>(own, state -> own.rows.read(codec, state));
        }

        @Override
        public void write(StateType<R> type, Row state, ByteOutput out) {
            own.rows.write(state, codec, out);
        }
    }

    /** Rows of measures, whose names are stored once. */
    final class Measures<R> implements StateForm<R> {
        private final StateType<R> own;
        private final MeasureCodec codec;

        Measures(StateType<R> own, MeasureCodec codec) {
            this.own = own;
            this.codec = codec;
        }

        @Override
        public StateForm<R> droppingUnknownMeasures() {
            return new Measures<>(own, codec.droppingUnknown());
        }

        @Override
        public StoredKind kind() {
            return StoredKind.MEASURES_SNAPSHOT;
        }

        @Override
        public void writeSettings(StateType<R> type, ByteOutput out) {
            if (!own.matches(type)) {
                throw otherAggregate(own, type);
            }
            codec.writeNames(out);
        }

        @Override
        public Reader<R> readSettings(ByteInput in) {
            return new Reader<>(own, codec.readNames(in));
        }

        @Override
        public void write(StateType<R> type, Row state, ByteOutput out) {
            codec.write(state, out);
        }
    }
}
