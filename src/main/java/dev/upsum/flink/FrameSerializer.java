package dev.upsum.flink;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/** A stateless serializer that writes each value as one frame. */
abstract class FrameSerializer<T> extends TypeSerializer<T> {
    static final int SNAPSHOT_VERSION = 1;

    private static final long serialVersionUID = 1L;

    abstract byte[] toBytes(T value);

    abstract T fromBytes(byte[] bytes) throws IOException;

    static void checkSnapshotVersion(int version) throws IOException {
        if (version != SNAPSHOT_VERSION) {
            throw new IOException("this Upsum reads Flink state of version " + SNAPSHOT_VERSION
                    + ", but the saved state has version " + version + "; upgrade Upsum");
        }
    }

    @Override
    public final TypeSerializer<T> duplicate() {
        return this;
    }

    // Flink takes null for "no instance to reuse", and nothing here reuses one.
    @Override
    @SuppressWarnings("NullAway")
    public final @Nullable T createInstance() {
        return null;
    }

    @Override
    public final int getLength() {
        return -1;
    }

    @Override
    public final T copy(T from, T reuse) {
        return copy(from);
    }

    @Override
    public final void copy(DataInputView source, DataOutputView target) throws IOException {
        Frames.write(Frames.read(source), target);
    }

    @Override
    public final void serialize(T value, DataOutputView target) throws IOException {
        Frames.write(toBytes(value), target);
    }

    @Override
    public final T deserialize(DataInputView source) throws IOException {
        return fromBytes(Frames.read(source));
    }

    @Override
    public final T deserialize(T reuse, DataInputView source) throws IOException {
        return deserialize(source);
    }
}
