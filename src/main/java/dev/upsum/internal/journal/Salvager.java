package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.journal.BlockReader.Block;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes a damaged journal open again. It goes by checksums alone, and so needs no codec. A checkpoint loses only its damaged
 * blocks. A stream loses all from the damage on, as later records name their keys by numbers that earlier ones gave. For one thread.
 */
public final class Salvager {
    /** One thing that had to be left out, and how many bytes of records or rows it had, as far as that is known. */
    public record Loss(String what, long bytes) {}

    private final Disk disk;
    private final List<Loss> losses = new ArrayList<>();

    // What the checkpoint's whole blocks say.
    private @Nullable Head head;
    private long lastSliceEra;
    private long @Nullable [] ends;
    private boolean hasFirstHead;

    private Salvager(Disk disk) {
        this.disk = disk;
    }

    /** The caller has locked the directory. If nothing is damaged, nothing changes. */
    public static List<Loss> salvage(Disk disk) throws IOException {
        Salvager salvager = new Salvager(disk);
        try {
            salvager.run();
        } catch (IllegalArgumentException | Head.LaterVersion e) {
            throw new IOException("cannot salvage " + disk.pathOf(Names.CHECKPOINT) + ": " + e.getMessage(), e);
        }
        return List.copyOf(salvager.losses);
    }

    private void run() throws IOException {
        if (disk.list().contains(Names.CHECKPOINT)) {
            surveyCheckpoint();
        }
        if (head == null) {
            setAllAside();
            return;
        }
        boolean rewrites = !losses.isEmpty() || !hasFirstHead || ends == null;
        SyncMark mark = SyncMark.read(disk, head);
        if (mark != null && mark.checkpoint() > head.number()) {
            losses.add(new Loss(
                    disk.pathOf(Names.CHECKPOINT) + " is older than the log, so the changes since it may be lost", 0));
        }
        long[] reached;
        try (StoredLog log = new StoredLog(disk, head)) {
            reached = surveyLog(log, mark);
        }
        if (mark == null) {
            losses.add(new Loss(
                    disk.pathOf(Names.mark(head.run()))
                            + " is missing or damaged, so it is not known whether the log is whole. If that has lost a drain,"
                            + " the drain's events come back, and may be counted twice",
                    0));
        }
        if (!losses.isEmpty() || rewrites) {
            // The mark comes first, so that a salvage which is killed still has damage to report the next time.
            writeMark(head, mark, reached);
        }
        if (rewrites) {
            rewriteCheckpoint(head);
        }
    }

    private void surveyCheckpoint() throws IOException {
        BlockReader blocks = new BlockReader(disk);
        long wholeUpTo = 0;
        while (!blocks.isAtEnd()) {
            long offset = blocks.offset();
            Block block = blocks.next();
            if (block != null) {
                noteGap(wholeUpTo, offset);
                wholeUpTo = blocks.offset();
                note(block, offset);
            }
        }
        noteGap(wholeUpTo, blocks.offset());
        if (ends == null && wholeUpTo == blocks.offset()) {
            losses.add(new Loss(
                    disk.pathOf(Names.CHECKPOINT) + " ends early, and any rows or batches after byte " + wholeUpTo
                            + " are lost",
                    0));
        }
    }

    private void noteGap(long from, long to) {
        if (from < to) {
            losses.add(new Loss(
                    "the bytes " + from + " to " + to + " of " + disk.pathOf(Names.CHECKPOINT)
                            + " are damaged, and any rows or batches in them are lost",
                    to - from));
        }
    }

    private void note(Block block, long offset) {
        ByteInput in = block.content();
        switch (block.type()) {
            case HEAD -> {
                head = Head.read(in);
                hasFirstHead = offset == 0;
                lastSliceEra = head.era();
            }
            case ROWS, UNDRAINED -> lastSliceEra = in.readUnsigned();
            case BATCH -> {}
            case TAIL -> {
                head = Head.read(in);
                lastSliceEra = in.readUnsigned();
                ends = SyncMark.readPositions(in);
            }
        }
    }

    /** Returns how far each stream is whole. */
    private long[] surveyLog(StoredLog log, @Nullable SyncMark mark) throws IOException {
        long[] reached = new long[LogStream.MOST];
        for (int stream = 0; stream < reached.length; stream++) {
            RecordReader records = log.reader(stream);
            while (records.next() != null) {
                // Only where it stops matters.
            }
            reached[stream] = records.position();
            boolean needsEnds = ends != null && (mark == null || mark.state() != SyncMark.State.SALVAGED);
            long synced =
                    Math.max(mark == null ? 0 : mark.positions()[stream], needsEnds && ends != null ? ends[stream] : 0);
            if (reached[stream] < synced) {
                String lost = stream == LogStream.CONTROL
                        ? "drains, removals and expiries. Events from before the last synced drain are left out too, as they may have been"
                                + " delivered. What a removal or a later drain took comes back"
                        : "offers and merges";
                long bytes = synced - reached[stream];
                losses.add(new Loss(
                        log.suspects(records, synced, mark == null ? 0 : mark.logFiles()) + " has lost " + bytes
                                + " bytes of " + lost,
                        bytes));
            }
        }
        return reached;
    }

    private void writeMark(Head begun, @Nullable SyncMark old, long[] reached) throws IOException {
        SyncMark mark = new SyncMark(
                0,
                SyncMark.State.SALVAGED,
                begun.number(),
                old == null ? -1 : old.lastDrainEra(),
                0,
                reached,
                old == null ? Drainer.ALL : old.drainsEndedBy());
        try (Disk.Output file = disk.create(Names.DRAFT)) {
            file.write(Arrays.copyOf(mark.toFrame(begun.salt()), SyncMark.FILE_BYTES), 0, SyncMark.FILE_BYTES);
            file.sync();
        }
        disk.rename(Names.DRAFT, Names.mark(begun.run()));
        disk.syncNames();
    }

    private void rewriteCheckpoint(Head begun) throws IOException {
        try (BlockWriter whole = new BlockWriter(disk)) {
            begun.write(whole.begin(BlockType.HEAD));
            whole.end();
            for (BlockReader blocks = new BlockReader(disk); !blocks.isAtEnd(); ) {
                Block block = blocks.next();
                if (block != null && block.type() != BlockType.HEAD && block.type() != BlockType.TAIL) {
                    whole.write(block.frame(), block.frame().length);
                }
            }
            Checkpoint.writeTail(whole, begun, lastSliceEra, begun.starts(), null);
            whole.finish();
        }
        disk.rename(Names.DRAFT, Names.CHECKPOINT);
        disk.syncNames();
    }

    /** With no head, no record can be checked or understood. */
    private void setAllAside() throws IOException {
        losses.clear();
        List<String> names = disk.list().stream()
                .filter(name -> Names.isOfAnyRun(name) || name.equals(Names.CHECKPOINT))
                .toList();
        if (names.equals(List.of(Names.mark(1)))) {
            return;
        }
        for (String name : names) {
            losses.add(new Loss(
                    disk.pathOf(name) + " cannot be read without the checkpoint's first or last block, and is now "
                            + name + ".damaged",
                    disk.length(name)));
            disk.rename(name, name + ".damaged");
        }
        disk.syncNames();
    }
}
