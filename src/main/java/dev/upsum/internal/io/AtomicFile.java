package dev.upsum.internal.io;

import static java.lang.System.Logger.Level.DEBUG;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;

/** Replaces a file so that a crash at any moment leaves the old content or the new. */
public final class AtomicFile {
    /** Writes the new content. */
    public interface Content {
        void writeTo(OutputStream stream) throws IOException;
    }

    private AtomicFile() {}

    public static void replace(Path path, Content content) throws IOException {
        Path target = path.toAbsolutePath();
        Path directory = target.getParent();
        if (directory == null || Files.isDirectory(target)) {
            throw new IOException(path + " is a directory; pass the path of a file");
        }
        // Windows has no permission bits.
        boolean posix = Files.getFileAttributeView(directory, PosixFileAttributeView.class) != null;
        Path draft = directory.resolve(".upsum-" + UUID.randomUUID() + ".tmp");
        try {
            try (FileChannel channel = FileChannel.open(draft, CREATE_NEW, WRITE)) {
                if (posix && Files.exists(target)) {
                    Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
                }
                content.writeTo(Channels.newOutputStream(channel));
                channel.force(true);
            }
            Files.move(draft, target, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
        syncDirectory(directory);
    }

    /**
     * Makes the names in a directory survive a power cut, where that can be done. Windows, some network file systems and
     * a directory that may not be read all refuse, and Java does not tell a refusal from a failure.
     */
    public static void syncDirectory(Path directory) throws ClosedByInterruptException {
        try (FileChannel channel = FileChannel.open(directory, READ)) {
            channel.force(true);
        } catch (ClosedByInterruptException e) {
            throw e;
        } catch (IOException refused) {
            System.getLogger(AtomicFile.class.getName()).log(DEBUG, "Cannot sync " + directory, refused);
        }
    }
}
