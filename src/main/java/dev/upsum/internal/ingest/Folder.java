package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Handles;
import dev.upsum.internal.engine.RowStore;
import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.RowFormat.Order;
import dev.upsum.internal.table.SpelledEvent;

/**
 * Moves a lane's events on: those of hot keys into the lane's {@link SubRows}, and the rest into the table as a {@link Batch}. If
 * memory runs out, the next fold carries on with the event at which this one stopped. Guarded by its lane.
 */
final class Folder {
    private final RowStore store;
    private final RowFormat format;
    private final boolean plain;
    private final int stride;
    private final Batch batch;
    private final SubRows subRows;
    private final HotKeySampler sampler;

    /** The events before this are in a sub-row, in the table or in the batch. */
    private int head;

    private int missesThisLap;

    Folder(RowStore store, Tuning tuning, int stride, SubRows subRows) {
        this.store = store;
        this.format = store.settings().format();
        this.plain = format instanceof Layout layout && layout.isPlain();
        this.stride = stride;
        this.batch = new Batch(store);
        this.subRows = subRows;
        this.sampler = new HotKeySampler(
                tuning.isEager(), format.hasSketches() && !format.isBrief() && !format.runsUserCode());
    }

    /** A lone lane has nobody to contend with, and its results stay those of adding its events one by one. */
    boolean mayUseSubRows(boolean alone) {
        return format.order() == Order.FREE || (format.order() == Order.SPLITTABLE && !alone);
    }

    private boolean hasSubRows() {
        return subRows.size() > 0;
    }

    void fold(long[] log, int end, boolean alone) {
        Headroom.forBatch();
        batch.apply(log);
        int events = (end - head) / stride;
        boolean looks = mayUseSubRows(alone) && sampler.looks(events);
        batch.begin(log.length / stride);
        if (looks && hasSubRows()) {
            foldHotKeys(log, end);
        } else {
            batch.addAll(head, end, stride);
            head = end;
        }
        int misses = batch.size();
        missesThisLap += misses;
        batch.apply(log);
        if (looks) {
            batch.reportMisses(log, this);
            review(events, events - misses);
        } else if (hasSubRows() && !mayUseSubRows(alone)) {
            subRows.clear();
        }
    }

    private void foldHotKeys(long[] log, int end) {
        while (head < end) {
            head = plain ? subRows.addPlain(log, head, end, batch) : head;
            if (head < end) {
                if (!subRows.tryAdd(log[head], log, head + 1, null)) {
                    batch.add(head);
                }
                head += stride;
            }
        }
    }

    /** Hears of an event that went to a live row of the table. */
    void missed(long name) {
        if (!subRows.isFull() && sampler.isHot(name)) {
            subRows.open(name);
        }
    }

    /** Hears of events that bypassed the log. */
    void noteHits(int hits) {
        review(hits, hits);
    }

    private void review(int events, int hits) {
        subRows.shrinkToFit();
        if (sampler.wantsFreshStart(events, hits, subRows.isFull())) {
            subRows.clear();
        }
    }

    /** Adds a value of a user's aggregate, or returns false if its row has no sub-row. */
    boolean tryAdd(long handle, Object value) {
        if (Handles.shard(handle) == store.settings().overflowShard() || !sampler.looks(1)) {
            return false;
        }
        int row = subRows.find(handle);
        review(1, row == SubRows.ABSENT ? 0 : 1);
        if (row == SubRows.ABSENT) {
            missed(handle);
            // This value still goes to the row, and so combines the parts that earlier sub-rows left there.
            return false;
        }
        if (value instanceof SpelledEvent spelled) {
            Headroom.forEvent();
            return subRows.tryAdd(handle, spelled.words, SpelledEvent.FROM, value);
        }
        return subRows.tryAdd(handle, SubRows.NO_EVENT, 0, value);
    }

    /** Whether so many events go to so many shards that longer laps would pay. */
    boolean wantsLargerBatches(int lapEvents) {
        return 8 * missesThisLap > lapEvents && batch.isSpread();
    }

    void rewind() {
        head = 0;
        missesThisLap = 0;
    }

    void release() {
        subRows.release();
        batch.release();
    }

    long heapBytes() {
        return batch.heapBytes() + subRows.heapBytes() + sampler.heapBytes();
    }
}
