package dev.upsum.internal.journal;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;

/**
 * What a checkpoint says first, and again last, since nothing can be read without it.
 *
 * @param salt goes into every checksum of the run's log
 * @param number counts the run's checkpoints from 1
 * @param era in which it began
 * @param wasLeased whether a flusher has ever used the journal
 * @param starts where each stream was when it began
 * @param settings see {@link Settings}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Head(
        long run, long salt, int cellBytes, long number, long era, boolean wasLeased, long[] starts, byte[] settings) {
    static final int VERSION = 1;

    private static final int LEAST_CELL_BYTES = 64;
    private static final int MOST_CELL_BYTES = 1 << 20;

    /** Not damage, so nothing salvages it. */
    static final class LaterVersion extends IllegalStateException {
        private static final long serialVersionUID = 1;

        LaterVersion(long version) {
            super("it has version " + version + " of the format, and this release reads only " + VERSION
                    + "; upgrade Upsum");
        }
    }

    void write(ByteOutput out) {
        out.writeUnsigned(VERSION);
        out.writeUnsigned(run);
        out.writeLong(salt);
        out.writeUnsigned(cellBytes);
        out.writeUnsigned(number);
        out.writeUnsigned(era);
        out.writeBoolean(wasLeased);
        SyncMark.writePositions(starts, out);
        out.writeBytes(settings);
    }

    static Head read(ByteInput in) {
        long version = in.readUnsigned();
        if (version != VERSION) {
            throw new LaterVersion(version);
        }
        Head head = new Head(
                in.readUnsigned(),
                in.readLong(),
                in.readAtMost(MOST_CELL_BYTES, "the size of a cell"),
                in.readUnsigned(),
                in.readUnsigned(),
                in.readBoolean(),
                SyncMark.readPositions(in),
                in.readBytes());
        if (head.cellBytes < LEAST_CELL_BYTES || head.run >>> 56 != 0 || head.era >>> 56 != 0) {
            throw ByteInput.damaged(
                    "no journal has the run " + head.run + ", the era " + head.era + " and cells of " + head.cellBytes);
        }
        return head;
    }
}
