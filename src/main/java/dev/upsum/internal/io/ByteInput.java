package dev.upsum.internal.io;

import java.nio.ByteBuffer;

/** Reads what {@link ByteOutput} wrote. Every fault is an {@link IllegalArgumentException}. Not thread-safe. */
public final class ByteInput {
    private final ByteBuffer buffer;

    public ByteInput(byte[] bytes) {
        this(bytes, 0, bytes.length);
    }

    public ByteInput(byte[] bytes, int from, int length) {
        buffer = ByteBuffer.wrap(bytes, from, length);
    }

    /** Goes on with another part of the same array. */
    public ByteInput moveTo(int from, int to) {
        buffer.limit(to).position(from);
        return this;
    }

    public static IllegalArgumentException damaged(String cause) {
        return new IllegalArgumentException("stored bytes are damaged: " + cause);
    }

    /** From 0 to 255. */
    public int readByte() {
        return holding(1).get() & 0xFF;
    }

    /** From 0 to 65,535. */
    public int readShort() {
        return holding(Short.BYTES).getChar();
    }

    public long readLong() {
        return holding(Long.BYTES).getLong();
    }

    public double readDouble() {
        return holding(Double.BYTES).getDouble();
    }

    public long readUnsigned() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = readByte();
            value |= (next & 0x7FL) << shift;
            if (next < 0x80) {
                if ((next == 0 && shift > 0) || (next > 1 && shift == 63)) {
                    throw damaged("a number is padded, or has more than 64 bits");
                }
                return value;
            }
        }
        throw damaged("a number is longer than 10 bytes");
    }

    public long readSigned() {
        long zigzag = readUnsigned();
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    /** A number of items that the remaining bytes can really hold, so that it is safe to allocate for. */
    public int readCount(int leastBytesPerItem) {
        long count = readUnsigned();
        if (count < 0 || count > buffer.remaining() / leastBytesPerItem) {
            throw damaged(count + " items cannot fit in the " + buffer.remaining() + " bytes that remain");
        }
        return (int) count;
    }

    public byte[] readBytes() {
        byte[] bytes = new byte[readCount(1)];
        buffer.get(bytes);
        return bytes;
    }

    public String readString() {
        int length = readCount(1);
        int from = buffer.position();
        buffer.position(from + length);
        return Wtf8.decode(buffer.array(), from, from + length);
    }

    public boolean readBoolean() {
        return readAtMost(1, "a flag") == 1;
    }

    /** An unsigned number from 0 to {@code most}; {@code what} names it in the error. */
    public int readAtMost(int most, String what) {
        long value = readUnsigned();
        if (value < 0 || value > most) {
            throw damaged(what + " must be at most " + most + ", but was " + Long.toUnsignedString(value));
        }
        return (int) value;
    }

    public void requireEnd() {
        if (remaining() > 0) {
            throw damaged(remaining() + " bytes follow the end");
        }
    }

    public int remaining() {
        return buffer.remaining();
    }

    private ByteBuffer holding(int bytes) {
        if (buffer.remaining() < bytes) {
            throw damaged("they end in the middle of a value");
        }
        return buffer;
    }
}
