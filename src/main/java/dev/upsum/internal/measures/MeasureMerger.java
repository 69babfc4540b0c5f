package dev.upsum.internal.measures;

import dev.upsum.internal.state.Sketch;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Merges rows of measures, so that a refusal or a lack of memory leaves a table's row as it was. Immutable. */
final class MeasureMerger {
    private final MeasureFormat format;
    private final FlatWords flat;
    private final Part[] builtIn;
    private final Part[] custom;
    private final @Nullable Backlog backlog;

    /** For each reference; null where that is no sketch. */
    private final @Nullable Sketch[] sketches;

    MeasureMerger(MeasureFormat format, FlatWords flat, Part[] builtIn, Part[] custom, @Nullable Backlog backlog) {
        this.format = format;
        this.flat = flat;
        this.builtIn = builtIn;
        this.custom = custom;
        this.backlog = backlog;
        this.sketches = new Sketch[format.refCount];
        for (Part part : builtIn) {
            Sketch[] own = part.kind().sketches().toArray(Sketch[]::new);
            System.arraycopy(own, 0, sketches, part.ref(), own.length);
        }
    }

    /** See {@link RowFormat#prepareMerge}. With no custom measure, what is left is a row of no events, with only sketches. */
    Row prepare(Row into, Row from) {
        if (!format.hasSketches()) {
            return from;
        }
        if (custom.length > 0) {
            ownSketches(into);
            return from;
        }
        if (backlog != null && !backlog.isEmpty(into)) {
            ownSketches(into);
            backlog.addTo(into, into);
        }
        Row now = twinOf(format.caughtUp(from));
        Row rest = takeSketchesThatFit(into, now);
        merge(into, now, false);
        return rest;
    }

    /** With sketches of its own, a row is free to fail half way. */
    private void ownSketches(Row row) {
        Arrays.stream(builtIn).forEach(part -> part.replaceWithCopy(row));
    }

    /** Takes those that merge in place out of {@code from}. For each of the rest, {@code into} gets a copy of its own. */
    private Row takeSketchesThatFit(Row into, Row from) {
        Row taken = format.newRow();
        for (int ref = 0; ref < sketches.length; ref++) {
            Sketch sketch = sketches[ref];
            Object held = into.refs[ref];
            Object added = from.refs[ref];
            if (sketch != null && held != null && added != null) {
                if (sketch.mergesInPlace(held, added)) {
                    taken.refs[ref] = added;
                    from.refs[ref] = null;
                } else {
                    into.refs[ref] = sketch.copy(held);
                }
            }
        }
        return taken;
    }

    /** A row of which only the count and the flat words may be read, which are those of both. */
    Row flatWordsOf(Row earlier, Row later) {
        Row both = twinOf(earlier);
        flat.merge(both, later);
        return both;
    }

    /** It shares the row's references. */
    private Row twinOf(Row row) {
        Row twin = format.newRow();
        System.arraycopy(row.words, 0, twin.words, 0, format.wordCount);
        System.arraycopy(row.refs, 0, twin.refs, 0, format.refCount);
        return twin;
    }

    /** Merges detached rows, and returns the result. If a user's aggregate refuses, {@code into} stays as it was. */
    Row combine(Row into, Row from) {
        Row both = custom.length < 2 ? into : twinOf(into);
        for (int i = 0; i < custom.length - 1; i++) {
            custom[i].replaceWithCopy(both);
        }
        merge(both, from, false);
        return both;
    }

    void merge(Row into, Row other, boolean absorbs) {
        if (other.count() == 0) {
            for (int ref = 0; ref < sketches.length; ref++) {
                if (sketches[ref] != null) {
                    sketches[ref].merge(into, other, ref);
                }
            }
            return;
        }
        // Its waiting events must meet its own last value before they meet another.
        Row from = into.count() == 0 ? other : format.caughtUp(other);
        long events = into.count() + from.count();
        if (events > Header.MAX_COUNT) {
            throw new ArithmeticException("a row holds at most 2^56 events, but merging would give it " + events);
        }
        // First, as they may refuse.
        for (Part part : custom) {
            part.merge(into, from, absorbs);
        }
        for (Part part : builtIn) {
            part.merge(into, from, absorbs);
        }
        if (backlog != null) {
            backlog.addTo(into, from);
        }
        flat.merge(into, from);
    }
}
