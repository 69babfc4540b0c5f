package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Coverage;
import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Restorer;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.journal.BlockReader.Block;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The checkpoint of a run that has ended, read a slice at a time as the replay of its log reaches each. For one thread. */
final class StoredCheckpoint {
    final Head head;

    /** The era of the next rows. After the last, the table is whole. */
    long nextEra;

    // From the tail, once that has been reached.
    long lastSliceEra = Replay.ENDED;
    long[] ends = new long[LogStream.MOST];
    Coverage.@Nullable Marks marks;

    private final BlockReader blocks;
    private final Damage damage;
    private BlockType type;
    private ByteInput body;

    StoredCheckpoint(Disk disk, Damage damage) throws IOException {
        this.blocks = new BlockReader(disk);
        this.damage = damage;
        Block first = nextBlock();
        this.type = first.type();
        this.body = first.content();
        if (type != BlockType.HEAD) {
            throw damage.in(Names.CHECKPOINT, "is damaged at byte 0");
        }
        this.head = Head.read(body);
    }

    private Block nextBlock() throws IOException {
        long offset = blocks.offset();
        Block block = blocks.next();
        if (block == null) {
            throw damage.in(Names.CHECKPOINT, "is damaged at byte " + offset);
        }
        return block;
    }

    /** Moves on to the next block. */
    void advance() throws IOException {
        damage.reading = Names.CHECKPOINT;
        Block block = nextBlock();
        type = block.type();
        body = block.content();
        nextEra = type == BlockType.ROWS || type == BlockType.UNDRAINED ? body.readUnsigned() : Replay.ENDED;
    }

    /** Puts back the rows that were copied up to the start of an era. */
    void putRows(long era, EntryReader rows, Restorer restorer) throws IOException {
        for (; nextEra <= era; advance()) {
            damage.reading = Names.CHECKPOINT;
            while (body.remaining() > 0) {
                Row state = readState(rows);
                restorer.put(rows.place, rows.key, rows.millis, state, type == BlockType.UNDRAINED);
            }
        }
    }

    private Row readState(EntryReader rows) {
        rows.read(body);
        if (rows.place == Place.NOWHERE || !(rows.change instanceof Row state)) {
            throw ByteInput.damaged("an entry of a checkpoint is no row");
        }
        return state;
    }

    /** After the last rows: reads the rest, and returns the batches. */
    <K> List<Outbox.Kept> finish(EntryReader rows, KeyType<K> keyType, RowFormat format) throws IOException {
        List<Outbox.Kept> batches = new ArrayList<>();
        for (String id = batchId(); id != null; ) {
            List<K> keys = new ArrayList<>();
            List<Row> states = new ArrayList<>();
            Row overflow = format.newRow();
            Instant drainedAt = Instant.EPOCH;
            String own = id;
            for (; own.equals(id); advance(), id = batchId()) {
                drainedAt = Instant.ofEpochMilli(body.readSigned());
                while (body.remaining() > 0) {
                    Row state = readState(rows);
                    if (rows.place == Place.KEY) {
                        keys.add(keyType.key(rows.key.word, rows.key.object, rows.millis));
                        states.add(state);
                    } else {
                        overflow = state;
                    }
                }
            }
            Set<K> distinct = new HashSet<>();
            for (K key : keys) {
                if (!distinct.add(key)) {
                    throw Restorer.twice(key);
                }
            }
            batches.add(new Outbox.Kept(own, drainedAt, new SnapshotRows<>(keys, states, overflow), true));
        }
        readTail();
        return batches;
    }

    private @Nullable String batchId() {
        return type == BlockType.BATCH ? body.readString() : null;
    }

    private void readTail() throws IOException {
        if (type != BlockType.TAIL || !blocks.isAtEnd()) {
            throw damage.in(Names.CHECKPOINT, "is damaged before byte " + blocks.offset());
        }
        Head unused = Head.read(body);
        lastSliceEra = body.readUnsigned() & (Replay.ENDED >>> 1);
        ends = SyncMark.readPositions(body);
        marks = TrailingTimes.readMarks(body);
    }
}
