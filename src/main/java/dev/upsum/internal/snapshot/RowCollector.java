package dev.upsum.internal.snapshot;

import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Rows;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * Makes a snapshot's lists out of the flat {@link Rows} of segments, without copying them. A key or a state becomes an object
 * only when it is asked for. One thread fills it and {@linkplain #pack packs} it, and then any may read.
 */
public final class RowCollector {
    private record Chunk(long bucketStart, int first, int count) {}

    private final RowFormat format;
    private final List<Chunk> chunks = new ArrayList<>();
    private final List<Rows> rows = new ArrayList<>();
    private final Row overflow;
    private int size;

    /** Where the last lookup ended, as most lists are walked in order. Any value is right. */
    private int lastChunk;

    public RowCollector(RowFormat format) {
        this.format = format;
        this.overflow = format.newRow();
    }

    /** Lists the {@code count} rows that have events. It leaves them as they are, and runs no user code. */
    public void add(long bucketStart, Rows from, int count, boolean isOverflow) {
        if (count == 0) {
            return;
        }
        if (isOverflow) {
            format.absorb(overflow, from.peek(0));
        } else {
            chunks.add(new Chunk(bucketStart, size, count));
            rows.add(from);
            size = Math.addExact(size, count);
        }
    }

    /** Views, which may be read once the rows are packed. */
    public <K> SnapshotRows<K> toRows(KeyType<K> keyType) {
        return new SnapshotRows<>(new Keys<>(keyType), new States(), overflow);
    }

    /** Leaves out the rows with no events, now that nobody else changes them. It cannot fail. */
    public void pack() {
        for (int i = 0; i < chunks.size(); i++) {
            Rows chunk = rows.get(i);
            boolean sparse = chunks.get(i).count < chunk.size() / 2;
            chunk.pack(chunks.get(i).count);
            try {
                rows.set(i, sparse ? chunk.trimmed() : chunk);
            } catch (OutOfMemoryError noRoom) {
                // The snapshot is whole, and only larger than it need be.
            }
        }
    }

    /** Of packed rows. */
    public long exactValues() {
        long values = format.exactValues(overflow.words, 0);
        for (int i = 0; i < rows.size(); i++) {
            values += rows.get(i).exactValues();
        }
        return values;
    }

    private int chunkOf(int position) {
        Objects.checkIndex(position, size);
        int low = lastChunk;
        if (position < chunks.get(low).first || position - chunks.get(low).first >= chunks.get(low).count) {
            low = 0;
            for (int span = chunks.size(); span > 1; span -= span / 2) {
                low += chunks.get(low + span / 2).first <= position ? span / 2 : 0;
            }
            lastChunk = low;
        }
        return low;
    }

    private final class Keys<K> extends AbstractList<K> implements RandomAccess {
        private final KeyType<K> keyType;

        Keys(KeyType<K> keyType) {
            this.keyType = keyType;
        }

        @Override
        public K get(int position) {
            int i = chunkOf(position);
            int row = position - chunks.get(i).first;
            return keyType.key(rows.get(i).word(row), rows.get(i).key(row), chunks.get(i).bucketStart);
        }

        @Override
        public int size() {
            return size;
        }
    }

    final class States extends AbstractList<Row> implements RandomAccess {
        @Override
        public Row get(int position) {
            int i = chunkOf(position);
            return rows.get(i).peek(position - chunks.get(i).first);
        }

        @Override
        public int size() {
            return size;
        }

        /** With no object for each state. */
        void mergeInto(Row total) {
            Row each = format.newRow();
            for (Rows chunk : rows) {
                for (int row = 0; row < chunk.size(); row++) {
                    format.merge(total, chunk.load(row, each));
                }
            }
        }
    }
}
