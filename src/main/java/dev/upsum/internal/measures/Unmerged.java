package dev.upsum.internal.measures;

import dev.upsum.internal.table.Row;
import java.util.Objects;

/** The result of a built-in nested measure over two rows that nobody changes any more. */
record Unmerged(MeasureFormat rows, Slot slot, Row earlier, Row later) implements Results.Deferred {
    @Override
    public Object get() {
        NestedKind kind = (NestedKind) slot.kind();
        Row both = kind.format.copy(kind.load(rows.caughtUp(earlier), slot));
        kind.format.merge(both, kind.load(rows.caughtUp(later), slot));
        Object result = Objects.requireNonNull(kind.finish(both));
        return result instanceof Results.Deferred deferred ? deferred.get() : result;
    }
}
