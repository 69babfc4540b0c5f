package dev.upsum.internal.journal;

import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.journal.LogFiles.Cell;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Padding;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One sequence of records, laid through a chain of cells. A cell starts with a frame that says which stream it continues, and from
 * which <i>position</i>. One writer at a time appends, while the syncer follows behind.
 */
final class LogStream extends Padding {
    /** The most that a run has. The first has the changes that stop all others. */
    static final int MOST = 33;

    static final int CONTROL = 0;

    /** The frame of a stream's number and a position. */
    static final int CELL_HEADER = Checks.OVERHEAD + 1 + Long.BYTES;

    private static final VarHandle POSITION = positionHandle();

    /** A cell's turn in this stream, with the positions {@code [start, end)}. */
    private static final class Link {
        final @Nullable Cell cell;
        final long start;
        volatile long end;
        volatile @Nullable Link next;

        Link(@Nullable Cell cell, long start, long end) {
            this.cell = cell;
            this.start = start;
            this.end = end;
        }

        int offsetOf(Cell own, long position) {
            return own.offset() + CELL_HEADER + (int) (position - start);
        }
    }

    /** Hears of bytes to sync. */
    interface Ranges {
        void add(LogFiles.LogFile file, int from, int to);
    }

    private final int number;
    private final long salt;
    private final LogFiles files;
    private final ByteOutput header = new ByteOutput();

    /** Everything before this is whole. */
    private volatile long position;

    // The writer's. Cells after the current one are reserved, and have no header yet.
    private Link current = new Link(null, 0, 0);
    private Link last = current;
    private ByteBuffer bytes = ByteBuffer.allocate(0);
    private int cellEnd;
    private long room;

    @SuppressWarnings({"UnusedVariable", "MultiVariableDeclaration"}) // The next object may be another writer's.
    private long pad1, pad2, pad3, pad4, pad5, pad6, pad7;

    // The syncer's: the last link that was given back, and one at or before the first with unsynced bytes.
    private Link released = current;
    private Link unsynced = current;

    LogStream(int number, long salt, LogFiles files) {
        this.number = number;
        this.salt = salt;
        this.files = files;
    }

    private static VarHandle positionHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(LogStream.class, "position", long.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("position", impossible);
        }
    }

    long position() {
        return position;
    }

    /** Makes sure that a record of so many bytes can be appended, with no allocation. */
    void reserve(int length) throws IOException {
        if (length > room) {
            reserveCells(length);
        }
    }

    private void reserveCells(int length) throws IOException {
        // A header with no record behind it could hide the cell that takes its place.
        Headroom.forBatch();
        try {
            while (last.end - position < length) {
                Link link = new Link(files.take(), last.end, last.end + files.cellBytes - CELL_HEADER);
                last.next = link;
                last = link;
            }
        } catch (IOException e) {
            giveBackReserved();
            throw e;
        }
    }

    private void giveBackReserved() {
        Link first = current.next;
        current.next = null;
        last = current;
        for (Link link = first; link != null && link.cell != null; link = link.next) {
            files.giveBack(link.cell);
        }
    }

    /** Whether a record of so many bytes needs no {@link #reserve}. */
    boolean hasRoom(int length) {
        return length <= room;
    }

    /** Writes a {@linkplain Checks frame} that {@linkplain #hasRoom has room}, but for its checksum, which it returns. */
    int stage(byte[] frame, int padding, int end) {
        int checksum = Checks.seal(frame, padding, end, Checks.placeOf(salt, number, (long) POSITION.get(this)));
        int from = padding + Checks.FRAME + Integer.BYTES;
        bytes.put(cellEnd - (int) room + Integer.BYTES, frame, from, end - from);
        return checksum;
    }

    /** Writes the checksum of the staged frame, and moves on by so many bytes. */
    void finish(int checksum, int length) {
        bytes.putInt(cellEnd - (int) room, checksum);
        POSITION.setRelease(this, (long) POSITION.get(this) + length);
        room -= length;
    }

    /** Appends a frame whose room is {@linkplain #reserve reserved}, and whose body ends at {@code end}. */
    void append(byte[] frame, int end) {
        Checks.seal(frame, end, Checks.placeOf(salt, number, position));
        long after = position + end - Checks.FRAME;
        for (int from = Checks.FRAME; from < end; ) {
            if (room == 0) {
                enterNextCell();
            }
            int length = (int) Math.min(room, end - from);
            bytes.put(cellEnd - (int) room, frame, from, length);
            from += length;
            room -= length;
        }
        POSITION.setRelease(this, after);
    }

    private void enterNextCell() {
        Link link = Objects.requireNonNull(current.next);
        Cell cell = Objects.requireNonNull(link.cell);
        header.clearTo(Checks.BODY);
        header.writeByte(number);
        header.writeLong(link.start);
        Checks.seal(header.array(), header.size(), salt);
        bytes = cell.file().mapping.bytes();
        bytes.put(cell.offset(), header.array(), Checks.FRAME, CELL_HEADER);
        current = link;
        cellEnd = cell.offset() + files.cellBytes;
        room = (long) files.cellBytes - CELL_HEADER;
    }

    /** With the writer stopped: leaves the current cell, so that what follows needs none of those before. */
    void cut() {
        giveBackReserved();
        room = 0;
        current.end = position;
    }

    /** For the syncer: reports where the positions {@code [from, to)} are. None of them has been released. */
    void locate(long from, long to, Ranges ranges) {
        for (Link link = from < unsynced.start ? released : unsynced;
                link != null && link.start < to;
                link = link.next) {
            if (link.cell != null && link.end > from && from < to) {
                int first = from <= link.start ? link.cell.offset() : link.offsetOf(link.cell, from);
                ranges.add(link.cell.file(), first, link.offsetOf(link.cell, Math.min(to, link.end)));
            }
            unsynced = link;
        }
    }

    /** For the syncer: gives back the cells before a position at which the stream was {@linkplain #cut cut}. */
    void release(long before) {
        for (Link link = released.next; link != null && link.cell != null && link.start < before; link = link.next) {
            released = link;
            files.giveBack(link.cell);
        }
        unsynced = released;
    }
}
