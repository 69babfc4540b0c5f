package dev.upsum.internal.state;

import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.state.exact.ExactKind;
import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.table.Control;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a summary's statistics lie in a row, and how two rows merge. Immutable.
 *
 * <pre>
 *   words: control, sum, min, max, [{@link Moments}], [{@link Latest}], the spare word of {@link Sums}
 *   refs:  [distinct ids], [quantile bins or exact values]
 * </pre>
 */
public final class Layout extends RowFormat {
    public static final int SUM = 1;
    public static final int MIN = 2;
    public static final int MAX = 3;
    /** The position of a statistic that is not kept. */
    public static final int NONE = -1;

    static final int FIRST_OPTIONAL = 4;

    public final int momentsAt;
    public final int latestAt;
    public final int spareAt;
    public final int quantilesRef;
    public final @Nullable HllKind distinct;
    public final @Nullable BinsKind bins;
    public final @Nullable ExactKind exact;
    /** The kind of each reference. Distinct ids, if kept, are first. */
    public final List<SketchKind> sketches;

    /** At most one of {@code bins} and {@code exact} is set. */
    public Layout(boolean variance, boolean last, @Nullable HllKind distinct, @Nullable BinsKind bins, boolean exact) {
        super(blank(variance, last), (distinct == null ? 0 : 1) + (bins != null || exact ? 1 : 0));
        this.momentsAt = variance ? FIRST_OPTIONAL : NONE;
        this.spareAt = spareAt(variance, last);
        this.latestAt = last ? spareAt - Latest.WORDS : NONE;
        this.distinct = distinct;
        this.bins = bins;
        this.exact = exact ? new ExactKind(distinct != null, last) : null;
        List<SketchKind> kinds = new ArrayList<>();
        for (SketchKind kind : new @Nullable SketchKind[] {distinct, bins, this.exact}) {
            if (kind != null) {
                kinds.add(kind);
            }
        }
        this.sketches = List.copyOf(kinds);
        this.quantilesRef = bins != null || exact ? kinds.size() - 1 : NONE;
    }

    private static int spareAt(boolean variance, boolean last) {
        return FIRST_OPTIONAL + (variance ? Moments.WORDS : 0) + (last ? Latest.WORDS : 0);
    }

    private static long[] blank(boolean variance, boolean last) {
        long[] blank = new long[spareAt(variance, last) + 1];
        blank[MIN] = Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);
        blank[MAX] = Double.doubleToRawLongBits(Double.NEGATIVE_INFINITY);
        return blank;
    }

    /** Whether it keeps only count, sum and extremes, so that {@link PlainAdd} can serve it. */
    public boolean isPlain() {
        return spareAt == FIRST_OPTIONAL && sketches.isEmpty();
    }

    @Override
    public boolean mayStripe() {
        // Exact values keep no stamps: at a range's edge, their order alone decides which of two was last.
        return exact == null || latestAt == NONE;
    }

    @Override
    protected boolean mayRefuse() {
        return false;
    }

    static void extend(long[] words, int at, double min, double max) {
        if (min < Double.longBitsToDouble(words[at + MIN])) {
            words[at + MIN] = Double.doubleToRawLongBits(Values.normalized(min));
        }
        if (max > Double.longBitsToDouble(words[at + MAX])) {
            words[at + MAX] = Double.doubleToRawLongBits(Values.normalized(max));
        }
    }

    @Override
    public void merge(long[] words, int at, @Nullable Object[] refs, int ref, Row from) {
        long count = Control.count(words[at]);
        long added = from.count();
        if (added == 0) {
            return;
        }
        if (count + added > Control.MAX_COUNT) {
            throw new ArithmeticException(
                    "a summary holds at most 2^56 events, but merging would give it " + (count + added));
        }
        for (int i = 0; i < from.refs.length; i++) {
            Object sketch = from.refs[i];
            Object held = refs[ref + i];
            if (sketch != null) {
                SketchKind kind = sketches.get(i);
                refs[ref + i] = held == null ? kind.copy(sketch) : kind.merge(held, sketch);
            }
        }
        long[] other = from.words;
        if (momentsAt != NONE) {
            Moments.merge(words, at + momentsAt, count, other, momentsAt, added);
        }
        if (latestAt != NONE) {
            Latest.merge(words, at + latestAt, count == 0, other, latestAt);
        }
        Sums.add(words, at, at + spareAt, Control.form(other[0]), other[SUM], other[spareAt]);
        extend(words, at, Double.longBitsToDouble(other[MIN]), Double.longBitsToDouble(other[MAX]));
        words[at] = Control.plusEvents(words[at], added);
    }

    @Override
    protected long heapBytes(@Nullable Object[] refs, int ref) {
        long bytes = 0;
        for (int i = 0; i < sketches.size(); i++) {
            Object sketch = refs[ref + i];
            bytes += sketch == null ? 0 : sketches.get(i).heapBytes(sketch);
        }
        return bytes;
    }

    @Override
    protected boolean mergeFitsNarrow(long[] words, int at, Row from) {
        return Control.form(from.words[0]) == Sums.LONG && !Sums.overflows(words[at + SUM], from.words[SUM]);
    }
}
