package dev.upsum.internal.journal;

import dev.upsum.internal.io.ByteInput;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads the blocks of a checkpoint, as {@link BlockWriter} wrote them. For one thread. */
final class BlockReader {
    private static final int WINDOW_BYTES = 256 * 1024;

    /** A whole block, as a frame. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Block(BlockType type, byte[] frame) {
        ByteInput content() {
            return new ByteInput(frame, Checks.BODY + 1, frame.length - Checks.BODY - 1);
        }
    }

    private final Disk disk;
    private final long length;
    private final byte[] lead = new byte[Checks.FRAME + BlockWriter.LEAD_BYTES];
    private final byte[] window;
    private long windowStart;
    private int windowLength;
    private long offset;

    BlockReader(Disk disk) throws IOException {
        this.disk = disk;
        this.length = disk.length(Names.CHECKPOINT);
        this.window = new byte[(int) Math.min(length, WINDOW_BYTES)];
    }

    long offset() {
        return offset;
    }

    boolean isAtEnd() {
        return offset == length;
    }

    /** The block here. If there is none it returns null, and moves on by one byte. */
    @Nullable
    Block next() throws IOException {
        Block block = length - offset > BlockWriter.LEAD_BYTES ? read() : null;
        offset = block == null
                ? Math.min(length, offset + 1)
                : offset + BlockWriter.LEAD_BYTES + block.frame.length - Checks.FRAME;
        return block;
    }

    private @Nullable Block read() throws IOException {
        fill(lead, offset);
        if (Checks.bodyLength(lead) != Long.BYTES || !Checks.holds(lead, lead.length, offset)) {
            return null;
        }
        long start = offset + BlockWriter.LEAD_BYTES;
        long body = new ByteInput(lead, Checks.BODY, Long.BYTES).readLong();
        if (body < 1 || body > Math.min(length - start - Checks.OVERHEAD, Integer.MAX_VALUE - 64)) {
            return null;
        }
        byte[] frame = new byte[Checks.BODY + (int) body];
        fill(frame, start);
        int type = frame[Checks.BODY];
        boolean whole = Checks.holds(frame, frame.length, start) && type >= 0 && type < BlockType.ALL.length;
        return whole ? new Block(BlockType.ALL[type], frame) : null;
    }

    private void fill(byte[] frame, long from) throws IOException {
        for (int at = Checks.FRAME; at < frame.length; ) {
            long position = from + at - Checks.FRAME;
            if (position < windowStart || position >= windowStart + windowLength) {
                windowStart = position;
                windowLength = (int) Math.min(window.length, length - position);
                disk.read(Names.CHECKPOINT, position, window, windowLength);
            }
            int count = (int) Math.min(frame.length - at, windowStart + windowLength - position);
            System.arraycopy(window, (int) (position - windowStart), frame, at, count);
            at += count;
        }
    }
}
