package dev.upsum.internal.journal;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.upsum.internal.io.AtomicFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A directory that survives a power cut, and has one owner among all processes and class loaders. */
public final class LockedDirectory implements Closeable {
    /** Channels to files that this JVM has locked with no guard, as 0.1.0 does. Kept from the collector, which would close them. */
    private static final List<FileChannel> NEVER_CLOSED = new CopyOnWriteArrayList<>();

    private final Path path;
    private @Nullable FileChannel guard;
    private @Nullable FileChannel lockFile;

    private LockedDirectory(Path path) {
        this.path = path;
    }

    /** Creates the directory if it is absent. Empty if it has an owner. */
    public static Optional<LockedDirectory> tryLock(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            Files.createDirectories(directory);
        }
        LockedDirectory owned = new LockedDirectory(directory.toRealPath());
        owned.syncParents();
        boolean locked = false;
        try {
            locked = owned.guard() && owned.lock();
        } finally {
            if (!locked) {
                owned.close();
            }
        }
        return locked ? Optional.of(owned) : Optional.empty();
    }

    /** Even if the directory was there: whoever made it may not have synced it. */
    private void syncParents() throws IOException {
        boolean interrupted = Thread.interrupted(); // a set flag would fail the channels
        try {
            for (Path parent = path.getParent(); parent != null; parent = parent.getParent()) {
                AtomicFile.syncDirectory(parent);
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * Closing any channel to a file drops all of the process's POSIX locks on it, so a second owner in this JVM must be
     * turned away before it opens the lock file. A lock on the directory does that: the JVM keeps its own list of locks,
     * for all class loaders, whatever becomes of the system's.
     */
    private boolean guard() {
        try {
            guard = FileChannel.open(path, READ);
            guard.tryLock(0, Long.MAX_VALUE, true);
            return true;
        } catch (OverlappingFileLockException heldInThisJvm) {
            return false;
        } catch (IOException asOnWindows) {
            return true;
        }
    }

    private boolean lock() throws IOException {
        FileChannel channel = FileChannel.open(path.resolve("lock"), CREATE, WRITE);
        lockFile = channel;
        try {
            return channel.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisJvm) {
            NEVER_CLOSED.add(channel);
            lockFile = null;
            return false;
        }
    }

    public Path path() {
        return path;
    }

    @Override
    public void close() throws IOException {
        try {
            if (lockFile != null) {
                lockFile.close();
            }
        } finally {
            if (guard != null) {
                guard.close();
            }
        }
    }
}
