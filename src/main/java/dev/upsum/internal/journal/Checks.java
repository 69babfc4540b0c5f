package dev.upsum.internal.journal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;

/**
 * Checksums that are bound to a place, so that bytes which were left there earlier, or belong elsewhere, fail them.
 *
 * <p>In an array, a <i>frame</i> starts at {@link #FRAME}: the checksum, the length of the body, and the body. The checksum is of
 * the place as eight bytes, the length and the body.
 */
final class Checks {
    static final int FRAME = 4;
    static final int BODY = 12;

    /** What a frame adds to its body. */
    static final int OVERHEAD = BODY - FRAME;

    private static final int LENGTH = 8;
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private Checks() {}

    /** The place of a byte of a stream. */
    static long placeOf(long salt, int stream, long position) {
        return salt ^ ((long) stream << 56) ^ position;
    }

    /** Completes the frame of the body that ends at {@code end}. */
    static void seal(byte[] bytes, int end, long place) {
        int unused = seal(bytes, 0, end, place);
    }

    /** As the other, where the array has {@code padding} more bytes at its start. Returns the checksum. */
    static int seal(byte[] bytes, int padding, int end, long place) {
        INT.set(bytes, padding + LENGTH, end - padding - BODY);
        int checksum = checksum(bytes, padding, end, place);
        INT.set(bytes, padding + FRAME, checksum);
        return checksum;
    }

    /** What the frame says, unchecked. */
    static int bodyLength(byte[] bytes) {
        return bodyLength(bytes, FRAME);
    }

    /** As the other, for a frame that starts anywhere. */
    static int bodyLength(byte[] bytes, int frame) {
        return (int) INT.get(bytes, frame + LENGTH - FRAME);
    }

    /** It overwrites the checksum. */
    static boolean holds(byte[] bytes, int end, long place) {
        return (int) INT.get(bytes, FRAME) == checksum(bytes, 0, end, place);
    }

    private static int checksum(byte[] bytes, int from, int end, long place) {
        LONG.set(bytes, from, place);
        CRC32C crc = new CRC32C();
        crc.update(bytes, from, end - from);
        return (int) crc.getValue();
    }
}
