package dev.upsum.internal.journal;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A journal's directory. What is written survives the process at once, and a power cut only once it has been synced; so does a
 * file's name. No call fails because of an interrupt. Thread-safe.
 */
public interface Disk {
    /** A file in memory. */
    interface Mapping {
        /** Shared between threads, so only absolute positions are used. */
        ByteBuffer bytes();

        void sync(int from, int to) throws IOException;
    }

    /** A file that is open for reading. For one thread. */
    interface Input extends Closeable {
        /** Reads exactly so many bytes, to the start of {@code into}. */
        void read(long position, byte[] into, int length) throws IOException;
    }

    /** A file that is written from start to end. */
    interface Output extends Closeable {
        void write(byte[] bytes, int from, int length) throws IOException;

        void sync() throws IOException;
    }

    /** For messages. */
    String pathOf(String name);

    List<String> list() throws IOException;

    long length(String name) throws IOException;

    Input open(String name) throws IOException;

    default void read(String name, long position, byte[] into, int length) throws IOException {
        try (Input file = open(name)) {
            file.read(position, into, length);
        }
    }

    /** Creates or replaces a file. */
    Output create(String name) throws IOException;

    /** Creates a file of zeros. All its room is taken now, as a store into a hole on a full disk would crash. */
    Mapping map(String name, int length) throws IOException;

    /** Atomic, and it replaces. */
    void rename(String from, String to) throws IOException;

    /** The file may be absent. It may also be mapped, if the mapping is never touched again. */
    void delete(String name) throws IOException;

    void syncNames() throws IOException;

    /** Whether a write has probably just failed for want of room. */
    boolean isFull();
}
