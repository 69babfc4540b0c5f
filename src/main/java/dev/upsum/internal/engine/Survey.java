package dev.upsum.internal.engine;

import dev.upsum.internal.table.Rows;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Copies every row of the tables that an aggregator has now, a slice at a time. Writers may work between two slices, but not during
 * one. A row is in exactly one slice if it is live at that time. For one thread at a time.
 */
public final class Survey {
    /** The copy of a segment, or of what is undrained in one whose rows outlive drains. */
    public record Piece(long bucketStart, Place place, boolean isUndrained, Rows rows) {}

    private final Engine<?, ?> engine;
    private final List<Table> tables;
    private int table;
    private int shard = -1;

    public Survey(Engine<?, ?> engine) {
        this.engine = engine;
        this.tables = engine.store.timeline().all();
    }

    public boolean isDone() {
        return table == tables.size();
    }

    /** Whole segments, until they have taken this much heap. */
    public List<Piece> nextSlice(long bytes) {
        engine.reader.settleAll();
        List<Piece> slice = new ArrayList<>();
        long copied = 0;
        while (!isDone()) {
            Table from = tables.get(table);
            int next = from.nextShard(shard);
            // A narrow table may be spread before the next slice, which would move its keys to shards that are done.
            boolean mayStop = shard < 0 || !from.isNarrow();
            if (next >= 0 && copied >= bytes && mayStop) {
                break;
            }
            shard = next;
            if (next < 0) {
                table++;
            } else {
                copied += engine.store.settings.shards()[next].holding(() -> copy(from, next, slice));
            }
        }
        return slice;
    }

    private long copy(Table from, int number, List<Piece> slice) {
        Segment segment = Objects.requireNonNull(from.segment(number));
        Place place = number != engine.store.settings.overflowShard()
                ? Place.KEY
                : from.start == Table.UNTIMED ? Place.UNTIMED_OVERFLOW : Place.OVERFLOW;
        slice.add(new Piece(from.start, place, false, segment.copyAll(true)));
        if (engine.store.settings.retains()) {
            slice.add(new Piece(from.start, place, true, segment.copyAll(false)));
        }
        return segment.heapBytes();
    }
}
