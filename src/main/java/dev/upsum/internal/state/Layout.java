package dev.upsum.internal.state;

import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.RowFormat.Order;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The row of a summary: count, sum and extremes, and a list of other statistics. Immutable.
 *
 * <pre>
 *   words: header, sum, min, max, the words of each {@link Statistic}, the spare word of {@link Sums}
 *   refs:  the state of each {@link Sketch}
 * </pre>
 */
public final class Layout extends RowFormat {
    public static final int SUM = 1;
    public static final int MIN = 2;
    public static final int MAX = 3;

    static final int FIRST_OPTIONAL = 4;

    static {
        // Linking a call can fail like an allocation, so it must not first happen in the middle of an event.
        addAsTheSumChangesForm();
    }

    public final int spareAt;

    /** How many words its events have. */
    public final int eventWords;

    final Statistic[] statistics;

    /** Where each of them is, in the words or among the references. */
    final int[] places;

    private final Sketch[] sketches;
    private final boolean plain;
    private final Order order;

    /** The only statistic, if that is a sketch of the values alone. */
    private final @Nullable Sketch lone;

    /** They are stored in this order, in which sketches come last. */
    public Layout(List<Statistic> kept) {
        super(blank(kept), (int) kept.stream().filter(Sketch.class::isInstance).count());
        this.statistics = kept.toArray(Statistic[]::new);
        this.places = new int[statistics.length];
        this.sketches = new Sketch[refCount];
        this.spareAt = wordCount - 1;
        this.plain = kept.isEmpty();
        int word = FIRST_OPTIONAL;
        int ref = 0;
        int widest = Event.VALUE_WORDS;
        Order strictest = Order.FREE;
        for (int i = 0; i < statistics.length; i++) {
            Statistic statistic = statistics[i];
            if (statistic instanceof Sketch sketch) {
                sketches[ref] = sketch;
            }
            places[i] = statistic instanceof Sketch ? ref++ : word;
            word += statistic.words();
            widest = Math.max(widest, statistic.eventWords());
            strictest = statistic.order().compareTo(strictest) < 0 ? statistic.order() : strictest;
        }
        this.eventWords = widest;
        this.order = strictest;
        this.lone = statistics.length == 1 && refCount == 1 && widest == Event.VALUE_WORDS ? sketches[0] : null;
    }

    static Row addAsTheSumChangesForm() {
        Layout all = new Layout(List.of(Moments.INSTANCE, Latest.INSTANCE));
        Row row = all.newRow();
        long[] event = new long[all.eventWords];
        event[Event.DETAIL] = Event.UNTIMED;
        for (double value : new double[] {0x1p62, 0x1p62, 0.5, 1}) {
            Event.setValue(event, 0, Values.wholeOf(value), value);
            all.add(row, event, 0);
        }
        return row;
    }

