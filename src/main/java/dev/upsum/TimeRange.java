package dev.upsum;

import dev.upsum.TimeBuckets.Span;
import dev.upsum.Timeline.Slice;
import dev.upsum.internal.state.EventAdd;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Table;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One query over a range of a time series. Writers wait for no more than the copy of a single row. */
final class TimeRange<K> {
    private static final int MOST_POINTS = 1_000_000;

    private final Algebra<Summary> algebra;
    private final Layout layout;
    private final TimeBuckets buckets;
    private final Timeline timeline;
    private final boolean exact;
    private final long from;
    private final long to;

    TimeRange(Engine<Bucket<K>, Summary> engine, TimeBuckets buckets, Instant from, Instant to) {
        if (to.isBefore(from)) {
            throw new IllegalArgumentException(
                    "a range must not end before it starts, but was from " + from + " to " + to + "; swap them");
        }
        engine.retention.expire();
        this.algebra = engine.algebra;
        this.layout = (Layout) algebra.format;
        this.buckets = buckets;
        this.timeline = engine.timeline;
        this.exact = layout.exact != null;
        this.from = edge(from, exact);
        this.to = edge(to, exact);
    }

    /** An event's time was rounded down, and so is an edge that is compared with it. A bucket's start is exact. */
    private static long edge(Instant time, boolean exact) {
        long millis = TimeBuckets.clampedMillis(time);
        boolean between = TimeBuckets.nanosOfMilli(time) != 0 && Math.abs(millis) != TimeBuckets.MAX_MILLIS;
        return between && !exact ? millis + 1 : millis;
    }

    Summary get(K key) {
        return algebra.finish(read(KeyShape.wordOf(key), key, from, to));
    }

    private Row read(long word, Object key, long start, long end) {
        Row all = layout.newRow();
        for (Slice slice : slices(start, end)) {
            Row state = slice.table().read(word, key, true);
            if (state != null) {
                layout.merge(all, clipped(state, slice, start, end));
            }
        }
        return all;
    }

    NavigableMap<Instant, Summary> series(K key, TimeBuckets step) {
        long word = KeyShape.wordOf(key);
        if ((to - from) / step.widthMillis > MOST_POINTS) {
            throw tooManyPoints(step);
        }
        NavigableMap<Instant, Summary> series = new TreeMap<>();
        Summary empty = algebra.finish(layout.newRow());
        Span first = buckets.spanOf(from);
        for (long start = exact || first.start() == from ? from : first.end(); start < to; ) {
            Span point = step.spanOf(start);
            if (buckets.spanOf(point.start()).start() != point.start()
                    || buckets.spanOf(point.end()).start() != point.end()) {
                throw new IllegalArgumentException(
                        "a step of [" + step.label() + "] would split a bucket of [" + buckets.label()
                                + "]; choose a whole number of buckets that starts where one does (a Duration counts from the epoch)");
            }
            if (series.size() == MOST_POINTS) {
                throw tooManyPoints(step);
            }
            Row state = read(word, key, start, Math.min(point.end(), to));
            series.put(Instant.ofEpochMilli(point.start()), state.count() == 0 ? empty : algebra.finish(state));
            start = point.end();
        }
        return Collections.unmodifiableNavigableMap(series);
    }

    private IllegalArgumentException tooManyPoints(TimeBuckets step) {
        return new IllegalArgumentException("a series has a limit of " + MOST_POINTS
                + " points, but this range has about " + (to - from) / step.widthMillis + " of [" + step.label()
                + "]; shorten it, or pass a coarser step");
    }

    Snapshot<K, Summary> snapshot() {
        Grouping<K> byKey = new Grouping<>(layout);
        Row overflow = layout.newRow();
        for (Slice slice : slices(from, to)) {
            slice.table()
                    .copyTo(
                            new Table.Visitor() {
                                @Override
                                @SuppressWarnings("unchecked")
                                public void row(long word, @Nullable Object key, Row state) {
                                    byKey.add((K) Objects.requireNonNull(key), clipped(state, slice, from, to));
                                }

                                @Override
                                public void overflow(Row state) {
                                    layout.merge(overflow, clipped(state, slice, from, to));
                                }
                            },
                            true);
        }
        Row untimed = from == -TimeBuckets.MAX_MILLIS && from < to ? timeline.untimed.readOverflow() : null;
        if (untimed != null) {
            layout.merge(overflow, untimed);
        }
        return byKey.toSnapshot(algebra, overflow, null);
    }

    private Collection<Slice> slices(long start, long end) {
        return timeline.startingIn(exact ? buckets.spanOf(start).start() : start, end);
    }

    /** The part of a bucket's exact values that is in a range. Merged values may have times outside their bucket. */
    private Row clipped(Row state, Slice slice, long start, long end) {
        if (!exact || (start <= slice.start() && slice.end() <= end)) {
            return state;
        }
        // Those count as at the bucket's nearer edge, so that adjacent ranges still share none and miss none.
        return EventAdd.between(
                layout,
                state,
                start <= slice.start() ? Long.MIN_VALUE : start,
                end >= slice.end() ? Long.MAX_VALUE : end);
    }
}
