package dev.upsum;

import static java.util.Objects.requireNonNull;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.engine.ValueBudget;
import dev.upsum.internal.ingest.EventRules;
import dev.upsum.internal.state.DetachedState;
import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.Values;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Builds one {@link Summary} on one thread, with no keys and no locks: the first phase of an aggregation whose partial
 * results are combined later. Not thread-safe. Offers throw as those of a {@link Recorder} do.
 */
public final class SummaryAccumulator {
    private static final ValueBudget NO_LIMIT = new ValueBudget(AggregatorBuilder.DEFAULT_OPTIONS.maxValues());

    private final Statistics statistics;
    private final EventRules rules;
    private final ValueBudget values;
    private final DetachedState state;
    private final long[] event;
    private long count;
    private long skipped;
    private @Nullable Instant time;

    SummaryAccumulator(Statistics statistics, Options options) {
        this(statistics, statistics.rules(options), new ValueBudget(options.maxValues()));
    }

    private SummaryAccumulator(Statistics statistics, EventRules rules, ValueBudget values) {
        this.statistics = statistics;
        this.rules = rules;
        this.values = values;
        this.state = new DetachedState(statistics.layout);
        this.event = new long[rules.words()];
    }

    /** Carries on from a summary, with its statistics, the system clock, and no limit on exact values. */
    public static SummaryAccumulator from(Summary start) {
        SummaryAccumulator accumulator =
                new SummaryAccumulator(start.statistics, start.statistics.defaultRules, NO_LIMIT);
        accumulator.merge(start);
        return accumulator;
    }

    /**
     * Makes later offers happen at this time, in place of the clock's. The {@linkplain AggregatorBuilder#last last value} is then that of
     * the latest time, in whatever order they come.
     *
     * @throws IllegalArgumentException if the time is more than 73 million years from the epoch
     */
    public void setTime(Instant time) {
        long unused = Boundaries.eventMillis(requireNonNull(time, "time"));
        this.time = time;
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
        offer(value, true, rules.hashOf(id));
    }

    /** See {@link Recorder#offerWithId(Object, long, long)}. */
    public void offerWithId(long value, long id) {
        record(value, (double) value, true, rules.hashOf(id));
    }

    /** See {@link Recorder#offerWithId(Object, int, long)}. */
    public void offerWithId(int value, long id) {
        offerWithId((long) value, id);
    }

    /** See {@link Recorder#offerWithId(Object, double, CharSequence)}. */
    public void offerWithId(double value, @Nullable CharSequence id) {
        offer(value, id != null, rules.hashOf(id));
    }

    /** See {@link Recorder#offerWithId(Object, long, CharSequence)}. */
    public void offerWithId(long value, @Nullable CharSequence id) {
        record(value, (double) value, id != null, rules.hashOf(id));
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
        statistics.type.requireMatch(partial.statistics.type);
        long added = partial.count();
        values.requireRoom(count, added);
        state.merge(partial.state());
        count += added;
    }

    /** The events so far. Later offers do not change it. */
    public Summary summary() {
        return new Summary(statistics, state.copy());
    }

    /** How many values {@link AggregatorBuilder#skipNonFinite} has left out. */
    public long skipped() {
        return skipped;
    }

    private void offer(double value, boolean hasId, long idHash) {
        if (rules.accepts(value)) {
            record(Values.wholeOf(value), Values.normalized(value), hasId, idHash);
        } else {
            skipped++;
        }
    }

    private void record(long whole, double value, boolean hasId, long idHash) {
        rules.write(event, 0, whole, value, idHash, 0, Event.detail(hasId, 0));
        if (time != null && event.length > Event.STAMP) {
            event[Event.MILLIS] = time.toEpochMilli();
            Event.setTimed(event, Boundaries.nanosOfMilli(time));
        }
        values.requireRoom(count, 1);
        state.add(event);
        count++;
    }
}
