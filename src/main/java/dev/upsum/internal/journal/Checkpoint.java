package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Coverage;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Survey;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Rows;
import dev.upsum.internal.table.Table;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One checkpoint, while it is being written. For one thread at a time.
 *
 * <p>It copies the table a slice at a time, and writers work in between. So it is of no one instant, and needs the log from its
 * start. Recovery replays that, and at each slice's era replaces the states of the slice's keys. A key in no slice was not live
 * when its turn came, so the log has all its events.
 */
final class Checkpoint {
    private final Run run;
    private final Engine<?, ?> engine;
    private final long number;
    private final long failuresBefore;
    private final BlockWriter blocks;

    private @Nullable Head head;
    private @Nullable Survey survey;

    // As of the latest slice.
    private List<Survey.Piece> slice = List.of();
    private long era;
    private long[] ends = {};
    private List<Outbox.Kept> batches = List.of();

    /** Of the block that is being filled. */
    private @Nullable ByteOutput block;

    Checkpoint(Run run, long number) throws IOException {
        this.run = run;
        this.engine = run.engine;
        this.number = number;
        this.failuresBefore = run.syncer.failures();
        this.blocks = new BlockWriter(run.disk);
    }

    long bytes() {
        return blocks.bytes();
    }

    /** Writes one slice, and after the last the rest of the draft. Returns whether that is complete. */
    boolean advance() throws IOException {
        boolean isFirst = head == null;
        run.pens.stop(this::copySlice);
        if (isFirst) {
            Objects.requireNonNull(head).write(blocks.begin(BlockType.HEAD));
            blocks.end();
        }
        writeSlice(false);
        writeSlice(true);
        slice = List.of();
        if (!Objects.requireNonNull(survey).isDone()) {
            return false;
        }
        for (Outbox.Kept batch : batches) {
            writeBatch(batch, engine.keyType);
        }
        writeTail(blocks, Objects.requireNonNull(head), era, ends, engine.coverage.marks());
        return true;
    }

    static void writeTail(BlockWriter blocks, Head head, long lastSliceEra, long[] ends, Coverage.@Nullable Marks marks)
            throws IOException {
        ByteOutput tail = blocks.begin(BlockType.TAIL);
        head.write(tail);
        tail.writeUnsigned(lastSliceEra);
        SyncMark.writePositions(ends, tail);
        TrailingTimes.writeMarks(marks, tail);
        blocks.end();
    }

    private void copySlice() {
        if (survey == null) {
            run.pens.cut();
            head = run.headOf(number);
            survey = new Survey(engine);
        } else if (!Arrays.equals(ends, run.syncer.positions())) {
            run.note(RecordType.SLICE, out -> {});
        }
        slice = survey.nextSlice(run.sizes.sliceBytes());
        era = run.pens.era();
        ends = run.syncer.positions();
        batches = run.outbox.list();
    }

    private void writeSlice(boolean undrained) throws IOException {
        BlockType type = undrained ? BlockType.UNDRAINED : BlockType.ROWS;
        Consumer<ByteOutput> lead = out -> out.writeUnsigned(era);
        Row state = engine.type.format.newRow();
        for (Survey.Piece piece : slice) {
            Rows rows = piece.rows();
            for (int row = 0; piece.isUndrained() == undrained && row < rows.size(); row++) {
                write(
                        type,
                        lead,
                        piece.place(),
                        rows.word(row),
                        rows.key(row),
                        piece.bucketStart(),
                        rows.load(row, state));
            }
        }
        endBlock();
    }

    @SuppressWarnings("unchecked") // A batch has the aggregator's keys.
    private <K> void writeBatch(Outbox.Kept batch, KeyType<K> keys) throws IOException {
        SnapshotRows<K> rows = (SnapshotRows<K>) batch.rows;
        Consumer<ByteOutput> lead = out -> Run.writeName(batch, out);
        if (!rows.hasEvents()) {
            block = blocks.begin(BlockType.BATCH);
            lead.accept(block);
        }
        for (int i = 0; i < rows.keys().size(); i++) {
            K key = rows.keys().get(i);
            Instant start = keys.start(key);
            long millis = start == null ? 0 : start.toEpochMilli();
            write(
                    BlockType.BATCH,
                    lead,
                    Place.KEY,
                    keys.word(key),
                    keys.object(key),
                    millis,
                    rows.states().get(i));
        }
        if (rows.overflow().count() > 0) {
            write(BlockType.BATCH, lead, Place.UNTIMED_OVERFLOW, 0, null, Table.UNTIMED, rows.overflow());
        }
        endBlock();
    }

    private void write(
            BlockType type,
            Consumer<ByteOutput> lead,
            Place place,
            long word,
            @Nullable Object key,
            long millis,
            Row state)
            throws IOException {
        if (block == null) {
            block = blocks.begin(type);
            lead.accept(block);
        }
        try {
            EntryWriter.setPlace(block, run.entries.write(block, place == Place.KEY, word, key, millis, state), place);
        } catch (RuntimeException fromACodec) {
            String owner = place == Place.KEY ? "the key " + (key == null ? word : key) : "the overflow";
            throw new IllegalArgumentException(
                    "the codec cannot store the state of " + owner + ": " + fromACodec.getMessage(), fromACodec);
        }
        if (block.size() >= run.sizes.blockBytes()) {
            endBlock();
        }
    }

    private void endBlock() throws IOException {
        if (block != null) {
            blocks.end();
            block = null;
        }
    }

    /** Puts a complete draft in place of the last checkpoint, and frees the log before it. */
    void publish(long logBytesToKeep) throws IOException {
        Head begun = Objects.requireNonNull(head);
        blocks.finish();
        run.syncer.syncFor(begun, ends, failuresBefore);
        run.disk.rename(Names.DRAFT, Names.CHECKPOINT);
        run.disk.syncNames();
        run.syncer.noteCheckpoint(begun, ends, failuresBefore, logBytesToKeep);
    }

    void abandon() {
        try {
            blocks.close();
            run.disk.delete(Names.DRAFT);
        } catch (IOException e) {
            // Nothing reads a draft, and the next one replaces it.
        }
    }
}
