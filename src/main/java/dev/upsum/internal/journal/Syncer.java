package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.journal.LogFiles.LogFile;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Brings a run's log onto the disk, and knows how far it is there. Thread-safe.
 *
 * <p>After a failed sync the system may have dropped the pages that it could not write, and would report the next sync as a
 * success. So the log counts as <i>broken</i> until a checkpoint that began later has made it needless.
 */
final class Syncer {
    private final Disk disk;
    private final LogFiles files;
    private final List<LogStream> streams;
    private final long salt;
    private final Disk.Mapping markFile;

    // Guarded by this, which is held across the disk: a failure is reported to only one of two syncs at once.
    private final long[] synced;
    private long marks;
    private long checkpoint;
    private long syncedDrainEra = -1;
    private boolean closed;

    private final AtomicLong failures = new AtomicLong();
    private volatile @Nullable Throwable brokenBy;
    private volatile long lastDrainEra = -1;
    private volatile long drainsEndedBy = Drainer.ALL;
    private volatile Instant lastSync = Instant.now();

    Syncer(Disk disk, long run, long salt, LogFiles files, List<LogStream> streams) throws IOException {
        this.disk = disk;
        this.files = files;
        this.streams = streams;
        this.salt = salt;
        this.synced = new long[streams.size()];
        this.markFile = disk.map(Names.mark(run), SyncMark.FILE_BYTES);
        writeMark(SyncMark.State.OPEN);
        markFile.sync(0, SyncMark.FILE_BYTES);
        disk.syncNames();
    }

    /** With the writers stopped. */
    void noteDrain(long era, long endingBy) {
        drainsEndedBy = lastDrainEra < 0 ? endingBy : Math.max(drainsEndedBy, endingBy);
        lastDrainEra = era;
    }

    Instant lastSync() {
        return lastSync;
    }

    @Nullable
    Throwable brokenBy() {
        return brokenBy;
    }

    long failures() {
        return failures.get();
    }

    synchronized void markBroken(Throwable cause) {
        failures.incrementAndGet();
        brokenBy = cause;
    }

    /** The control stream is read last, as an offer is replayed only if the eras before its own have ended. */
    long[] positions() {
        long[] positions = new long[streams.size()];
        for (int i = positions.length - 1; i >= 0; i--) {
            positions[i] = streams.get(i).position();
        }
        return positions;
    }

    /** Syncs all that has been committed. */
    synchronized void sync() throws IOException {
        Throwable cause = brokenBy;
        if (cause != null) {
            throw new IOException(cause.getMessage(), cause);
        }
        Instant began = Instant.now();
        long drainEra = lastDrainEra;
        long[] positions = positions();
        // A checkpoint may have synced a drain, and salvage must still hear of it.
        if (!closed && (!Arrays.equals(positions, synced) || drainEra != syncedDrainEra)) {
            sync(synced, positions);
            System.arraycopy(positions, 0, synced, 0, synced.length);
            syncedDrainEra = drainEra;
            writeMark(SyncMark.State.OPEN);
        }
        lastSync = began;
    }

    /** Syncs the stretch that a checkpoint needs. A failure since that began may have dropped some of it for good. */
    synchronized void syncFor(Head head, long[] ends, long failuresBefore) throws IOException {
        if (failures.get() != failuresBefore) {
            throw new IOException("a sync failed while the checkpoint was being written", brokenBy);
        }
        sync(head.starts(), ends);
    }

    /** Syncs a stretch of each stream, with one call for each file. */
    private void sync(long[] from, long[] to) throws IOException {
        Map<LogFile, int[]> ranges = new LinkedHashMap<>();
        for (int i = 0; i < from.length; i++) {
            streams.get(i).locate(from[i], to[i], (file, first, end) -> {
                int[] range = ranges.computeIfAbsent(file, any -> new int[] {first, end});
                range[0] = Math.min(range[0], first);
                range[1] = Math.max(range[1], end);
            });
        }
        try {
            for (Map.Entry<LogFile, int[]> range : ranges.entrySet()) {
                sync(range.getKey(), range.getValue()[0], range.getValue()[1]);
            }
        } catch (IOException e) {
            markBroken(e);
            throw e;
        }
    }

    private void sync(LogFile file, int from, int to) throws IOException {
        if (file.isEstablished) {
            file.mapping.sync(from, to);
        } else {
            // Once all its blocks are there, no later sync has to change the file system's own records.
            file.mapping.sync(0, file.mapping.bytes().capacity());
            disk.syncNames();
            file.isEstablished = true;
        }
    }

    /**
     * Follows a checkpoint that is on the disk, as is the log from its start to {@code ends}.
     *
     * @param failuresBefore what {@link #failures} was when it began
     */
    synchronized void noteCheckpoint(Head head, long[] ends, long failuresBefore, long logBytesToKeep) {
        for (int i = 0; i < synced.length; i++) {
            synced[i] = Math.max(synced[i], ends[i]);
            streams.get(i).release(head.starts()[i]);
        }
        checkpoint = head.number();
        brokenBy = failures.get() == failuresBefore ? null : brokenBy;
        files.shrinkTo(logBytesToKeep);
        writeMark(SyncMark.State.OPEN);
    }

    /** Overwrites the log's idle cells, on the disk too. */
    synchronized void wipeIdleCells() throws IOException {
        try {
            for (LogFile file : files.wipeIdleCells()) {
                sync(file, 0, file.mapping.bytes().capacity());
            }
            disk.syncNames();
        } catch (IOException e) {
            markBroken(e);
            throw e;
        }
    }

    /** With the writers stopped for good. Afterwards it touches no file, whether or not this fails. */
    synchronized void close() throws IOException {
        try {
            sync();
            // Twice, so that damage to one slot hides none elsewhere.
            writeMark(SyncMark.State.CLOSED);
            writeMark(SyncMark.State.CLOSED);
            markFile.sync(0, SyncMark.FILE_BYTES);
        } finally {
            closed = true;
        }
    }

    private void writeMark(SyncMark.State state) {
        SyncMark mark =
                new SyncMark(marks, state, checkpoint, syncedDrainEra, files.fileCount(), synced, drainsEndedBy);
        markFile.bytes().put(mark.slotOffset(), mark.toFrame(salt));
        marks++;
    }
}
