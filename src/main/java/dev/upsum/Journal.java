package dev.upsum;

import static java.util.Objects.requireNonNull;

import dev.upsum.internal.journal.Disk;
import dev.upsum.internal.journal.JournaledBatches;
import dev.upsum.internal.journal.LocalDisk;
import dev.upsum.internal.journal.LockedDirectory;
import dev.upsum.internal.journal.OpenJournal;
import dev.upsum.internal.journal.PeriodicSync;
import dev.upsum.internal.journal.Salvager;
import dev.upsum.internal.journal.Sizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an aggregator on a local disk. Once a call that changes the aggregator has returned, killing the process cannot undo it,
 * and after {@link #sync} neither can a power cut. A call that is under way is wholly in or out. A flusher that starts while the
 * journal is open keeps its batches there. Thread-safe.
 *
 * <p>If the disk is full, such a call throws {@link UncheckedIOException} and changes nothing. After {@link #close} it throws {@link
 * IllegalStateException}. Reads work throughout. An interrupt affects nothing here.
 *
 * <p>A custom {@link Aggregate} has a codec only for states, so each of its values is also added to a new state, which is stored.
 */
public final class Journal implements AutoCloseable {
    /** About 73 years, which is still safe to add to {@code System.nanoTime()}. */
    private static final long LONGEST_NANOS = Long.MAX_VALUE / 4;

    private final OpenJournal journal;
    private final LockedDirectory directory;
    private volatile @Nullable PeriodicSync periodic;

    private Journal(OpenJournal journal, LockedDirectory directory) {
        this.journal = journal;
        this.directory = directory;
    }

    /**
     * Puts back what the directory's last run held, and records every change from now on. The batches of a spool in
     * that directory go to the next flusher. It starts no thread. If it throws, the aggregator is unchanged and nothing in the directory is lost.
     *
     * @param aggregator one that holds no events and has no flusher yet, and to which no thread is offering
     * @param directory one for this aggregator alone; it is created if absent
     * @throws IOException if the directory cannot be used, or what was synced there is damaged; see {@link #salvage}
     * @throws IllegalArgumentException if the codec is not the aggregator's, or the directory holds other keys, buckets or
     *     statistics, a measure that the aggregator lacks, or more than its limits allow
     * @throws IllegalStateException if the directory is in use, or the aggregator has events, a flusher or a journal
     */
    public static <K, V> Journal open(AnyAggregator<K, V> aggregator, Path directory, SnapshotCodec<K, V> codec)
            throws IOException {
        Core<K, V> core = Core.of(requireNonNull(aggregator, "aggregator"));
        JournalForms<K, V> forms = new JournalForms<>(core, requireNonNull(codec, "codec"));
        LockedDirectory locked = lock(directory);
        try {
            OpenJournal opened = open(core, forms, new LocalDisk(locked.path()), Sizes.USUAL);
            JournaledBatches.register(aggregator, opened, locked.path(), codec);
            return new Journal(opened, locked);
        } catch (IOException | RuntimeException | Error e) {
            locked.close();
            throw e;
        }
    }

    /**
     * As {@link #open(AnyAggregator, Path, SnapshotCodec)}, with a daemon thread that calls {@link #sync} once in each period. A
     * power cut then loses no more than about that.
     *
     * @throws IllegalArgumentException also unless the period is positive
     */
    public static <K, V> Journal open(
            AnyAggregator<K, V> aggregator, Path directory, SnapshotCodec<K, V> codec, Duration syncEvery)
            throws IOException {
        if (syncEvery.isNegative() || syncEvery.isZero()) {
            throw new IllegalArgumentException("syncEvery must be positive, but was " + syncEvery);
        }
        Journal journal = open(aggregator, directory, codec);
        journal.periodic =
                PeriodicSync.start(journal.journal, Math.min(TimeUnit.NANOSECONDS.convert(syncEvery), LONGEST_NANOS));
        return journal;
    }

    static OpenJournal open(Core<?, ?> core, JournalForms<?, ?> forms, Disk disk, Sizes sizes) throws IOException {
        return OpenJournal.open(
                core.engine(),
                forms,
                disk,
                sizes,
                step -> core.guarded(() -> {
                    step.run();
                    return step;
                }));
    }

    private static LockedDirectory lock(Path directory) throws IOException {
        if (Files.isRegularFile(directory)) {
            throw new FileSystemException(
                    directory.toString(), null, "it is a file, and a journal needs a directory of its own");
        }
        return LockedDirectory.tryLock(directory)
                .orElseThrow(() -> new IllegalStateException("the directory " + directory
                        + " is in use by another journal or a flusher's spool; give each a directory of its own"));
    }

    /**
     * Returns once every change that returned before this call would survive a power cut. Callers on many threads share the work.
     *
     * @throws UncheckedIOException if the disk has failed. Each call then tries to write the whole aggregator anew, and throws
     *     until that succeeds. Offers go on meanwhile.
     * @throws IllegalStateException if the journal is closed
     */
    public void sync() {
        journal.sync();
    }

    /** The figures to watch. Never waits for the disk, and works after closing too. */
    public JournalHealth health() {
        return new JournalHealth(journal);
    }

    /**
     * Makes a damaged journal open again, by leaving out what cannot be trusted. The report says if events may count twice.
     * It changes nothing if nothing is damaged. The next {@code open} deletes what was left out, so copy the directory first.
     *
     * @throws IOException if there is no such directory, it cannot be written, or a later release wrote it
     * @throws IllegalStateException if the directory is in use
     */
    public static SalvageReport salvage(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            throw new NoSuchFileException(directory.toString(), null, "no such directory");
        }
        try (LockedDirectory locked = lock(directory)) {
            return new SalvageReport(Salvager.salvage(new LocalDisk(locked.path())));
        }
    }

    /**
     * Syncs, and gives up the directory. Stop the writers and close the flusher first. Later calls do nothing.
     *
     * @throws UncheckedIOException if that sync fails; the journal is closed all the same
     */
    @Override
    public void close() {
        try {
            journal.close();
        } finally {
            if (journal.isClosed()) {
                release();
            }
        }
    }

    private void release() {
        JournaledBatches.unregister(journal);
        PeriodicSync thread = periodic;
        if (thread != null) {
            thread.wake();
        }
        try {
            directory.close();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot unlock " + directory.path(), e);
        }
    }
}
