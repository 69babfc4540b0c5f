package dev.upsum.internal.table;

import org.jspecify.annotations.Nullable;

/** Gathers the state of a locked row from the three places that it can be: the row, its stripe and its retained part. */
final class LockedRows {
    private static final int ROW_OBJECT_BYTES = 56;

    private final RowFormat format;
    private final boolean retains;
    final boolean retainsAtOnce;
    private final Stripes stripes;

    LockedRows(Shape shape, Stripes stripes) {
        this.format = shape.format();
        this.retains = shape.retains();
        this.retainsAtOnce = shape.retainsAtOnce();
        this.stripes = stripes;
    }

    Row copyAndUnlock(Segment segment, int slot, boolean withRetained) {
        try {
            Row retained = retains && withRetained ? segment.retainedAt(slot) : null;
            if (retained != null && retainsAtOnce) {
                return format.copy(retained);
            }
            long control = segment.control(slot);
            Row undrained =
                    Control.has(control, Control.STRIPED) ? stripes.copy(control) : format.isolate(segment.peek(slot));
            return joined(retained == null ? null : format.copy(retained), undrained);
        } finally {
            segment.unlock(slot);
        }
    }

    /** Takes the events since the last drain, if there are any, and adds them to the retained part. */
    @Nullable
    Row drainAndUnlock(Segment segment, int slot) {
        try {
            long control = segment.control(slot);
            if (!Control.has(control, Control.STRIPED) && Control.count(control) == 0) {
                return null;
            }
            Row drained = take(segment, slot);
            if (!retainsAtOnce) {
                format.merge(retainedOrNew(segment, slot), drained);
            }
            return drained;
        } finally {
            segment.unlock(slot);
        }
    }

    /** Leaves the row locked. */
    Row retainedOrNew(Segment segment, int slot) {
        Row retained = segment.retainedAt(slot);
        if (retained == null) {
            retained = format.newRow();
            segment.setRetained(slot, retained);
        }
        return retained;
    }

    /** Leaves the row locked. */
    @Nullable
    Row takeRetained(Segment segment, int slot) {
        if (!retains) {
            return null;
        }
        Row retained = segment.retainedAt(slot);
        segment.setRetained(slot, null);
        return retained;
    }

    Row takeAndRetire(Segment segment, int slot) {
        try {
            return take(segment, slot);
        } finally {
            segment.retire(slot);
        }
    }

    long measureAndUnlock(Segment segment, int slot) {
        try {
            long control = segment.control(slot);
            long bytes = Control.has(control, Control.STRIPED)
                    ? stripes.referencedBytes(control)
                    : format.heapBytes(segment.refs, segment.ref(slot));
            Row retained = retains ? segment.retainedAt(slot) : null;
            return retained == null
                    ? bytes
                    : bytes + ROW_OBJECT_BYTES + 8L * retained.words.length + format.heapBytes(retained.refs, 0);
        } finally {
            segment.unlock(slot);
        }
    }

    /** All of a key's events. The caller gives up both parts. */
    Row joined(@Nullable Row retained, Row undrained) {
        if (retained == null) {
            return undrained;
        }
        if (!retainsAtOnce) {
            format.merge(retained, undrained);
        }
        return retained;
    }

    private Row take(Segment segment, int slot) {
        long control = segment.control(slot);
        Row taken = Control.has(control, Control.STRIPED) ? stripes.take(control) : segment.peek(slot);
        segment.clear(slot);
        return taken;
    }
}
