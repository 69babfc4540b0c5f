package dev.upsum.internal.journal;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A directory of the default file system. An interrupt closes a channel, so it uses {@code java.io} wherever that will do. */
public final class LocalDisk implements Disk {
    /** A page. Linux may cache a larger write as one piece, and each sync of a few mapped bytes would then write all of it. */
    private static final int ZEROS = 4096;

    private static final long NEARLY_FULL_BYTES = 1 << 20;

    private final Path directory;

    /** Windows and some network file systems never sync a directory. Where it has worked once, a failure is real. */
    private final boolean syncsNames;

    public LocalDisk(Path directory) {
        this.directory = directory;
        this.syncsNames = canSync(directory);
    }

    private static boolean canSync(Path directory) {
        try {
            sync(directory);
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    @Override
    public String pathOf(String name) {
        return directory.resolve(name).toString();
    }

    @Override
    public List<String> list() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString()).sorted().toList();
        }
    }

    @Override
    public long length(String name) throws IOException {
        return Files.size(directory.resolve(name));
    }

    @Override
    public Input open(String name) throws IOException {
        RandomAccessFile file = new RandomAccessFile(pathOf(name), "r");
        return new Input() {
            @Override
            public void read(long position, byte[] into, int length) throws IOException {
                file.seek(position);
                file.readFully(into, 0, length);
            }

            @Override
            public void close() throws IOException {
                file.close();
            }
        };
    }

    @Override
    public Output create(String name) throws IOException {
        FileOutputStream file = new FileOutputStream(pathOf(name));
        return new Output() {
            @Override
            public void write(byte[] bytes, int from, int length) throws IOException {
                file.write(bytes, from, length);
            }

            @Override
            public void sync() throws IOException {
                file.getFD().sync();
            }

            @Override
            public void close() throws IOException {
                file.close();
            }
        };
    }

    @Override
    public Mapping map(String name, int length) throws IOException {
        try (Output file = create(name)) {
            byte[] zeros = new byte[Math.min(length, ZEROS)];
            for (int at = 0; at < length; at += zeros.length) {
                file.write(zeros, 0, Math.min(zeros.length, length - at));
            }
        }
        return new Mapped(withChannel(
                directory.resolve(name),
                channel -> channel.map(FileChannel.MapMode.READ_WRITE, 0, length),
                READ,
                WRITE));
    }

    private record Mapped(MappedByteBuffer memory) implements Mapping {
        @Override
        public ByteBuffer bytes() {
            return memory;
        }

        @Override
        public void sync(int from, int to) throws IOException {
            try {
                memory.force(from, to - from);
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
        }
    }

    @Override
    public void rename(String from, String to) throws IOException {
        Files.move(directory.resolve(from), directory.resolve(to), ATOMIC_MOVE);
    }

    @Override
    public void delete(String name) throws IOException {
        if (Files.exists(directory.resolve(name))) {
            // Only the garbage collector ends a mapping, and until then a deleted file keeps its room.
            create(name).close();
            Files.delete(directory.resolve(name));
        }
    }

    @Override
    public void syncNames() throws IOException {
        if (syncsNames) {
            sync(directory);
        }
    }

    private static void sync(Path directory) throws IOException {
        withChannel(
                directory,
                channel -> {
                    channel.force(true);
                    return channel;
                },
                READ);
    }

    @Override
    public boolean isFull() {
        try {
            return Files.getFileStore(directory).getUsableSpace() < NEARLY_FULL_BYTES;
        } catch (IOException notOnlyFull) {
            return false;
        }
    }

    private interface ChannelCall<T> {
        T on(FileChannel channel) throws IOException;
    }

    /** Repeats a call until no interrupt cuts it short, and leaves the thread interrupted if it was. */
    private static <T> T withChannel(Path path, ChannelCall<T> call, OpenOption... options) throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try (FileChannel channel = FileChannel.open(path, options)) {
                    return call.on(channel);
                } catch (ClosedByInterruptException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
