package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A journal without its checksums, for a fuzzer to change: the bodies of its blocks and then of its records. Each comes after a byte
 * that says whose it is, and two of length.
 */
public final class JournalParts {
    private static final int BLOCK = 255;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Part(int owner, byte[] body) {}

    private JournalParts() {}

    public static byte[] of(Disk disk) throws IOException {
        ByteOutput out = new ByteOutput();
        for (Part part : read(disk)) {
            out.writeByte(part.owner);
            out.writeShort(part.body.length);
            for (byte each : part.body) {
                out.writeByte(each);
            }
        }
        return out.toByteArray();
    }

    /** The types of block and of record that a journal has. */
    public static Set<String> typesIn(Disk disk) throws IOException {
        Set<String> types = new TreeSet<>();
        for (Part part : read(disk)) {
            types.add(nameOf(part.owner == BLOCK ? BlockType.ALL[part.body[0]] : RecordType.ALL[part.body[0]]));
        }
        return types;
    }

    public static List<String> allTypes() {
        return Stream.<Enum<?>>concat(Stream.of(BlockType.ALL), Stream.of(RecordType.ALL))
                .map(JournalParts::nameOf)
                .toList();
    }

    private static String nameOf(Enum<?> type) {
        return type.getDeclaringClass().getSimpleName() + "." + type;
    }

    private static List<Part> read(Disk disk) throws IOException {
        List<Part> parts = new ArrayList<>();
        for (BlockReader blocks = new BlockReader(disk); !blocks.isAtEnd(); ) {
            byte[] frame = blocks.next().frame();
            parts.add(new Part(BLOCK, Arrays.copyOfRange(frame, Checks.BODY, frame.length)));
        }
        try (StoredLog log = new StoredLog(disk, headOf(parts))) {
            for (int stream = 0; stream < LogStream.MOST; stream++) {
                RecordReader records = log.reader(stream);
                for (ByteInput in = records.next(); in != null; in = records.next()) {
                    byte[] body = new byte[in.remaining()];
                    for (int i = 0; i < body.length; i++) {
                        body[i] = (byte) in.readByte();
                    }
                    parts.add(new Part(stream, body));
                }
            }
        }
        return parts;
    }

    private static Head headOf(List<Part> parts) {
        ByteInput in = new ByteInput(parts.isEmpty() ? new byte[0] : parts.get(0).body);
        in.readByte();
        return Head.read(in);
    }

    /** Writes any bytes as a journal whose checksums all hold. */
    public static void write(ByteBuffer in, boolean asSalvaged, Disk disk) throws IOException {
        List<Part> parts = new ArrayList<>();
        while (in.remaining() > 3) {
            int owner = in.get() & 0xFF;
            byte[] body = new byte[Math.min(in.getChar(), in.remaining())];
            in.get(body);
            parts.add(new Part(owner, body));
        }
        try (BlockWriter blocks = new BlockWriter(disk)) {
            for (Part part : parts) {
                if (part.owner == BLOCK) {
                    blocks.write(frameOf(part.body), Checks.BODY + part.body.length);
                }
            }
        }
        disk.rename(Names.DRAFT, Names.CHECKPOINT);
        Head head;
        try {
            head = headOf(parts);
        } catch (IllegalArgumentException | Head.LaterVersion noLogCanFollow) {
            return;
        }
        SyncMark.State state = asSalvaged ? SyncMark.State.SALVAGED : SyncMark.State.OPEN;
        writeFile(
                disk,
                Names.mark(head.run()),
                new SyncMark(0, state, 0, head.era() + 1, 0, new long[0], Drainer.ALL).toFrame(head.salt()));
        for (int stream = 0; stream < LogStream.MOST; stream++) {
            writeStream(parts, head, stream, disk);
        }
    }

    private static void writeStream(List<Part> parts, Head head, int stream, Disk disk) throws IOException {
        ByteArrayOutputStream records = new ByteArrayOutputStream();
        long start = head.starts()[stream];
        for (Part part : parts) {
            if (part.owner == stream) {
                records.writeBytes(sealed(part.body, Checks.placeOf(head.salt(), stream, start + records.size())));
            }
        }
        ByteArrayOutputStream cells = new ByteArrayOutputStream();
        int room = head.cellBytes() - LogStream.CELL_HEADER;
        byte[] bytes = records.toByteArray();
        for (int at = 0; at < bytes.length; at += room) {
            cells.writeBytes(sealed(
                    ByteBuffer.allocate(9)
                            .put((byte) stream)
                            .putLong(start + at)
                            .array(),
                    head.salt()));
            cells.write(bytes, at, Math.min(room, bytes.length - at));
        }
        if (cells.size() > 0) {
            writeFile(disk, Names.log(head.run(), stream), cells.toByteArray());
        }
    }

    private static byte[] frameOf(byte[] body) {
        return ByteBuffer.allocate(Checks.BODY + body.length)
                .put(Checks.BODY, body)
                .array();
    }

    private static byte[] sealed(byte[] body, long place) {
        byte[] frame = frameOf(body);
        Checks.seal(frame, frame.length, place);
        return Arrays.copyOfRange(frame, Checks.FRAME, frame.length);
    }

    private static void writeFile(Disk disk, String name, byte[] bytes) throws IOException {
        try (Disk.Output file = disk.create(name)) {
            file.write(bytes, 0, bytes.length);
        }
    }
}
