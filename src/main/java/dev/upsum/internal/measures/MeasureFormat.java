package dev.upsum.internal.measures;

import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.SpelledEvent;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The row of several measures. Where each lies follows from the names and kinds alone, so the order in which they were listed has
 * no bearing on a merge. Immutable.
 *
 * <pre>
 *   words: header, {@link FlatWords}, the words of each {@link NestedKind}, perhaps the length of a {@link Backlog}
 *   refs:  the carries, the references of each nested kind, perhaps the backlog
 * </pre>
 *
 * <p>A user's aggregate may refuse an event, and its {@code add} cannot be undone. So all but the last of them run on copies while
 * the event is prepared, and the last runs before anything else changes.
 */
final class MeasureFormat extends RowFormat {
    final MeasureMerger merger;

    /** In the order of an event's words. */
    private final Slot[] slots;

    private final FlatWords flat;
    private final Part[] builtIn;

    /** In the order listed. */
    private final Part[] custom;

    private final @Nullable Backlog backlog;
    private final Order order;
    private final boolean hasSketches;
    private final boolean hasLimit;
    private final boolean isFlat;

    MeasureFormat(List<Slot> slots) {
        super(
                blank(slots),
                1 + slots.stream().mapToInt(slot -> slot.kind().refs()).sum() + (keepsBacklog(slots) ? 1 : 0));
        this.slots = slots.stream().sorted(Comparator.comparingInt(Slot::from)).toArray(Slot[]::new);
        this.flat = new FlatWords(
                ofShape(slots, Kind.Shape.SUMS)
                        .mapToInt(slot -> slot.kind().words)
                        .sum(),
                ofShape(slots, Kind.Shape.GREATEST)
                        .mapToInt(slot -> slot.from() + slot.kind().words)
                        .sorted()
                        .toArray());
        this.builtIn =
                parts(slots).filter(part -> !part.format().runsUserCode()).toArray(Part[]::new);
        this.custom = parts(slots).filter(part -> part.format().runsUserCode()).toArray(Part[]::new);
        this.backlog = keepsBacklog(slots) ? new Backlog(builtIn, wordCount - 1, refCount - 1) : null;
        this.hasSketches = parts(slots).anyMatch(part -> part.format().hasSketches());
        this.hasLimit = parts(slots).anyMatch(part -> part.format().hasLimit());
        this.isFlat = builtIn.length + custom.length == 0;
        Order strictest = parts(slots)
                .map(part -> part.format().order())
                .min(Comparator.naturalOrder())
                .orElse(Order.FREE);
        // A user's aggregate has no log, and so a lane is only its sub-rows.
        this.order = strictest == Order.ONE_STATE && custom.length > 0 ? Order.STRICT : strictest;
        this.merger = new MeasureMerger(this, flat, builtIn, custom, backlog);
    }

    private static Stream<Slot> ofShape(List<Slot> slots, Kind.Shape shape) {
        return slots.stream().filter(slot -> slot.kind().shape == shape);
    }

    private static Stream<Part> parts(List<Slot> slots) {
        return ofShape(slots, Kind.Shape.NESTED).map(Part::new);
    }

    /** A user's aggregate must see each event at once, and so must a limit on exact values. */
    private static boolean keepsBacklog(List<Slot> slots) {
        return parts(slots).anyMatch(part -> part.format().hasSketches())
                && parts(slots)
                        .noneMatch(part ->
                                part.format().runsUserCode() || part.kind().maxValues() > 0);
    }

    private static long[] blank(List<Slot> slots) {
        long[] blank =
                new long[1 + slots.stream().mapToInt(slot -> slot.kind().words).sum() + (keepsBacklog(slots) ? 1 : 0)];
        parts(slots).forEach(part -> {
            System.arraycopy(part.format().newRow().words, 0, blank, part.at(), part.format().wordCount);
        });
        return blank;
    }

    @Override
    public Order order() {
        return order;
    }

    @Override
    public boolean runsUserCode() {
        return custom.length > 0;
    }

    @Override
    public boolean hasLimit() {
        return hasLimit;
    }

    @Override
    public boolean isBrief() {
        return isFlat;
    }

    @Override
    public boolean hasSketches() {
        return hasSketches;
    }

    @Override
    public int usualRefs() {
        return refCount - (backlog == null ? 1 : 2);
    }

    @Override
    public long exactValues(long[] words, int at) {
        long values = 0;
        for (Part part : builtIn) {
            values += part.kind().maxValues() > 0 ? Header.count(words[at + part.at()]) : 0;
        }
        return values;
    }

    @Override
    public boolean tryAdd(long[] words, int at, @Nullable Object[] refs, int row, long[] event, int from) {
        if (isFlat) {
            return words[at] != 0 && flat.tryAdd(words, at, refs, row, event, from);
        }
        return backlog != null && backlog.tryAdd(flat, words, at, refs, row * refCount, event, from);
    }

