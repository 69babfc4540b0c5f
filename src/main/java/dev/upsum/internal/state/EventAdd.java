package dev.upsum.internal.state;

import dev.upsum.internal.state.exact.ExactKind;
import dev.upsum.internal.table.Control;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Update;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Adds one event to every statistic of a {@link Layout}. The value comes as a {@link Values} pair. Immutable. */
public final class EventAdd implements Update {
    private final Layout layout;
    private final boolean hasId;
    private final @Nullable InstantSource clock;

    /**
     * Makes the update for one kind of event.
     *
     * @param hasId whether the events' id hashes count
     * @param clock what times a last value; null in a time series, whose events bring their own times
     */
    public EventAdd(Layout layout, boolean hasId, @Nullable InstantSource clock) {
        this.layout = layout;
        this.hasId = hasId;
        this.clock = clock;
    }

    @Override
    public void apply(
            long[] words,
            int at,
            @Nullable Object[] refs,
            int ref,
            long whole,
            double value,
            long id,
            long millis,
            int nanos,
            @Nullable Object argument) {
        // Under the row's lock, the clock is read in the order of the calls.
        long lastMillis = clock != null && layout.latestAt != Layout.NONE ? clock.millis() : millis;
        // Sketches go first, as only they can fail, for want of memory.
        int quantiles = ref + layout.quantilesRef;
        if (layout.bins != null) {
            keep(refs, quantiles, layout.bins.add(refs[quantiles], value));
        } else if (layout.exact != null) {
            int residual = Values.residual(whole, value);
            long time = clock == null ? millis : ExactKind.UNTIMED;
            keep(refs, quantiles, layout.exact.add(refs[quantiles], value, residual, time, nanos, hasId, id));
        }
        if (hasId && layout.distinct != null) {
            keep(refs, ref, layout.distinct.add(refs[ref], id));
        }
        if (layout.latestAt != Layout.NONE) {
            // By the clock, the later call wins even if the clock has stepped back.
            boolean wins = clock != null || Control.count(words[at]) == 0;
            long bits = Double.doubleToRawLongBits(value);
            Latest.offer(words, at + layout.latestAt, wins, bits, lastMillis, nanos, Latest.stampNow());
        }
        addToTotals(layout, words, at, whole, value);
    }

    private static void addToTotals(Layout layout, long[] words, int at, long whole, double value) {
        long count = Control.count(words[at]);
        long bits = Double.doubleToRawLongBits(value);
        if (layout.momentsAt != Layout.NONE) {
            Moments.add(words, at + layout.momentsAt, count, value, Values.residual(whole, value));
        }
        if (!Values.isWhole(whole, value)) {
            Sums.add(words, at, at + layout.spareAt, Sums.COMPENSATED, bits, 0);
        } else if (Control.form(words[at]) == Sums.LONG && !Sums.overflows(words[at + Layout.SUM], whole)) {
            words[at + Layout.SUM] += whole;
        } else {
            Sums.add(words, at, at + layout.spareAt, Sums.LONG, whole, 0);
        }
        Layout.extend(words, at, value, value);
        words[at] = Control.plusEvents(words[at], 1);
    }

    /** A store that changes nothing would still dirty the collector's card, which neighbouring rows share. */
    @SuppressWarnings("ReferenceEquality")
    private static void keep(@Nullable Object[] refs, int index, Object sketch) {
        if (refs[index] != sketch) {
            refs[index] = sketch;
        }
    }

    @Override
    public boolean fitsNarrow(long[] words, int at, long whole, double value, @Nullable Object argument) {
        return Values.isWhole(whole, value) && !Sums.overflows(words[at + Layout.SUM], whole);
    }

    /** The events of a detached row with exact values whose times are in {@code [fromMillis, toMillis)}. */
    public static Row between(Layout layout, Row row, long fromMillis, long toMillis) {
        Row part = layout.newRow();
        ExactKind exact = layout.exact;
        Object all = row.refs[layout.quantilesRef];
        Object inRange = exact == null || all == null ? null : exact.between(all, fromMillis, toMillis);
        if (exact == null || inRange == null) {
            return part;
        }
        part.refs[layout.quantilesRef] = inRange;
        exact.replay(inRange, (value, residual, millis, nanos, hasId, id) -> {
            if (hasId && layout.distinct != null) {
                part.refs[0] = layout.distinct.add(part.refs[0], id);
            }
            if (layout.latestAt != Layout.NONE) {
                long bits = Double.doubleToRawLongBits(value);
                Latest.offer(part.words, layout.latestAt, part.count() == 0, bits, millis, nanos, 0);
            }
            addToTotals(layout, part.words, 0, Values.wholeOf(value, residual), value);
        });
        if (layout.latestAt != Layout.NONE) {
            // The row's own last value has a stamp, and so settles ties between merged parts as other reads do.
            long lastMillis = row.words[layout.latestAt + Latest.MILLIS];
            if (lastMillis >= fromMillis && lastMillis < toMillis) {
                Latest.merge(part.words, layout.latestAt, true, row.words, layout.latestAt);
            }
        }
        return part;
    }
}
