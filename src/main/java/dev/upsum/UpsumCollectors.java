package dev.upsum;

import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collector;

/**
 * Collectors that aggregate a stream in one pass. Each part of a parallel stream fills a state of its own, and the
 * states are combined in encounter order; only {@link AggregatorBuilder#last} goes by the clock instead.
 *
 * <p>A collector is thread-safe and reusable, and later changes to its builder do not affect it. What an offer would
 * throw comes out of {@code collect}.
 */
public final class UpsumCollectors {
    private UpsumCollectors() {}

    /** One summary of what {@code offer} offers for each element, as in {@code (to, order) -> to.offer(order.cents())}. */
    public static <E> Collector<E, ?, Summary> summarizing(
            AggregatorBuilder settings, BiConsumer<SummaryAccumulator, ? super E> offer) {
        Statistics statistics = settings.statistics();
        Options options = settings.options(null);
        return Collector.<E, SummaryAccumulator, Summary>of(
                () -> new SummaryAccumulator(statistics, options),
                offer::accept,
                (earlier, later) -> {
                    earlier.merge(later.summary());
                    return earlier;
                },
                SummaryAccumulator::summary);
    }

    /**
     * A summary for each key that {@code offer} names, as in {@code (to, order) -> to.offer(order.city(),
     * order.cents())}. The recorder is valid only during that call.
     */
    public static <E, K> Collector<E, ?, Snapshot<K, Summary>> grouping(
            AggregatorBuilder settings, BiConsumer<Recorder<K>, ? super E> offer) {
        Statistics statistics = settings.statistics();
        Options options = settings.options(null);
        return batching(
                () -> new BatchingRecorder.ObjectKeys<>(
                        new Aggregator<>(new Intake<>(statistics, new KeyShape.Any<K>(), options))),
                offer);
    }

    /** As {@link #grouping(AggregatorBuilder, BiConsumer)}, but faster and smaller for keys that are longs. */
    public static <E> Collector<E, ?, Snapshot<Long, Summary>> groupingByLong(
            AggregatorBuilder settings, BiConsumer<Recorder<Long>, ? super E> offer) {
        Statistics statistics = settings.statistics();
        Options options = settings.options(null);
        return batching(
                () -> new BatchingRecorder.LongKeys(
                        new LongAggregator(new Intake<>(statistics, new KeyShape.Longs(), options))),
                offer);
    }

    /** The result of an aggregate over each element's value, which must not be null. */
    public static <E, T, S, R> Collector<E, ?, R> aggregating(
            Aggregate<T, S, R> aggregate, Function<? super E, ? extends T> value) {
        Objects.requireNonNull(aggregate, "aggregate");
        Objects.requireNonNull(value, "value");
        // A collector's container must be mutable, and an aggregate's state need not be.
        class Holder {
            S state = aggregate.create();
        }
        return Collector.<E, Holder, R>of(
                Holder::new,
                (holder, element) -> holder.state = aggregate.add(
                        holder.state, Objects.requireNonNull(value.apply(element), "a value must not be null")),
                (earlier, later) -> {
                    earlier.state = aggregate.combine(earlier.state, later.state);
                    return earlier;
                },
                holder -> aggregate.finish(holder.state));
    }

    /** The state of an aggregate for each key. Neither a key nor a value may be null. */
    public static <E, K, T, R> Collector<E, ?, Snapshot<K, R>> grouping(
            Aggregate<T, ?, R> aggregate,
            Function<? super E, ? extends K> key,
            Function<? super E, ? extends T> value) {
        Objects.requireNonNull(aggregate, "aggregate");
        Objects.requireNonNull(key, "key");
        Objects.requireNonNull(value, "value");
        return Collector.<E, CustomAggregator<K, T, R>, Snapshot<K, R>>of(
                () -> Aggregator.builder().buildCustom(aggregate),
                (part, element) -> part.offer(key.apply(element), value.apply(element)),
                (earlier, later) -> {
                    earlier.merge(later.drain());
                    return earlier;
                },
                CustomAggregator::drain);
    }

    private static <E, K> Collector<E, ?, Snapshot<K, Summary>> batching(
            Supplier<BatchingRecorder<K>> newPart, BiConsumer<Recorder<K>, ? super E> offer) {
        return Collector.<E, BatchingRecorder<K>, Snapshot<K, Summary>>of(
                newPart, offer::accept, BatchingRecorder::absorb, BatchingRecorder::finish);
    }
}
