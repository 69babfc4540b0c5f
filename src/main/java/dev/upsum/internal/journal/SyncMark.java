package dev.upsum.internal.journal;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How much of a run's log is known to be on the disk, which tells damage from a torn tail. It is written after each sync, and is
 * not synced itself, so after a power cut it may say too little but never too much. Its file has three slots. The first
 * is written once, so one is always whole, and the others take turns.
 *
 * @param sequence counts from 0, and the greatest is the latest
 * @param checkpoint the number of the latest checkpoint
 * @param lastDrainEra the era that the latest drain ended, or -1
 * @param logFiles how many there were
 * @param positions for each stream
 * @param drainsEndedBy the latest time by which the buckets of one of the run's drains ended
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record SyncMark(
        long sequence,
        State state,
        long checkpoint,
        long lastDrainEra,
        int logFiles,
        long[] positions,
        long drainsEndedBy) {
    /** A page each. */
    static final int SLOT_BYTES = 4096;

    static final int FILE_BYTES = 3 * SLOT_BYTES;

    /** Stored as ordinals. */
    enum State {
        OPEN,
        CLOSED,
        /** Its streams end where the damage began. */
        SALVAGED
    }

    static void writePositions(long[] positions, ByteOutput out) {
        out.writeUnsigned(positions.length);
        Arrays.stream(positions).forEach(out::writeUnsigned);
    }

    /** One for every stream that a run can have. */
    static long[] readPositions(ByteInput in) {
        long[] positions = new long[LogStream.MOST];
        int streams = in.readAtMost(LogStream.MOST, "the number of streams");
        for (int i = 0; i < streams; i++) {
            positions[i] = in.readUnsigned() & Long.MAX_VALUE;
        }
        return positions;
    }

    int slotOffset() {
        return sequence == 0 ? 0 : (1 + (int) (sequence & 1)) * SLOT_BYTES;
    }

    @SuppressWarnings("EnumOrdinal") // Fixtures hold the order.
    byte[] toFrame(long salt) {
        ByteOutput out = new ByteOutput();
        out.clearTo(Checks.BODY);
        out.writeUnsigned(sequence);
        out.writeByte(state.ordinal());
        out.writeUnsigned(checkpoint);
        out.writeSigned(lastDrainEra);
        out.writeUnsigned(logFiles);
        writePositions(positions, out);
        TrailingTimes.writeDrain(drainsEndedBy, null, out);
        Checks.seal(out.array(), out.size(), ~salt);
        return Arrays.copyOfRange(out.array(), Checks.FRAME, out.size());
    }

    /** Null if the file is missing, or has no whole mark. */
    static @Nullable SyncMark read(Disk disk, Head head) throws IOException {
        String name = Names.mark(head.run());
        byte[] file = new byte[FILE_BYTES];
        if (disk.list().contains(name)) {
            disk.read(name, 0, file, (int) Math.min(FILE_BYTES, disk.length(name)));
        }
        SyncMark latest = null;
        for (int offset = 0; offset < FILE_BYTES; offset += SLOT_BYTES) {
            SyncMark mark = parse(file, offset, head.salt());
            latest = latest == null || (mark != null && mark.sequence > latest.sequence) ? mark : latest;
        }
        return latest;
    }

    private static @Nullable SyncMark parse(byte[] file, int offset, long salt) {
        byte[] frame = new byte[Checks.FRAME + SLOT_BYTES];
        System.arraycopy(file, offset, frame, Checks.FRAME, SLOT_BYTES);
        int length = Checks.bodyLength(frame);
        if (length <= 0 || length > SLOT_BYTES - Checks.OVERHEAD || !Checks.holds(frame, Checks.BODY + length, ~salt)) {
            return null;
        }
        ByteInput in = new ByteInput(frame, Checks.BODY, length);
        return new SyncMark(
                in.readUnsigned(),
                State.values()[in.readAtMost(State.values().length - 1, "the state of a run")],
                in.readUnsigned(),
                in.readSigned(),
                in.readAtMost(Integer.MAX_VALUE, "the number of log files"),
                readPositions(in),
                TrailingTimes.readEnd(in));
    }
}
