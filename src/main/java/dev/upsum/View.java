package dev.upsum;

import java.time.Instant;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One grouping of a {@link Fanout}: an aggregator, and the functions that take its key, value, id and time from an
 * event. Immutable and thread-safe; each method returns a new view. The functions run on the threads that offer.
 *
 * @param <E> the event
 */
public final class View<E> {
    /** The aggregator of a view, and how to get its input from an event. Immutable. */
    interface Feed<E> {
        <T extends E> FanoutStep<T> before(FanoutStep<T> next);

        Feed<E> withTime(Function<? super E, Instant> time);
    }

    private final Feed<E> feed;
    private final @Nullable Predicate<E> filter;

    private View(Feed<E> feed, @Nullable Predicate<E> filter) {
        this.feed = feed;
        this.filter = filter;
    }

    /** A view that records the value 1 for each event. */
    public static <E, K> View<E> count(Aggregator<K> aggregator, Function<? super E, ? extends K> key) {
        return new View<>(SummaryFeed.<E>byObject(aggregator.intake, key).withLongs(event -> 1), null);
    }

    /** As {@link #count(Aggregator, Function)}, for long keys. */
    public static <E> View<E> count(LongAggregator aggregator, ToLongFunction<? super E> key) {
        return new View<>(SummaryFeed.<E>byLong(aggregator.intake, key).withLongs(event -> 1), null);
    }

    /** As {@link #count(Aggregator, Function)}, for a time series. */
    public static <E, K> View<E> count(TimeSeriesAggregator<K> aggregator, Function<? super E, ? extends K> key) {
        return new View<>(SummaryFeed.<E>byObject(aggregator.intake, key).withLongs(event -> 1), null);
    }

    /** A view of a value. For whole numbers that may pass 2^53, which a double rounds, use {@code ofLong}. */
    public static <E, K> View<E> of(
            Aggregator<K> aggregator, Function<? super E, ? extends K> key, ToDoubleFunction<? super E> value) {
        return new View<>(SummaryFeed.<E>byObject(aggregator.intake, key).withDoubles(value), null);
    }

    /** As {@link #of(Aggregator, Function, ToDoubleFunction)}, for long keys. */
    public static <E> View<E> of(
            LongAggregator aggregator, ToLongFunction<? super E> key, ToDoubleFunction<? super E> value) {
        return new View<>(SummaryFeed.<E>byLong(aggregator.intake, key).withDoubles(value), null);
    }

    /** As {@link #of(Aggregator, Function, ToDoubleFunction)}, for a time series. */
    public static <E, K> View<E> of(
            TimeSeriesAggregator<K> aggregator,
            Function<? super E, ? extends K> key,
            ToDoubleFunction<? super E> value) {
        return new View<>(SummaryFeed.<E>byObject(aggregator.intake, key).withDoubles(value), null);
    }

    /** A view onto an aggregate of your own. It takes no id and no event time. */
    public static <E, K, V> View<E> of(
            CustomAggregator<K, V, ?> aggregator,
            Function<? super E, ? extends K> key,
            Function<? super E, ? extends V> value) {
        return new View<>(new CustomFeed<E>(aggregator.intake, key, value, null), null);
    }

    /** As {@link #of(CustomAggregator, Function, Function)}, for a time series, which does take an event time. */
    public static <E, K, V> View<E> of(
            CustomTimeSeries<K, V, ?> aggregator,
            Function<? super E, ? extends K> key,
            Function<? super E, ? extends V> value) {
        return new View<>(new CustomFeed<E>(aggregator.intake, key, value, null), null);
    }

    /** A view of a whole number, which is summed exactly. */
    public static <E, K> View<E> ofLong(
            Aggregator<K> aggregator, Function<? super E, ? extends K> key, ToLongFunction<? super E> value) {
        return new View<>(SummaryFeed.<E>byObject(aggregator.intake, key).withLongs(value), null);
    }

    /** As {@link #ofLong(Aggregator, Function, ToLongFunction)}, for long keys. */
    public static <E> View<E> ofLong(
            LongAggregator aggregator, ToLongFunction<? super E> key, ToLongFunction<? super E> value) {
        return new View<>(SummaryFeed.<E>byLong(aggregator.intake, key).withLongs(value), null);
    }

    /** As {@link #ofLong(Aggregator, Function, ToLongFunction)}, for a time series. */
    public static <E, K> View<E> ofLong(
            TimeSeriesAggregator<K> aggregator, Function<? super E, ? extends K> key, ToLongFunction<? super E> value) {
        return new View<>(SummaryFeed.<E>byObject(aggregator.intake, key).withLongs(value), null);
    }

    /** Takes only events that pass this condition and any earlier ones. The view's other functions never see the rest. */
    public View<E> where(Predicate<? super E> condition) {
        Objects.requireNonNull(condition, "condition");
        return new View<E>(feed, filter == null ? condition::test : filter.and(condition));
    }

    /**
     * Counts this id of each event among the distinct ones.
     *
     * @throws IllegalStateException unless the aggregator counts {@link Distinct#longIds} or {@link Distinct#intIds}
     */
    public View<E> withId(ToLongFunction<? super E> id) {
        return new View<>(summaries().withLongId(Objects.requireNonNull(id, "id")), filter);
    }

    /**
     * Counts this id of each event among the distinct ones. With a null id the event counts, and no id does.
     *
     * @throws IllegalStateException unless the aggregator counts {@link Distinct#textIds}
     */
    public View<E> withTextId(Function<? super E, ? extends @Nullable CharSequence> id) {
        return new View<>(summaries().withTextId(Objects.requireNonNull(id, "id")), filter);
    }

    /**
     * Puts each event in the bucket of its own time, where otherwise the clock decides.
     *
     * @throws IllegalStateException unless the aggregator is a time series
     */
    public View<E> at(Function<? super E, Instant> time) {
        return new View<>(feed.withTime(Objects.requireNonNull(time, "time")), filter);
    }

    <T extends E> FanoutStep<T> before(FanoutStep<T> next) {
        FanoutStep<T> recording = feed.before(next);
        Predicate<E> condition = filter;
        return condition == null
                ? recording
                : event -> condition.test(event) ? recording.pass(event) : next.pass(event);
    }

    private SummaryFeed<E> summaries() {
        if (feed instanceof SummaryFeed<E> summaries) {
            return summaries;
        }
        throw new IllegalStateException(
                "a view of a custom aggregator takes no id; make it part of the key or the value");
    }
}
