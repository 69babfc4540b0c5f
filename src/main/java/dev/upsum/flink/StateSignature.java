package dev.upsum.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.upsum.Summary;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * Says which states can be merged: those of the same statistics, or of the same codec. It is stored as a byte, 0 or 1,
 * then a frame with the empty summary or with the codec's name in UTF-8.
 */
final class StateSignature implements Serializable {
    private static final long serialVersionUID = 1L;

    private final boolean custom;
    private final byte[] bytes;

    private StateSignature(boolean custom, byte[] bytes) {
        this.custom = custom;
        this.bytes = bytes;
    }

    static StateSignature ofSummaries(Summary empty) {
        return new StateSignature(false, empty.toBytes());
    }

    static StateSignature ofCodec(String name) {
        return new StateSignature(true, name.getBytes(UTF_8));
    }

    static StateSignature read(DataInputView in) throws IOException {
        return new StateSignature(in.readBoolean(), Frames.read(in));
    }

    void write(DataOutputView out) throws IOException {
        out.writeBoolean(custom);
        Frames.write(bytes, out);
    }

    // Compared by meaning: a later version of the stored form may spell the same statistics with other bytes.
    private Object meaning() {
        return custom ? new String(bytes, UTF_8) : Summary.fromBytes(bytes).statistics();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StateSignature that && meaning().equals(that.meaning());
    }

    @Override
    public int hashCode() {
        return meaning().hashCode();
    }

    @Override
    public String toString() {
        return meaning().toString();
    }
}
