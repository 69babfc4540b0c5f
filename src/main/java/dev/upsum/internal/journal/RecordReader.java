package dev.upsum.internal.journal;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.journal.StoredLog.Stretch;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one stream from a checkpoint's start, up to the first record that is not whole. For one thread. */
final class RecordReader {
    private final Disk disk;
    private final long salt;
    private final int stream;
    private final List<Stretch> stretches;

    /** Where the stretches stop following on from each other. */
    private final long limit;

    private final byte[] cell;
    private Disk.@Nullable Input input;
    private int stretch = -1;
    private int at;
    private int end;

    private byte[] frame = new byte[256];
    private ByteInput body = new ByteInput(frame);
    private long position;

    /** The first and last stretch of the record that failed its checksum, if one has. */
    private int badFrom = -1;

    private int badTo = -1;

    RecordReader(Disk disk, Head head, int stream, List<Stretch> stretches) {
        this.disk = disk;
        this.salt = head.salt();
        this.stream = stream;
        this.stretches = stretches;
        this.position = head.starts()[stream];
        this.cell = new byte[stretches.isEmpty() ? 0 : head.cellBytes()];
        long reached = position;
        for (int i = 0; i < stretches.size() && stretches.get(i).start() == reached; i++) {
            reached += lengthOf(i);
        }
        this.limit = reached;
    }

    /** A cell that was left early ends where the next begins. */
    private int lengthOf(int i) {
        Stretch own = stretches.get(i);
        return i + 1 == stretches.size()
                ? own.length()
                : (int) Math.min(own.length(), stretches.get(i + 1).start() - own.start());
    }

    /** The end of the last whole record. */
    long position() {
        return position;
    }

    /** The file that the reader is in. */
    String file() {
        return stretches.get(stretch).file();
    }

    /** The body of the next record, which is good until the one after. Null at the end, after which it must not be called. */
    @Nullable
    ByteInput next() throws IOException {
        if (limit - position <= Checks.OVERHEAD) {
            return null;
        }
        int first = at == end ? stretch + 1 : stretch;
        fill(Checks.FRAME, Checks.BODY);
        int length = Checks.bodyLength(frame);
        boolean fits = length > 0 && length <= Math.min(limit - position - Checks.OVERHEAD, Integer.MAX_VALUE - 64);
        if (fits) {
            if (frame.length < Checks.BODY + length) {
                frame = Arrays.copyOf(frame, Checks.BODY + length);
                body = new ByteInput(frame);
            }
            fill(Checks.BODY, Checks.BODY + length);
        }
        if (!fits || !Checks.holds(frame, Checks.BODY + length, Checks.placeOf(salt, stream, position))) {
            badFrom = first;
            badTo = stretch;
            return null;
        }
        position += Checks.OVERHEAD + length;
        return body.moveTo(Checks.BODY, Checks.BODY + length);
    }

    /** The frame of the next record, if that is whole, in this cell and so long. It takes the place of the last record's body. */
    byte @Nullable [] peek(int length) {
        if (length > end - at
                || Checks.FRAME + length > frame.length
                || Checks.bodyLength(cell, at) != length - Checks.OVERHEAD) {
            return null;
        }
        System.arraycopy(cell, at, frame, Checks.FRAME, length);
        return Checks.holds(frame, Checks.FRAME + length, Checks.placeOf(salt, stream, position)) ? frame : null;
    }

    /** Moves past a record that {@link #peek} has given. */
    void skip(int length) {
        at += length;
        position += length;
    }

    private void fill(int from, int to) throws IOException {
        for (int filled = from; filled < to; ) {
            if (at == end) {
                readNextStretch();
            }
            int count = Math.min(to - filled, end - at);
            System.arraycopy(cell, at, frame, filled, count);
            at += count;
            filled += count;
        }
    }

    private void readNextStretch() throws IOException {
        Stretch next = stretches.get(stretch + 1);
        if (input == null || !next.file().equals(file())) {
            closeFile();
            input = disk.open(next.file());
        }
        at = 0;
        end = lengthOf(++stretch);
        input.read(next.offset(), cell, end);
    }

    void closeFile() throws IOException {
        Disk.Input open = input;
        input = null;
        if (open != null) {
            open.close();
        }
    }

    List<String> filesOfBadRecord() {
        return badFrom < 0
                ? List.of()
                : stretches.subList(badFrom, badTo + 1).stream()
                        .map(Stretch::file)
                        .toList();
    }

    /** Whether the stream's cells reach a position without a gap. */
    boolean hasCellsUpTo(long wanted) {
        return limit >= wanted;
    }
}
