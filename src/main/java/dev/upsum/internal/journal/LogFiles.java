package dev.upsum.internal.journal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The mapped files of one run, as a pool of equal <i>cells</i>. They are used again and again, since a fresh file costs zeros and
 * page faults, and Java cannot end a mapping. The lowest free cell goes first, so the last files fall idle and can go. Thread-safe.
 */
final class LogFiles {
    private static final int FIRST_FILE_CELLS = 8;
    private static final int MOST_DOUBLINGS = 4;
    private static final byte[] ZEROS = new byte[4096];

    /** One file. */
    static final class LogFile {
        final Disk.Mapping mapping;
        final int firstCell;

        /** Whether its name and its zeros have been synced. Guarded by the syncer. */
        boolean isEstablished;

        LogFile(Disk.Mapping mapping, int firstCell) {
            this.mapping = mapping;
            this.firstCell = firstCell;
        }
    }

    /** Hears of each try to take a cell. */
    interface Watcher {
        void noteGrowth(boolean hadRoom);
    }

    record Cell(LogFile file, int number, int offset) {}

    final int cellBytes;

    private final Disk disk;
    private final long run;
    private final Watcher watcher;
    private final List<LogFile> files = new ArrayList<>();
    private final BitSet taken = new BitSet();
    private final AtomicInteger cellsTaken = new AtomicInteger();
    private volatile int cells;

    /** Whether a cell that is not in use may hold what was discarded. */
    private boolean isTainted;

    LogFiles(Disk disk, long run, int cellBytes, Watcher watcher) {
        this.disk = disk;
        this.run = run;
        this.cellBytes = cellBytes;
        this.watcher = watcher;
    }

    static int cellsOf(int fileNumber) {
        return FIRST_FILE_CELLS << Math.min(fileNumber, MOST_DOUBLINGS);
    }

    synchronized Cell take() throws IOException {
        int number = taken.nextClearBit(0);
        if (number == cells) {
            grow();
        }
        int file = files.size() - 1;
        while (files.get(file).firstCell > number) {
            file--;
        }
        Cell cell = new Cell(files.get(file), number, (number - files.get(file).firstCell) * cellBytes);
        if (isTainted) {
            wipe(cell.file, cell.offset);
        }
        taken.set(number);
        cellsTaken.incrementAndGet();
        watcher.noteGrowth(true);
        return cell;
    }

    private void grow() throws IOException {
        String name = Names.log(run, files.size());
        int first = cells;
        int more = cellsOf(files.size());
        try {
            files.add(new LogFile(disk.map(name, more * cellBytes), first));
            cells = first + more;
        } catch (IOException e) {
            tryDelete(name);
            watcher.noteGrowth(false);
            throw new IOException("cannot write " + disk.pathOf(name) + ": " + e.getMessage(), e);
        }
    }

    /** Until {@link #wipeIdleCells}, a cell is wiped as it is taken. */
    synchronized void taint() {
        isTainted = true;
    }

    /** Follows a checkpoint that began after {@link #taint}. Returns the files, which are yet to be synced. */
    synchronized List<LogFile> wipeIdleCells() {
        for (int file = 0; file < files.size(); file++) {
            for (int cell = 0; cell < cellsOf(file); cell++) {
                if (!taken.get(files.get(file).firstCell + cell)) {
                    wipe(files.get(file), cell * cellBytes);
                }
            }
        }
        isTainted = false;
        return List.copyOf(files);
    }

    /** It allocates nothing, as an offer may be taking the cell. */
    private void wipe(LogFile file, int offset) {
        for (int done = 0; done < cellBytes; done += ZEROS.length) {
            file.mapping.bytes().put(offset + done, ZEROS, 0, Math.min(ZEROS.length, cellBytes - done));
        }
    }

    synchronized void giveBack(Cell cell) {
        taken.clear(cell.number);
        cellsTaken.decrementAndGet();
    }

    /** Deletes idle files, for as long as so many bytes remain. */
    synchronized void shrinkTo(long bytes) {
        while (!files.isEmpty()) {
            int first = files.get(files.size() - 1).firstCell;
            if ((long) first * cellBytes < bytes
                    || taken.length() > first
                    || !tryDelete(Names.log(run, files.size() - 1))) {
                return;
            }
            files.remove(files.size() - 1);
            cells = first;
        }
    }

    private boolean tryDelete(String name) {
        try {
            disk.delete(name);
            return true;
        } catch (IOException stillMappedOnWindows) {
            return false;
        }
    }

    synchronized int fileCount() {
        return files.size();
    }

    long bytes() {
        return (long) cells * cellBytes;
    }

    long bytesTaken() {
        return (long) cellsTaken.get() * cellBytes;
    }
}
