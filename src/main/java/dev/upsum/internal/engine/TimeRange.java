package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.Grouping;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.RowCollector;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.state.exact.ExactKind;
import dev.upsum.internal.state.exact.ExactRanges;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One query over a range of a time series. Writers wait for no more than the copy of one row, or of one segment for a ranking. */
public final class TimeRange<V> {
    private static final int MOST_POINTS = 1_000_000;
    private static final long SHORTEST_COVERED_MILLIS = 1000;

    /** A key in one bucket, and where its row was. */
    public record Match<K>(Table table, Segment segment, int row, K key) {}

    private final StateType<V> type;
    private final RowFormat format;
    private final RowReader reader;
    private final Boundaries buckets;
    private final Timeline timeline;
    private final boolean hasSubRows;
    private final boolean withRetained;

    /** Null unless the states keep every event with its time. */
    private final @Nullable Layout exact;

    private final long from;
    private final long to;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
    private long fetched;

    public TimeRange(Engine<?, V> engine, Instant from, Instant to) {
        if (to.isBefore(from)) {
            throw new IllegalArgumentException(
                    "a range must not end before it starts, but was from " + from + " to " + to + "; swap them");
        }
        engine.retention.expire();
        this.type = engine.type;
        this.format = type.format;
        this.reader = engine.reader;
        this.withRetained = engine.readsSeeRetained();
        this.buckets = Objects.requireNonNull(engine.options.buckets());
        this.hasSubRows = reader.settle();
        this.timeline = engine.store.timeline();
        this.exact = exactLayout(format);
        this.from = edge(from, exact != null);
        this.to = edge(to, exact != null);
    }

    /** The range of a length that ends with the clock's current millisecond. */
    public static <V> TimeRange<V> trailing(Engine<?, V> engine, long millis) {
        long now = engine.options.clock().millis();
        long start = exactLayout(engine.type.format) != null
                ? now + 1 - millis
                : Objects.requireNonNull(engine.options.buckets()).startOfTrailing(now, millis);
        return new TimeRange<>(engine, Instant.ofEpochMilli(start), Instant.ofEpochMilli(now + 1));
    }

    /** The window reaches back to the start of a bucket, and forward to where the series has all its events. */
    public static double ratePerSecond(Engine<?, ?> engine, Object key, long window) {
        Boundaries buckets = Objects.requireNonNull(engine.options.buckets());
        boolean isExact = exactLayout(engine.type.format) != null;
        long now = engine.options.clock().millis();
        long wanted =
                isExact ? now + 1 - window : buckets.spanOf(now + 1 - window).start();
        long since =
                Math.min(now, Math.max(wanted, Math.max(engine.coverage.since(now), engine.retention.keptSince(now))));
        Instant from =
                Instant.ofEpochMilli(isExact ? since : buckets.spanOf(since).start());
        long events = new TimeRange<>(engine, from, Instant.ofEpochMilli(now + 1)).count(key);
        // Or the first event of a series would read as a thousand a second.
        return events * 1e3 / (double) Math.max(now + 1 - since, Math.min(window, SHORTEST_COVERED_MILLIS));
    }

    private static @Nullable Layout exactLayout(RowFormat format) {
        return format instanceof Layout layout && layout.find(ExactKind.class) != null ? layout : null;
    }

    /** An event's time was rounded down, and so is an edge that is compared with it. A bucket's start is exact. */
    private static long edge(Instant time, boolean exact) {
        long millis = Boundaries.clampedMillis(time);
        boolean between = Boundaries.nanosOfMilli(time) != 0 && Math.abs(millis) != Boundaries.MAX_MILLIS;
        return between && !exact ? millis + 1 : millis;
    }

    public V get(Object key) {
        return type.finish(read(TableSettings.wordOf(key), key, from, to));
    }

    private long count(Object key) {
        return read(TableSettings.wordOf(key), key, from, to).count();
    }

    private Row read(long word, Object key, long start, long end) {
        Row all = format.newRow();
        for (Table table : tables(start, end)) {
            Row state = reader.read(table, word, key, withRetained, hasSubRows);
            if (state != null) {
                // Left to the result, a custom measure that cannot be combined does not take the others with it.
                format.absorb(all, clipped(state, table, start, end));
            }
        }
        return all;
    }

