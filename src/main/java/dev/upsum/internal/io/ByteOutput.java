package dev.upsum.internal.io;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A growing buffer of big-endian numbers and varints. Not thread-safe. */
public final class ByteOutput {
    private static final int MOST_BYTES = Integer.MAX_VALUE - 64;

    private ByteBuffer buffer = ByteBuffer.allocate(64);

    public void writeByte(int value) {
        room(1).put((byte) value);
    }

    /** The low 16 bits. */
    public void writeShort(int value) {
        room(Short.BYTES).putShort((short) value);
    }

    public void writeLong(long value) {
        room(Long.BYTES).putLong(value);
    }

    public void writeDouble(double value) {
        room(Double.BYTES).putDouble(value);
    }

    /** Seven bits a byte, lowest first; the top bit says that another byte follows. */
    public void writeUnsigned(long value) {
        ByteBuffer out = room(10);
        long rest = value;
        while ((rest & ~0x7FL) != 0) {
            out.put((byte) (rest | 0x80));
            rest >>>= 7;
        }
        out.put((byte) rest);
    }

    /** Zigzag, so that small negative numbers are short too. */
    public void writeSigned(long value) {
        writeUnsigned((value << 1) ^ (value >> 63));
    }

    /** The length, then the bytes. */
    public void writeBytes(byte[] bytes) {
        writeUnsigned(bytes.length);
        room(bytes.length).put(bytes);
    }

    /** The length in bytes, then UTF-8 that keeps lone surrogates. */
    public void writeString(String text) {
        int length = Wtf8.length(text);
        writeUnsigned(length);
        Wtf8.encode(text, room(length).array(), size());
        buffer.position(size() + length);
    }

    public void writeBoolean(boolean value) {
        writeByte(value ? 1 : 0);
    }

    public int size() {
        return buffer.position();
    }

    public byte[] toByteArray() {
        return Arrays.copyOf(buffer.array(), size());
    }

    /** The live array, of which the first {@link #size()} bytes count. */
    public byte[] array() {
        return buffer.array();
    }

    public void clear() {
        buffer.clear();
    }

    /** Clears it, but for room at the start that the caller fills later through {@link #array()}. */
    public void clearTo(int reserved) {
        buffer.position(reserved);
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            grow((long) size() + bytes);
        }
        return buffer;
    }

    private void grow(long needed) {
        if (needed > MOST_BYTES) {
            throw new IllegalArgumentException("one key's stored state takes at most " + MOST_BYTES
                    + " bytes, but this one needs at least " + needed + "; drain more often, or keep a sketch instead");
        }
        buffer = ByteBuffer.allocate((int) Math.min(MOST_BYTES, needed + needed / 2))
                .put(buffer.flip());
    }
}