    private static long[] blank(List<Statistic> kept) {
        long[] blank = new long
                [FIRST_OPTIONAL + kept.stream().mapToInt(Statistic::words).sum() + 1];
        blank[MIN] = Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);
        blank[MAX] = Double.doubleToRawLongBits(Double.NEGATIVE_INFINITY);
        return blank;
    }

    /** Whether it keeps only count, sum and extremes. */
    public boolean isPlain() {
        return plain;
    }

    /** The statistic of this kind, if one is kept. */
    public <S> @Nullable S find(Class<S> kind) {
        for (Statistic statistic : statistics) {
            if (kind.isInstance(statistic)) {
                return kind.cast(statistic);
            }
        }
        return null;
    }

    /** One for each reference. */
    public List<Sketch> sketches() {
        return List.of(sketches);
    }

    /** Where the statistic of this kind is, which must be kept. */
    public int placeOf(Class<? extends Statistic> kind) {
        int i = 0;
        while (!kind.isInstance(statistics[i])) {
            i++;
        }
        return places[i];
    }

    @Override
    public Order order() {
        return order;
    }

    @Override
    public boolean runsUserCode() {
        return false;
    }

    @Override
    public boolean hasSketches() {
        return refCount > 0;
    }

    @Override
    public Map<String, Integer> eventParts() {
        return Map.of("", eventWords);
    }

    @Override
    public boolean isEvent(long[] event, int from) {
        return Event.isValid(event, from, eventWords);
    }

    @Override
    public boolean isBrief() {
        return plain || lone != null;
    }

    @Override
    public boolean tryAdd(long[] words, int at, @Nullable Object[] refs, int row, long whole, long bits) {
        if (plain) {
            return words[at] != 0 && PlainAdd.tryAdd(words, at, whole, bits);
        }
        return lone != null && lone.tryAddWithTotals(refs[row], words, at, whole, bits);
    }

    @Override
    public boolean tryAdd(long[] words, int at, @Nullable Object[] refs, int row, long[] event, int from) {
        return tryAdd(words, at, refs, row, Event.whole(event, from), Event.valueBits(event, from));
    }

    @Override
    public long touch(long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, int step) {
        long loaded = super.touch(words, at, refs, ref, event, from, step);
        for (int i = 0; step > 0 && i < sketches.length; i++) {
            loaded += sketches[i].touch(refs[ref + i], event, from);
        }
        return loaded;
    }

    @Override
    public @Nullable Object @Nullable [] prepare(
            long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, @Nullable Object value) {
        @Nullable Object[] grown = null;
        for (int i = 0; i < sketches.length; i++) {
            Sketch sketch = sketches[i];
            Object held = refs[ref + i];
            if (sketch.allocatesFor(held, event, from)) {
                grown = grown == null ? new Object[sketches.length] : grown;
                grown[i] = sketch.grown(held, event, from);
            }
        }
        return grown;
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
        long count = Header.count(words[at]);
        int firstSketch = statistics.length - sketches.length;
        for (int i = 0; i < firstSketch; i++) {
            statistics[i].add(words, refs, at + places[i], count, event, from);
        }
        for (int i = 0; i < sketches.length; i++) {
            Object grown = prepared == null ? null : prepared[i];
            if (grown != null) {
                refs[ref + i] = grown;
            } else {
                sketches[i].add(words, refs, ref + i, count, event, from);
            }
        }
        addToTotals(words, at, event, from);
    }

    /** Adds an event to a detached row. */
    void add(Row row, long[] event, int from) {
        if (!tryAdd(row.words, 0, row.refs, 0, event, from)) {
            add(row.words, 0, row.refs, 0, event, from, null, prepare(row.words, 0, row.refs, 0, event, from, null));
        }
    }

    /** Adds an event to a row that is being built, but not to one sketch, which the builder sees to. */
    public void addExcept(Sketch skipped, Row row, long[] event) {
        for (int i = 0; i < statistics.length; i++) {
            if (!(statistics[i] instanceof Sketch sketch)) {
                statistics[i].add(row.words, row.refs, places[i], row.count(), event, 0);
            } else if (sketch.getClass() != skipped.getClass()) {
                row.refs[places[i]] = sketch.add(row.refs[places[i]], event, 0);
            }
        }
        addToTotals(row.words, 0, event, 0);
    }

    private void addToTotals(long[] words, int at, long[] event, int from) {
        long whole = Event.whole(event, from);
        double value = Event.value(event, from);
        if (!Values.isWhole(whole, value)) {
            Sums.add(words, at, at + spareAt, Sums.COMPENSATED, Event.valueBits(event, from), 0);
        } else if (Header.form(words[at]) == Sums.LONG && !Sums.overflows(words[at + SUM], whole)) {
            words[at + SUM] += whole;
        } else {
            Sums.add(words, at, at + spareAt, Sums.LONG, whole, 0);
        }
        extend(words, at, value, value);
        words[at] += Header.ONE_EVENT;
    }

    private static void extend(long[] words, int at, double min, double max) {
        if (min < Double.longBitsToDouble(words[at + MIN])) {
            words[at + MIN] = Double.doubleToRawLongBits(min);
        }
        if (max > Double.longBitsToDouble(words[at + MAX])) {
            words[at + MAX] = Double.doubleToRawLongBits(max);
        }
    }

    @Override
    public void merge(Row into, Row from) {
        long added = from.count();
        if (added == 0) {
            return;
        }
        requireRoom(into, from);
        for (int i = 0; i < statistics.length; i++) {
            statistics[i].merge(into, from, places[i]);
        }
        long[] words = into.words;
        long[] other = from.words;
        Sums.add(words, 0, spareAt, Header.form(other[0]), other[SUM], other[spareAt]);
        extend(words, 0, Double.longBitsToDouble(other[MIN]), Double.longBitsToDouble(other[MAX]));
        words[0] = Header.plusEvents(words[0], added);
    }

    @Override
    public Row prepareMerge(Row into, Row from) {
        requireRoom(into, from);
        if (sketches.length == 0) {
            return from;
        }
        Row rest = newRow();
        System.arraycopy(from.words, 0, rest.words, 0, wordCount);
        for (int i = 0; i < sketches.length; i++) {
            Object held = into.refs[i];
            Object added = from.refs[i];
            if (added == null || (held != null && sketches[i].mergesInPlace(held, added))) {
                rest.refs[i] = added;
            } else {
                into.refs[i] =
                        held == null ? sketches[i].copy(added) : sketches[i].merge(sketches[i].copy(held), added);
            }
        }
        return rest;
    }

    private static void requireRoom(Row into, Row from) {
        long events = into.count() + from.count();
        if (events > Header.MAX_COUNT) {
            throw new ArithmeticException("a summary holds at most 2^56 events, but merging would give it " + events);
        }
    }

    @Override
    public long heapBytes(@Nullable Object[] refs, int ref) {
        long bytes = 0;
        for (int i = 0; i < sketches.length; i++) {
            Object sketch = refs[ref + i];
            bytes += sketch == null ? 0 : sketches[i].heapBytes(sketch);
        }
        return bytes;
    }
}
