package dev.upsum.internal.journal;

import dev.upsum.internal.io.ByteInput;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The log files of a run that has ended, with the cells that its last checkpoint needs sorted into streams. For one thread. */
final class StoredLog implements Closeable {
    /** What a stream has from {@code start} on, as far as the file goes. */
    record Stretch(String file, long offset, int length, long start) {}

    private final Disk disk;
    private final Head head;
    private final List<String> files;
    private final List<List<Stretch>> streams = new ArrayList<>();
    private final List<RecordReader> readers = new ArrayList<>();

    /** Files with a cell that was written to, and does not say whose it is. */
    private final List<String> withStrayCells = new ArrayList<>();

    StoredLog(Disk disk, Head head) throws IOException {
        this.disk = disk;
        this.head = head;
        this.files = disk.list().stream()
                .filter(name -> Names.isLog(name, head.run()))
                .toList();
        IntStream.range(0, LogStream.MOST).forEach(stream -> streams.add(new ArrayList<>()));
        for (String file : files) {
            long length = disk.length(file);
            byte[] header = new byte[LogStream.CELL_HEADER];
            try (Disk.Input input = disk.open(file)) {
                for (long offset = 0; offset + header.length < length; offset += head.cellBytes()) {
                    input.read(offset, header, header.length);
                    sort(header, file, offset, (int) Math.min(head.cellBytes(), length - offset));
                }
            }
        }
        streams.forEach(stream -> stream.sort(Comparator.comparingLong(Stretch::start)));
    }

    private void sort(byte[] header, String file, long offset, int length) {
        byte[] frame = new byte[Checks.FRAME + header.length];
        System.arraycopy(header, 0, frame, Checks.FRAME, header.length);
        if (Checks.holds(frame, frame.length, head.salt())) {
            ByteInput in = new ByteInput(frame, Checks.BODY, frame.length - Checks.BODY);
            int stream = in.readByte();
            long start = in.readLong();
            if (stream < LogStream.MOST && start >= head.starts()[stream]) {
                streams.get(stream).add(new Stretch(file, offset + header.length, length - header.length, start));
            }
        } else if (!Arrays.equals(header, new byte[header.length])) {
            withStrayCells.add(file);
        }
    }

    /** It is good until this is closed. */
    RecordReader reader(int stream) {
        RecordReader reader = new RecordReader(disk, head, stream, streams.get(stream));
        readers.add(reader);
        return reader;
    }

    @Override
    public void close() throws IOException {
        for (RecordReader reader : readers) {
            reader.closeFile();
        }
    }

    /** Names the file in which a reader stopped short, or those in which the cell that it lacks may have been. */
    String suspects(RecordReader reader, long synced, int logFiles) throws IOException {
        List<String> suspects = new ArrayList<>(reader.filesOfBadRecord());
        if (!reader.hasCellsUpTo(synced)) {
            suspects.clear();
            suspects.addAll(withStrayCells);
            for (int i = 0; i < Math.min(logFiles, files.size() + 1); i++) {
                String file = Names.log(head.run(), i);
                if (!files.contains(file) || disk.length(file) < (long) LogFiles.cellsOf(i) * head.cellBytes()) {
                    suspects.add(file);
                }
            }
        }
        List<String> named =
                !suspects.isEmpty() ? suspects : files.isEmpty() ? List.of(Names.log(head.run(), 0)) : files;
        return String.join(" or ", named.stream().distinct().map(disk::pathOf).toList());
    }
}
