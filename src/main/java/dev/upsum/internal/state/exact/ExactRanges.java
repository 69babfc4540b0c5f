package dev.upsum.internal.state.exact;

import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.Latest;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.Row;
import java.util.Objects;

/** Cuts the summary of a bucket at the edges of a time range, which its exact values allow. */
public final class ExactRanges {
    private ExactRanges() {}

    /** The events of a detached row whose times are in {@code [fromMillis, toMillis)}. */
    public static Row between(Layout layout, Row row, long fromMillis, long toMillis) {
        ExactKind exact = Objects.requireNonNull(layout.find(ExactKind.class));
        int ref = layout.placeOf(ExactKind.class);
        Row part = layout.newRow();
        Object all = row.refs[ref];
        Object inRange = all == null ? null : exact.between(all, fromMillis, toMillis);
        if (inRange == null) {
            return part;
        }
        part.refs[ref] = inRange;
        long[] event = new long[Event.STAMP + 1];
        exact.replay(inRange, (value, residual, millis, nanos, hasId, id) -> {
            Event.setValue(event, 0, Values.wholeOf(value, residual), Values.normalized(value));
            event[Event.ID] = id;
            event[Event.DETAIL] = Event.detail(hasId, nanos);
            event[Event.MILLIS] = millis;
            layout.addExcept(exact, part, event);
        });
        if (exact.keepsOrder()) {
            // The row's own last value has a stamp, and so settles ties between merged parts as other reads do.
            int at = layout.placeOf(Latest.class);
            long lastMillis = row.words[at + Latest.MILLIS];
            if (lastMillis >= fromMillis && lastMillis < toMillis) {
                System.arraycopy(row.words, at, part.words, at, Latest.INSTANCE.words());
            }
        }
        return part;
    }
}
