package dev.upsum.internal.io;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * Writes the envelope of the stored form: a signature, a version, then frames that each have a length and a checksum.
 * A checksum covers all that came before it, so frames cannot be dropped, repeated or swapped. Not thread-safe.
 */
public final class FrameWriter {
    /** "UPS", then the version. */
    static final int SIGNATURE = 0x555053_01;

    /** Set in the length of the last frame. */
    static final int LAST = Integer.MIN_VALUE;

    private static final int FULL_FRAME_BYTES = 64 * 1024;

    private final OutputStream stream;
    private final ByteOutput payload = new ByteOutput();
    private final CRC32C checksum = new CRC32C();
    private boolean begun;

    /** Writes the items. */
    public interface Encoder {
        void encode(FrameWriter frames) throws IOException;
    }

    private FrameWriter(OutputStream stream) {
        this.stream = stream;
    }

    public static byte[] toBytes(Encoder encoder) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            write(bytes, encoder);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    public static void write(OutputStream stream, Encoder encoder) throws IOException {
        FrameWriter frames = new FrameWriter(stream);
        encoder.encode(frames);
        frames.writeFrame(LAST);
    }

    /** Where the next item goes. An item lies wholly in one frame, so it is checked before any of it is read. */
    public ByteOutput nextItem() throws IOException {
        if (payload.size() >= FULL_FRAME_BYTES) {
            writeFrame(0);
        }
        return payload;
    }

    private void writeFrame(int flag) throws IOException {
        // Only now, so that an encoder which refuses its input leaves the stream untouched.
        if (!begun) {
            writeChecked(SIGNATURE);
            begun = true;
        }
        writeChecked(payload.size() | flag);
        checksum.update(payload.array(), 0, payload.size());
        stream.write(payload.array(), 0, payload.size());
        stream.write(bytesOf((int) checksum.getValue()));
        payload.clear();
    }

    private void writeChecked(int value) throws IOException {
        byte[] bytes = bytesOf(value);
        checksum.update(bytes);
        stream.write(bytes);
    }

    private static byte[] bytesOf(int value) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
    }
}