    @Override
    public Map<String, Integer> eventParts() {
        Map<String, Integer> parts = new LinkedHashMap<>();
        Arrays.stream(slots).forEach(slot -> parts.put(slot.name(), slot.kind().eventWords()));
        return parts;
    }

    @Override
    public boolean isEvent(long[] event, int from) {
        boolean valid = true;
        for (Slot slot : slots) {
            valid &= slot.kind().isEvent(event, from + slot.from());
        }
        return valid;
    }

    @Override
    public boolean hasBacklog() {
        return backlog != null;
    }

    @Override
    public void catchUp(long[] words, int at, @Nullable Object[] refs, int ref) {
        Objects.requireNonNull(backlog).catchUp(words, at, refs, ref);
    }

    /** The row itself, or if events wait in it a copy that has caught up. */
    Row caughtUp(Row row) {
        return backlog == null || backlog.isEmpty(row) ? row : copy(row);
    }

    @Override
    public long touch(long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, int step) {
        if (backlog != null && backlog.hasRoom(words, at, refs, ref)) {
            return step == 0 ? backlog.touch(words, at, refs, ref) : 0;
        }
        long loaded = super.touch(words, at, refs, ref, event, from, step);
        for (int i = 0; step > 0 && i < builtIn.length; i++) {
            loaded += builtIn[i].touch(words, at, refs, ref, event, from);
        }
        return loaded;
    }

    /** For each built-in part what its own format prepared, then for each custom one its new row, and last the carries. */
    @Override
    public @Nullable Object @Nullable [] prepare(
            long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, @Nullable Object value) {
        @Nullable Object[] prepared = null;
        for (int i = 0, last = lastCustom(event, from); i < last; i++) {
            if (custom[i].takes(event, from)) {
                prepared =
                        with(prepared, builtIn.length + i, custom[i].withValue(words, at, refs, ref, spelled(value)));
            }
        }
        for (int i = 0; i < builtIn.length; i++) {
            Object grown = builtIn[i].takes(event, from) ? builtIn[i].prepare(words, at, refs, ref, event, from) : null;
            prepared = grown == null ? prepared : with(prepared, i, grown);
        }
        return flat.lacksCarries(words, at, refs, ref, event, from)
                ? with(prepared, builtIn.length + custom.length, flat.newCarries())
                : prepared;
    }

    private @Nullable Object[] with(@Nullable Object @Nullable [] prepared, int place, Object more) {
        @Nullable Object[] all = prepared != null ? prepared : new Object[builtIn.length + custom.length + 1];
        all[place] = more;
        return all;
    }

    private static SpelledEvent spelled(@Nullable Object value) {
        return (SpelledEvent) Objects.requireNonNull(value);
    }

    /** Of the user's aggregates that take the event; -1 if none does. */
    private int lastCustom(long[] event, int from) {
        int last = custom.length - 1;
        while (last >= 0 && !custom[last].takes(event, from)) {
            last--;
        }
        return last;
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
        if (last >= 0) {
            custom[last].addValue(words, at, refs, ref, spelled(value));
        }
        for (int i = 0; prepared != null && i < last; i++) {
            if (prepared[builtIn.length + i] instanceof Row copy) {
                words[at + custom[i].at()] = copy.words[0];
                refs[ref + custom[i].ref()] = copy.refs[0];
            }
        }
        for (int i = 0; i < builtIn.length; i++) {
            if (builtIn[i].takes(event, from)) {
                builtIn[i].add(words, at, refs, ref, event, from, prepared == null ? null : (Object[]) prepared[i]);
            }
        }
        if (prepared != null && prepared[prepared.length - 1] != null) {
            refs[ref + FlatWords.CARRIES] = prepared[prepared.length - 1];
        }
        boolean unused = flat.tryAdd(words, at, refs, ref, event, from);
    }

    @Override
    public Row prepareMerge(Row into, Row from) {
        return merger.prepare(into, from);
    }

    @Override
    public void merge(Row into, Row from) {
        merger.merge(into, from, false);
    }

    @Override
    public void absorb(Row into, Row from) {
        merger.merge(into, from, true);
    }

    @Override
    public void combineParts(@Nullable Object[] refs, int ref) {
        for (Part part : custom) {
            part.format().combineParts(refs, ref + part.ref());
        }
    }

    @Override
    public long heapBytes(@Nullable Object[] refs, int ref) {
        long bytes = backlog == null ? 0 : backlog.heapBytes(refs, ref);
        for (Part part : builtIn) {
            bytes += part.format().heapBytes(refs, ref + part.ref());
        }
        return bytes;
    }
}
