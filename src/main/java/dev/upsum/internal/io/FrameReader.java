package dev.upsum.internal.io;

import static dev.upsum.internal.io.ByteInput.damaged;

import java.io.IOException;
import java.io.InputStream;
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

    public FrameReader(InputStream stream) throws IOException {
        this.stream = stream;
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

    public void finish() {
        payload.requireEnd();
        if (!last) {
            throw damaged("another frame follows the last item");
        }
    }

    private void readFrame() throws IOException {
        int length = intOf(readChecked(Integer.BYTES));
        byte[] bytes = readChecked(length & ~FrameWriter.LAST);
        if (intOf(read(Integer.BYTES)) != (int) checksum.getValue()) {
            throw damaged("the checksum does not match");
        }
        last = (length & FrameWriter.LAST) != 0;
        payload = new ByteInput(bytes);
    }

    private byte[] readChecked(int length) throws IOException {
        byte[] bytes = read(length);
        checksum.update(bytes);
        return bytes;
    }

    private byte[] read(int length) throws IOException {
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
