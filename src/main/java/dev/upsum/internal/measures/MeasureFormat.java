package dev.upsum.internal.measures;

import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.SpelledEvent;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The row of several measures. Where each lies follows from the names and kinds alone, so the order in which they were listed has
 * no bearing on a merge. Immutable.
 *
 * <pre>
 *   words: header, {@link FlatWords}, the words of each {@link NestedKind}
 *   refs:  the carries, the references of each nested kind
 * </pre>
 *
 * <p>A user's aggregate may refuse an event, and its {@code add} cannot be undone. So all but the last of them run on copies while
 * the event is prepared, and the last runs before anything else changes.
 */
final class MeasureFormat extends RowFormat {
    /** A nested measure, with its format at hand. */
    private record Part(Slot slot, NestedKind kind, RowFormat format, int at, int ref, int from) {
        Part(Slot slot) {
            this(slot, (NestedKind) slot.kind(), ((NestedKind) slot.kind()).format, slot.at(), slot.ref(), slot.from());
        }
    }

    private final FlatWords flat;

    /** The built-in nested measures, and after them the user's, in the order listed. */
    private final Part[] parts;

    private final int firstCustom;
    private final Order order;
    private final boolean hasSketches;

    MeasureFormat(List<Slot> slots) {
        super(
                blank(slots),
                1 + slots.stream().mapToInt(slot -> slot.kind().refs()).sum());
        this.flat = new FlatWords(
                ofShape(slots, Kind.Shape.SUMS)
                        .mapToInt(slot -> slot.kind().words)
                        .sum(),
                ofShape(slots, Kind.Shape.GREATEST)
                        .mapToInt(slot -> slot.from() + slot.kind().words)
                        .sorted()
                        .toArray());
        this.parts = ofShape(slots, Kind.Shape.NESTED)
                .map(Part::new)
                .sorted(Comparator.comparing(part -> part.format.runsUserCode()))
                .toArray(Part[]::new);
        this.firstCustom = (int)
                Arrays.stream(parts).filter(part -> !part.format.runsUserCode()).count();
        this.hasSketches = Arrays.stream(parts).anyMatch(part -> part.format.hasSketches());
        Order strictest = Arrays.stream(parts)
                .map(part -> part.format.order())
                .min(Order::compareTo)
                .orElse(Order.FREE);
        // A user's aggregate has no log, and so a lane is only its sub-rows.
        this.order = strictest == Order.ONE_STATE && runsUserCode() ? Order.STRICT : strictest;
    }

    private static Stream<Slot> ofShape(List<Slot> slots, Kind.Shape shape) {
        return slots.stream().filter(slot -> slot.kind().shape == shape);
    }

    private static long[] blank(List<Slot> slots) {
        long[] blank =
                new long[1 + slots.stream().mapToInt(slot -> slot.kind().words).sum()];
        ofShape(slots, Kind.Shape.NESTED).map(Part::new).forEach(part -> {
            System.arraycopy(part.format.newRow().words, 0, blank, part.at, part.format.wordCount);
        });
        return blank;
    }

    @Override
    public Order order() {
        return order;
    }

    @Override
    public boolean runsUserCode() {
        return firstCustom < parts.length;
    }

    @Override
    public boolean isBrief() {
        return parts.length == 0;
    }

    @Override
    public boolean hasSketches() {
        return hasSketches;
    }

    @Override
    public int usualRefs() {
        return refCount - 1;
    }

    @Override
    public long exactValues(long[] words, int at) {
        long values = 0;
        for (Part part : parts) {
            values += part.kind.maxValues() > 0 ? Header.count(words[at + part.at]) : 0;
        }
        return values;
    }

    @Override
    public boolean tryAdd(long[] words, int at, @Nullable Object[] refs, int row, long[] event, int from) {
        return parts.length == 0 && words[at] != 0 && flat.tryAdd(words, at, refs, row, event, from);
    }

    /** For each part what its own format prepared, or for a user's aggregate its new row; and last the carries. */
    @Override
    public @Nullable Object @Nullable [] prepare(
            long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, @Nullable Object value) {
        @Nullable Object[] prepared = null;
        for (int i = firstCustom, last = lastCustom(event, from); i < last; i++) {
            Part part = parts[i];
            if (event[from + part.from] != 0) {
                prepared = with(prepared, i, addToCopy(part, part.kind.load(words, at, refs, ref, part.slot), value));
            }
        }
        for (int i = 0; i < firstCustom; i++) {
            Part part = parts[i];
            Object grown = event[from + part.from] == 0
                    ? null
                    : part.format.prepare(words, at + part.at, refs, ref + part.ref, event, from + part.from + 1, null);
            prepared = grown == null ? prepared : with(prepared, i, grown);
        }
        return flat.lacksCarries(words, at, refs, ref, event, from)
                ? with(prepared, parts.length, flat.newCarries())
                : prepared;
    }

