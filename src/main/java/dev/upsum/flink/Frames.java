package dev.upsum.flink;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** Byte arrays in Flink's streams: a big-endian length of four bytes, then the bytes. */
final class Frames {
    private static final int FIRST_CHUNK = 1 << 16;

    private Frames() {}

    static void write(byte[] bytes, DataOutputView out) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    static byte[] read(DataInputView in) throws IOException {
        int length = in.readInt();
        if (length < 0) {
            throw new IOException(
                    "stored state is damaged: its length is " + length + "; restore from an earlier checkpoint");
        }
        // The array grows as bytes arrive, so a damaged length runs out of input before it runs out of memory.
        byte[] bytes = new byte[Math.min(length, FIRST_CHUNK)];
        in.readFully(bytes);
        while (bytes.length < length) {
            int filled = bytes.length;
            bytes = Arrays.copyOf(bytes, (int) Math.min(length, 2L * filled));
            in.readFully(bytes, filled, bytes.length - filled);
        }
        return bytes;
    }
}