    public NavigableMap<Instant, V> series(Object key, Boundaries step) {
        long word = TableSettings.wordOf(key);
        if ((to - from) / step.widthMillis() > MOST_POINTS) {
            throw tooManyPoints(step);
        }
        NavigableMap<Instant, V> series = new TreeMap<>();
        V empty = null;
        Span first = buckets.spanOf(from);
        for (long start = exact != null || first.start() == from ? from : first.end(); start < to; ) {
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
            V result = state.count() == 0 && empty != null ? empty : type.finish(state);
            empty = state.count() == 0 ? result : empty;
            series.put(Instant.ofEpochMilli(point.start()), result);
            start = point.end();
        }
        return Collections.unmodifiableNavigableMap(series);
    }

    private IllegalArgumentException tooManyPoints(Boundaries step) {
        return new IllegalArgumentException("a series has a limit of " + MOST_POINTS
                + " points, but this range has about " + (to - from) / step.widthMillis() + " of [" + step.label()
                + "]; shorten it, or pass a coarser step");
    }

    /** Each key's events over the range. */
    public <K> SnapshotRows<K> byKey() {
        if (hasSubRows) {
            reader.settleAll();
        }
        Grouping<K> byKey = new Grouping<>(format);
        Row overflow = format.newRow();
        for (Table table : tables(from, to)) {
            RowCollector copies = new RowCollector(format);
            reader.copy(table, withRetained, copies);
            SnapshotRows<K> rows = copies.toRows(new KeyType.Any<>());
            for (int i = 0; i < rows.keys().size(); i++) {
                byKey.add(rows.keys().get(i), clipped(rows.states().get(i), table, from, to));
            }
            format.merge(overflow, clipped(rows.overflow(), table, from, to));
        }
        Row untimed = from == -Boundaries.MAX_MILLIS && from < to
                ? reader.readOverflow(timeline.untimed, withRetained)
                : null;
        if (untimed != null) {
            format.merge(overflow, untimed);
        }
        return byKey.toRows(overflow);
    }

    /** The rows whose keys pass a test, oldest first. The test runs with no lock, and no state is read. */
    public <K> List<Match<K>> matching(Predicate<? super K> keeps) {
        List<Match<K>> matches = new ArrayList<>();
        for (Table table : tables(from, to)) {
            for (RowReader.Keys keys : reader.keys(table)) {
                addMatches(table, keys, keeps, matches);
            }
        }
        return matches;
    }

    @SuppressWarnings("unchecked") // The caller knows the series' keys.
    private <K> void addMatches(Table table, RowReader.Keys found, Predicate<? super K> keeps, List<Match<K>> matches) {
        @Nullable Object[] keys = found.byRow();
        int plain = 0;
        for (Object key : keys) {
            // Asking for its class loads the start of an object, and so short a loop waits for many at once.
            plain += key != null && key.getClass() == Object.class ? 1 : 0;
        }
        fetched += plain;
        for (int row = 0; row < keys.length; row++) {
            K key = (K) keys[row];
            if (key != null && keeps.test(key)) {
                matches.add(new Match<>(table, found.segment(), row, key));
            }
        }
    }

    /** As {@link #byKey()}, of these rows alone. */
    public <K> SnapshotRows<K> byKey(List<Match<K>> matches) {
        if (hasSubRows) {
            reader.settleAll();
        }
        Grouping<K> byKey = new Grouping<>(format);
        for (Match<K> match : matches) {
            Row state = reader.readAgain(match.table, match.segment, match.row, match.key, withRetained);
            if (state != null) {
                byKey.add(match.key, clipped(state, match.table, from, to));
            }
        }
        return byKey.toRows(format.newRow());
    }

    private Collection<Table> tables(long start, long end) {
        return timeline.startingIn(exact != null ? buckets.spanOf(start).start() : start, end);
    }

    /** The part of a bucket's exact values that is in a range. Merged values may have times outside their bucket. */
    private Row clipped(Row state, Table table, long start, long end) {
        if (exact == null || (start <= table.start && table.end <= end)) {
            return state;
        }
        // Those count as at the bucket's nearer edge, so that adjacent ranges still share none and miss none.
        return ExactRanges.between(
                exact, state, start <= table.start ? Long.MIN_VALUE : start, end >= table.end ? Long.MAX_VALUE : end);
    }
}
