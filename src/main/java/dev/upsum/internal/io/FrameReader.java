package dev.upsum.internal.io;

import static dev.upsum.internal.io.ByteInput.damaged;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * Reads what {@link FrameWriter} wrote, and not one byte more. Damage is an {@link IllegalArgumentException}; only the
 * stream's own faults are {@link IOException}s. Not thread-safe.
 */
public final class FrameReader {
    private final InputStream stream;
    private final CRC32C checksum = new CRC32C();
    private ByteInput payload = new ByteInput(new byte[0]);
    private boolean last;

    /** Reads the items. */
    public interface Decoder<T> {
        T decode(FrameReader frames) throws IOException;
    }

    private FrameReader(InputStream stream) {
        this.stream = stream;
    }

    public static <T> T fromBytes(byte[] bytes, Decoder<T> decoder) {
        try {
            return readAll(new ByteArrayInputStream(bytes), decoder);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    /** Refuses a stream that goes on after the last frame. */
    public static <T> T readAll(InputStream stream, Decoder<T> decoder) throws IOException {
        T decoded = read(stream, decoder);
        if (stream.read() >= 0) {
            throw damaged("more bytes follow the last frame");
        }
        return decoded;
    }

    public static <T> T read(InputStream stream, Decoder<T> decoder) throws IOException {
        FrameReader frames = new FrameReader(stream);
        frames.readSignature();
        T decoded = decoder.decode(frames);
        frames.payload.requireEnd();
        if (!frames.last) {
            throw damaged("another frame follows the last item");
        }
        return decoded;
    }

    private void readSignature() throws IOException {
        int signature = intOf(readChecked(Integer.BYTES));
        if (signature >>> 8 != FrameWriter.SIGNATURE >>> 8) {
            throw damaged("they start with %08x, not with the signature \"UPS\"".formatted(signature));
        }
        if (signature != FrameWriter.SIGNATURE) {
            throw new IllegalArgumentException("the stored form has version " + (signature & 0xFF)
                    + ", but this release reads only version 1; upgrade Upsum, unless the bytes are damaged");
        }
    }

    /** Checked bytes that start with the next item. */
    public ByteInput nextItem() throws IOException {
        if (payload.remaining() == 0 && !last) {
            readFrame();
        }
        return payload;
    }

    private void readFrame() throws IOException {
        int length = intOf(readChecked(Integer.BYTES));
        byte[] bytes = readChecked(length & ~FrameWriter.LAST);
        if (intOf(readExactly(Integer.BYTES)) != (int) checksum.getValue()) {
            throw damaged("the checksum does not match");
        }
        last = (length & FrameWriter.LAST) != 0;
        payload = new ByteInput(bytes);
    }

    private byte[] readChecked(int length) throws IOException {
        byte[] bytes = readExactly(length);
        checksum.update(bytes);
        return bytes;
    }

    private byte[] readExactly(int length) throws IOException {
        // readNBytes allocates as the bytes arrive, so a false length costs nothing.
        byte[] bytes = stream.readNBytes(length);
        if (bytes.length < length) {
            throw damaged("they end early: " + length + " more were due, but only " + bytes.length + " came");
        }
        return bytes;
    }

    private static int intOf(byte[] bytes) {
        return ByteBuffer.wrap(bytes).getInt();
    }
}
