package dev.upsum.flink;

import dev.upsum.Summary;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** Writes summaries in their stored form, which describes itself, so the snapshot holds nothing but a version. */
final class SummarySerializer extends FrameSerializer<Summary> {
    private static final long serialVersionUID = 1L;

    @Override
    byte[] toBytes(Summary summary) {
        return summary.toBytes();
    }

    @Override
    Summary fromBytes(byte[] bytes) throws IOException {
        try {
            return Summary.fromBytes(bytes);
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    @Override
    public boolean isImmutableType() {
        return true;
    }

    @Override
    public Summary copy(Summary from) {
        return from;
    }

    @Override
    public TypeSerializerSnapshot<Summary> snapshotConfiguration() {
        return new Saved();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof SummarySerializer;
    }

    @Override
    public int hashCode() {
        return SNAPSHOT_VERSION;
    }

    /** Savepoints name this class and Flink makes it by reflection: it must keep its name and stay public. */
    public static final class Saved implements TypeSerializerSnapshot<Summary> {
        @Override
        public int getCurrentVersion() {
            return SNAPSHOT_VERSION;
        }

        @Override
        public void writeSnapshot(DataOutputView out) {}

        @Override
        public void readSnapshot(int version, DataInputView in, ClassLoader userCode) throws IOException {
            checkSnapshotVersion(version);
        }

        @Override
        public TypeSerializer<Summary> restoreSerializer() {
            return new SummarySerializer();
        }

        @Override
        public TypeSerializerSchemaCompatibility<Summary> resolveSchemaCompatibility(
                TypeSerializerSnapshot<Summary> old) {
            return old instanceof Saved
                    ? TypeSerializerSchemaCompatibility.compatibleAsIs()
                    : TypeSerializerSchemaCompatibility.incompatible();
        }
    }
}
