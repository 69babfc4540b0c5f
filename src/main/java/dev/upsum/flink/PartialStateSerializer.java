package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/** Writes accumulators. The snapshot holds their signature, so a job with other statistics is refused at restore. */
final class PartialStateSerializer extends FrameSerializer<PartialState> {
    private static final long serialVersionUID = 1L;

    private final StateSignature signature;

    PartialStateSerializer(StateSignature signature) {
        this.signature = signature;
    }

    @Override
    byte[] toBytes(PartialState state) {
        return state.toBytes();
    }

    @Override
    PartialState fromBytes(byte[] bytes) {
        return PartialState.stored(bytes);
    }

    @Override
    public boolean isImmutableType() {
        return false;
    }

    @Override
    public PartialState copy(PartialState from) {
        return from.copy();
    }

    @Override
    public TypeSerializerSnapshot<PartialState> snapshotConfiguration() {
        Saved saved = new Saved();
        saved.signature = signature;
        return saved;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof PartialStateSerializer that && signature.equals(that.signature);
    }

    @Override
    public int hashCode() {
        return signature.hashCode();
    }

    // Flink prints both serializers when it refuses a savepoint.
    @Override
    public String toString() {
        return "Upsum states of " + signature;
    }

    /** Savepoints name this class and Flink makes it by reflection: it must keep its name and stay public. */
    public static final class Saved implements TypeSerializerSnapshot<PartialState> {
        private @Nullable StateSignature signature;

        @Override
        public int getCurrentVersion() {
            return SNAPSHOT_VERSION;
        }

        @Override
        public void writeSnapshot(DataOutputView out) throws IOException {
            requireNonNull(signature).write(out);
        }

        @Override
        public void readSnapshot(int version, DataInputView in, ClassLoader userCode) throws IOException {
            checkSnapshotVersion(version);
            signature = StateSignature.read(in);
        }

        @Override
        public TypeSerializer<PartialState> restoreSerializer() {
            return new PartialStateSerializer(requireNonNull(signature));
        }

        @Override
        public TypeSerializerSchemaCompatibility<PartialState> resolveSchemaCompatibility(
                TypeSerializerSnapshot<PartialState> old) {
            return old instanceof Saved that && requireNonNull(signature).equals(that.signature)
                    ? TypeSerializerSchemaCompatibility.compatibleAsIs()
                    : TypeSerializerSchemaCompatibility.incompatible();
        }
    }
}
