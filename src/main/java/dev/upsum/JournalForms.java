package dev.upsum;

import dev.upsum.internal.codec.KeyForm;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.journal.Forms;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import java.util.function.Function;

/** The parts of a codec, applied to one aggregator. Immutable. */
final class JournalForms<K, V> implements Forms {
    private final Core<K, V> core;
    private final StateType<V> type;
    private final SnapshotCodec<K, V> codec;
    private final String buckets;

    JournalForms(Core<K, V> core, SnapshotCodec<K, V> codec) {
        this.core = core;
        this.type = core.engine().type;
        this.codec = codec;
        this.buckets = core.buckets() == null ? "" : core.buckets().label();
        // Refuses the codec of another aggregate.
        writeSettings(new ByteOutput());
    }

    @Override
    public KeyForm keys() {
        KeyForm whole = codec.keyCodec.form();
        return core.buckets() == null ? whole : ((KeyForm.Bucketed) whole).key();
    }

    @Override
    public void writeSettings(ByteOutput out) {
        codec.writeSettings(type, buckets, out);
        // A codec of longs suits two kinds of aggregator, whose entries differ.
        out.writeBoolean(core.engine().keyType.hasObject());
    }

    @Override
    public Function<ByteInput, Row> readSettings(ByteInput in) {
        SnapshotCodec.Stored<V> stored = codec.readSettings(in);
        if (!type.matches(stored.reader().type())) {
            throw new IllegalArgumentException(
                    "it keeps [" + stored.reader().type().settings + "], and not [" + type.settings
                            + "]; open it with the settings that wrote it, or deliver all that it holds and start in a new directory");
        }
        if (!stored.buckets().equals(buckets)
                && (BucketLabels.parse(buckets).isEmpty()
                        || !BucketLabels.parse(buckets).equals(BucketLabels.parse(stored.buckets())))) {
            throw new IllegalArgumentException(
                    "its buckets are [" + stored.buckets() + "], and not [" + buckets
                            + "]; open it with the buckets that wrote it, or deliver all that it holds and start in a new directory");
        }
        if (in.readBoolean() != core.engine().keyType.hasObject()) {
            throw new IllegalArgumentException(
                    "only one of the two is a LongAggregator; open it with the kind that wrote it");
        }
        return stored.reader().states();
    }

    @Override
    public void writeState(Row state, ByteOutput out) {
        codec.stateForm.write(type, state, out);
    }

    @Override
    public Forms droppingUnknownMeasures() {
        return new JournalForms<>(core, new SnapshotCodec<>(codec.keyCodec, codec.stateForm.droppingUnknownMeasures()));
    }
}
