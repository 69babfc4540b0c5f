package dev.upsum.internal.io;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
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
        // Windows has neither permission bits nor a way to open a directory.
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
        if (posix) {
            // The new name survives a power cut only once the directory is on disk too.
            try (FileChannel channel = FileChannel.open(directory, READ)) {
                channel.force(true);
            }
        }
    }
}
