package dev.upsum.internal.table;

import dev.upsum.internal.table.Table.Visitor;
import org.jspecify.annotations.Nullable;

/** The operations of a {@link Table} that visit every row once, a segment at a time, and the overflow row last. */
final class Walk {
    private static final int SEGMENT_OBJECT_BYTES = 160;
    private static final int OBJECT_BYTES = 260 + SEGMENT_OBJECT_BYTES;

    private final Directory directory;
    private final Segment overflow;
    private final Generation generation;
    private final LockedRows locked;

    Walk(Directory directory, Segment overflow, Generation generation) {
        this.directory = directory;
        this.overflow = overflow;
        this.generation = generation;
        this.locked = generation.lockedRows;
    }

    void copyTo(Visitor visitor, boolean withRetained) {
        forEachRow((segment, slot) -> emit(visitor, segment, slot, locked.copyAndUnlock(segment, slot, withRetained)));
    }

    void drainTo(Visitor visitor) {
        forEachRow((segment, slot) -> emitDrained(visitor, segment, slot, locked.drainAndUnlock(segment, slot)));
    }

    void retireAll(Visitor undrained, Visitor retained) {
        int[] keys = {0};
        forEachRow((segment, slot) -> {
            Row kept = locked.takeRetained(segment, slot);
            emitDrained(undrained, segment, slot, locked.takeAndRetire(segment, slot));
            emit(retained, segment, slot, kept);
            keys[0] += isOverflow(segment) ? 0 : 1;
        });
        generation.removeKeys(keys[0]);
    }

    void retireDrained(Visitor retained) {
        directory.forEachSegment(each -> forEachRow(each, (segment, slot) -> {
            if (hasUndrainedEvents(segment, slot)) {
                segment.unlock(slot);
                return;
            }
            Row kept = locked.takeRetained(segment, slot);
            // The room comes back first, for a writer that finds the row retired and must make it again.
            generation.removeKeys(1);
            segment.retire(slot);
            emit(retained, segment, slot, kept);
        }));
    }

    /** Holds every segment's lock, which keeps new rows out, and the overflow row's, between the check and the end. */
    void retireOverflowIfAlone(Runnable before, Visitor retained) {
        directory.ifNoRows(() -> forEachRow(overflow, (segment, slot) -> {
            boolean retires = false;
            try {
                if (!hasUndrainedEvents(segment, slot)) {
                    before.run();
                    retires = true;
                    emit(retained, segment, slot, locked.takeRetained(segment, slot));
                }
            } finally {
                if (retires) {
                    segment.retire(slot);
                } else {
                    segment.unlock(slot);
                }
            }
        }));
    }

    private static boolean hasUndrainedEvents(Segment segment, int slot) {
        long control = segment.control(slot);
        return Control.has(control, Control.STRIPED) || Control.count(control) > 0;
    }

    long heapBytes() {
        long[] bytes = {OBJECT_BYTES + overflow.arrayBytes() + directory.directoryBytes()};
        directory.forEachSegment(segment -> bytes[0] += SEGMENT_OBJECT_BYTES + segment.arrayBytes());
        if (generation.shape.format().refCount > 0 || generation.shape.retains()) {
            forEachRow((segment, slot) -> bytes[0] += locked.measureAndUnlock(segment, slot));
        }
        return bytes[0];
    }

    private interface RowAction {
        /** Gets the row locked, and must unlock or retire it. */
        void accept(Segment segment, int slot);
    }

    private void forEachRow(RowAction action) {
        directory.forEachSegment(segment -> forEachRow(segment, action));
        forEachRow(overflow, action);
    }

    private static void forEachRow(Segment segment, RowAction action) {
        for (int slot = 0; slot < segment.capacity; slot++) {
            if (segment.lock(slot)) {
                action.accept(segment, slot);
            }
        }
    }

    private void emitDrained(Visitor visitor, Segment segment, int slot, @Nullable Row state) {
        if (state != null && !isOverflow(segment)) {
            generation.countDrained(state);
        }
        emit(visitor, segment, slot, state);
    }

    private void emit(Visitor visitor, Segment segment, int slot, @Nullable Row state) {
        if (state == null || state.count() == 0) {
            return;
        }
        if (isOverflow(segment)) {
            visitor.overflow(state);
        } else {
            visitor.row(segment.wordAt(slot), segment.keyAt(slot), state);
        }
    }

    private boolean isOverflow(Segment segment) {
        return segment.equals(overflow);
    }
}