    private @Nullable Object[] with(@Nullable Object @Nullable [] prepared, int place, Object more) {
        @Nullable Object[] all = prepared != null ? prepared : new Object[parts.length + 1];
        all[place] = more;
        return all;
    }

    /** Of the user's aggregates that take the event. With none, it is before the first. */
    private int lastCustom(long[] event, int from) {
        int last = parts.length - 1;
        while (last >= firstCustom && event[from + parts[last].from] == 0) {
            last--;
        }
        return last;
    }

    private static Row addToCopy(Part part, Row held, @Nullable Object value) {
        Row copy = part.format.newRow();
        merge(part, copy, held, false);
        addCustom(part, copy.words, 0, copy.refs, 0, value);
        return copy;
    }

    private static void addCustom(
            Part part, long[] words, int at, @Nullable Object[] refs, int ref, @Nullable Object value) {
        SpelledEvent event = (SpelledEvent) Objects.requireNonNull(value);
        try {
            part.format.add(words, at, refs, ref, event.words, 0, event.values[part.from], null);
        } catch (RuntimeException e) {
            throw part.slot.refusalOfAggregate("event", e);
        }
    }

    @Override
    public void add(
            long[] words,
            int at,
            @Nullable Object[] refs,
            int ref,
            long[] event,
            int from,
            @Nullable Object value,
            @Nullable Object @Nullable [] prepared) {
        int last = lastCustom(event, from);
        if (last >= firstCustom) {
            addCustom(parts[last], words, at + parts[last].at, refs, ref + parts[last].ref, value);
        }
        for (int i = firstCustom; prepared != null && i < last; i++) {
            if (prepared[i] instanceof Row copy) {
                words[at + parts[i].at] = copy.words[0];
                refs[ref + parts[i].ref] = copy.refs[0];
            }
        }
        for (int i = 0; i < firstCustom; i++) {
            Part part = parts[i];
            if (event[from + part.from] != 0) {
                @Nullable Object[] grown = prepared == null ? null : (Object[]) prepared[i];
                part.format.add(words, at + part.at, refs, ref + part.ref, event, from + part.from + 1, null, grown);
            }
        }
        if (prepared != null && prepared[parts.length] != null) {
            refs[ref + FlatWords.CARRIES] = prepared[parts.length];
        }
        boolean unused = flat.tryAdd(words, at, refs, ref, event, from);
    }

    /** It gives the row sketches of its own, so that the merge itself is free to fail. */
    @Override
    public Row prepareMerge(Row into, Row from) {
        for (int i = 0; i < firstCustom; i++) {
            if (parts[i].format.hasSketches() && from.words[parts[i].at] != 0) {
                replaceWithCopy(parts[i], into);
            }
        }
        return from;
    }

    /** A row to merge into in place of this one, which then stays as it was if a user's aggregate refuses. */
    Row forMerging(Row row) {
        if (parts.length - firstCustom < 2) {
            return row;
        }
        Row twin = newRow();
        System.arraycopy(row.words, 0, twin.words, 0, wordCount);
        System.arraycopy(row.refs, 0, twin.refs, 0, refCount);
        for (int i = firstCustom; i < parts.length - 1; i++) {
            replaceWithCopy(parts[i], twin);
        }
        return twin;
    }

    private static void replaceWithCopy(Part part, Row row) {
        NestedKind.store(part.format.copy(part.kind.load(row, part.slot)), row, part.slot);
    }

    @Override
    public void merge(Row into, Row from) {
        merge(into, from, false);
    }

    @Override
    public void absorb(Row into, Row from) {
        merge(into, from, true);
    }

    private void merge(Row into, Row from, boolean absorbs) {
        long events = into.count() + from.count();
        if (events > Header.MAX_COUNT) {
            throw new ArithmeticException("a row holds at most 2^56 events, but merging would give it " + events);
        }
        // The user's first, as they may refuse.
        for (int i = 0; i < parts.length; i++) {
            Part part = parts[(firstCustom + i) % parts.length];
            if (from.words[part.at] != 0) {
                Row own = part.kind.load(into, part.slot);
                merge(part, own, part.kind.load(from, part.slot), absorbs);
                NestedKind.store(own, into, part.slot);
            }
        }
        flat.merge(into, from);
    }

    private static void merge(Part part, Row into, Row from, boolean absorbs) {
        try {
            if (absorbs) {
                part.format.absorb(into, from);
            } else {
                part.format.merge(into, from);
            }
        } catch (RuntimeException e) {
            throw part.slot.refusalOfAggregate("combining of two states", e);
        }
    }

    @Override
    public void combineParts(@Nullable Object[] refs, int ref) {
        for (int i = firstCustom; i < parts.length; i++) {
            parts[i].format.combineParts(refs, ref + parts[i].ref);
        }
    }

    @Override
    public long heapBytes(@Nullable Object[] refs, int ref) {
        long bytes = 0;
        for (int i = 0; i < firstCustom; i++) {
            bytes += parts[i].format.heapBytes(refs, ref + parts[i].ref);
        }
        return bytes;
    }
}
