package dev.upsum;

import dev.upsum.internal.aggregates.CustomType;
import dev.upsum.internal.codec.StoredKind;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.RowCodec;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import java.util.Optional;

/** How the states of a snapshot are stored: their settings once, then each state. Immutable. */
interface StateForm<V> {
    StoredKind kind();

    /** Refuses a type that this form cannot store. */
    void writeSettings(StateType<V> type, ByteOutput out);

    StateType<V> readSettings(ByteInput in);

    void write(StateType<V> type, Row state, ByteOutput out);

    Row read(StateType<V> type, ByteInput in);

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
        public StateType<Summary> readSettings(ByteInput in) {
            return StatisticsCodec.read(in).type;
        }

        @Override
        public void write(StateType<Summary> type, Row state, ByteOutput out) {
            RowCodec.write(((Statistics) type.settings).layout, state, out);
        }

        @Override
        public Row read(StateType<Summary> type, ByteInput in) {
            return RowCodec.read(((Statistics) type.settings).layout, in);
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
                throw new IllegalArgumentException("this codec stores [" + own.settings + "], but the snapshot is of ["
                        + type.settings + "]; give the codec and the aggregator the same aggregate");
            }
            out.writeString(codec.name());
        }

        @Override
        public StateType<R> readSettings(ByteInput in) {
            String name = in.readString();
            if (!name.equals(codec.name())) {
                throw new IllegalArgumentException(
                        "the snapshot holds states of \"" + name + "\", but this codec reads \"" + codec.name()
                                + "\"; read it with the aggregate that wrote it");
            }
            return own;
        }

        @Override
        public void write(StateType<R> type, Row state, ByteOutput out) {
            out.writeUnsigned(state.count());
            if (state.count() > 0) {
                out.writeBytes(codec.toBytes(own.rows.stateOf(state)));
            }
        }

        @Override
        public Row read(StateType<R> type, ByteInput in) {
            long count = in.readUnsigned();
            if (count < 0 || count > Header.MAX_COUNT) {
                throw ByteInput.damaged("a state holds at most 2^56 values, not " + Long.toUnsignedString(count));
            }
            return count == 0 ? own.rows.newRow() : own.rows.rowOf(codec.fromBytes(in.readBytes()), count);
        }
    }
}
