package dev.upsum.internal.journal;

import dev.upsum.internal.io.ByteOutput;
import java.io.Closeable;
import java.io.IOException;

/**
 * Writes the draft of a checkpoint as <i>blocks</i>. A block is a frame of its length and then a frame of its content, each bound
 * to its offset in the file. So a reader can find the next block past any damage. For one thread.
 */
final class BlockWriter implements Closeable {
    /** The first frame. */
    static final int LEAD_BYTES = Checks.OVERHEAD + Long.BYTES;

    private final Disk.Output file;
    private final ByteOutput lead = new ByteOutput();
    private final ByteOutput block = new ByteOutput();
    private long offset;

    BlockWriter(Disk disk) throws IOException {
        this.file = disk.create(Names.DRAFT);
    }

    /** Returns where the content goes. */
    ByteOutput begin(BlockType type) {
        block.clearTo(Checks.BODY);
        block.writeByte(type.code());
        return block;
    }

    void end() throws IOException {
        write(block.array(), block.size());
    }

    /** Writes a frame whose body ends at {@code end}. */
    void write(byte[] frame, int end) throws IOException {
        lead.clearTo(Checks.BODY);
        lead.writeLong(end - Checks.BODY);
        writeFrame(lead.array(), lead.size());
        writeFrame(frame, end);
    }

    private void writeFrame(byte[] frame, int end) throws IOException {
        Checks.seal(frame, end, offset);
        file.write(frame, Checks.FRAME, end - Checks.FRAME);
        offset += end - Checks.FRAME;
    }

    long bytes() {
        return offset;
    }

    /** Syncs and closes it. */
    void finish() throws IOException {
        file.sync();
        file.close();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
