package dev.upsum.internal.journal;

import static java.nio.file.StandardOpenOption.CREATE;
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
    /*
     * Closing any channel to a file drops all of the process's POSIX locks on it, so a second owner in this JVM must be
     * turned away before it opens one. The system properties are the one map that every class loader shares.
     */
    private static final String CLAIM_PREFIX = "dev.upsum.locked.";

    /** Channels to files that this JVM has locked with no claim, as 0.1.0 does. Kept from the collector, which would close them. */
    private static final List<FileChannel> NEVER_CLOSED = new CopyOnWriteArrayList<>();

    private final Path path;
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
        // Even if it was there: whoever made it may not have synced it.
        for (Path parent = owned.path.getParent(); parent != null; parent = parent.getParent()) {
            AtomicFile.syncDirectory(parent);
        }
        if (System.getProperties().putIfAbsent(CLAIM_PREFIX + owned.path, "true") != null) {
            return Optional.empty();
        }
        boolean locked = false;
        try {
            locked = owned.lock();
        } finally {
            if (!locked) {
                owned.close();
            }
        }
        return locked ? Optional.of(owned) : Optional.empty();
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

    /** Call it once. */
    @Override
    public void close() throws IOException {
        try {
            if (lockFile != null) {
                lockFile.close();
            }
        } finally {
            System.getProperties().remove(CLAIM_PREFIX + path);
        }
    }
}
