package dev.upsum;

import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.Row;
import org.jspecify.annotations.Nullable;

/**
 * Builds one {@link Summary} on one thread, with no keys and no locks: the first phase of an aggregation whose partial
 * results are combined later. Not thread-safe. Offers throw as those of a {@link Recorder} do.
 */
public final class SummaryAccumulator {
    private static final ValueBudget NO_LIMIT = new ValueBudget(AggregatorBuilder.DEFAULT_OPTIONS.maxValues());

    private final Statistics statistics;
    private final Events events;
    private final ValueBudget values;
    private final Row state;
    private long skipped;

    SummaryAccumulator(Statistics statistics, Options options) {
        this(statistics, new Events(statistics, options), new ValueBudget(options.maxValues()));
    }

    private SummaryAccumulator(Statistics statistics, Events events, ValueBudget values) {
        this.statistics = statistics;
        this.events = events;
        this.values = values;
        this.state = statistics.layout.newRow();
    }

    /** Carries on from a summary, with its statistics, the system clock, and no limit on exact values. */
    public static SummaryAccumulator from(Summary start) {
        SummaryAccumulator accumulator =
                new SummaryAccumulator(start.statistics, start.statistics.defaultEvents, NO_LIMIT);
        accumulator.merge(start);
        return accumulator;
    }

    /** Records a whole number, which is summed exactly. */
    public void offer(long value) {
        record(value, (double) value, false, 0);
    }

    /** See {@link Recorder#offer(Object, int)}. */
    public void offer(int value) {
        offer((long) value);
    }

    /** Records a value. */
    public void offer(double value) {
        offer(value, false, 0);
    }

    /** See {@link Recorder#offerWithId(Object, double, long)}. */
    public void offerWithId(double value, long id) {
        offer(value, true, events.hashOf(id));
    }

    /** See {@link Recorder#offerWithId(Object, long, long)}. */
    public void offerWithId(long value, long id) {
        record(value, (double) value, true, events.hashOf(id));
    }

    /** See {@link Recorder#offerWithId(Object, int, long)}. */
    public void offerWithId(int value, long id) {
        offerWithId((long) value, id);
    }

    /** See {@link Recorder#offerWithId(Object, double, CharSequence)}. */
    public void offerWithId(double value, @Nullable CharSequence id) {
        offer(value, id != null, events.hashOf(id));
    }

    /** See {@link Recorder#offerWithId(Object, long, CharSequence)}. */
    public void offerWithId(long value, @Nullable CharSequence id) {
        record(value, (double) value, id != null, events.hashOf(id));
    }

    /** See {@link Recorder#offerWithId(Object, int, CharSequence)}. */
    public void offerWithId(int value, @Nullable CharSequence id) {
        offerWithId((long) value, id);
    }

    /**
     * Adds the events of a summary.
     *
     * @throws IllegalArgumentException if it keeps different statistics
     * @throws IllegalStateException if it would pass the limit on exact values
     */
    public void merge(Summary partial) {
        statistics.algebra.requireMatch(partial.statistics.algebra);
        values.reserve(partial.count());
        statistics.layout.merge(state, partial.state);
    }

    /** The events so far. Later offers do not change it. */
    public Summary summary() {
        return new Summary(statistics, statistics.layout.copy(state));
    }

    /** How many values {@link AggregatorBuilder#skipNonFinite} has left out. */
    public long skipped() {
        return skipped;
    }

    private void offer(double value, boolean hasId, long idHash) {
        if (events.accepts(value)) {
            record(Values.wholeOf(value), Values.normalized(value), hasId, idHash);
        } else {
            skipped++;
        }
    }

    private void record(long whole, double value, boolean hasId, long idHash) {
        long hash = events.countedHash(idHash, whole, value);
        values.reserve(1);
        events.update(hasId).apply(state.words, 0, state.refs, 0, whole, value, hash, 0, 0, null);
    }
}
