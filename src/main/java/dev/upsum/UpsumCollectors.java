package dev.upsum;

import dev.upsum.internal.engine.Options;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collector;
import org.jspecify.annotations.Nullable;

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
        return Collector.<E, Aggregator<K>, Snapshot<K, Summary>>of(
                () -> new Aggregator<>(statistics, options), offer::accept, UpsumCollectors::absorb, Aggregator::drain);
    }

    /** As {@link #grouping(AggregatorBuilder, BiConsumer)}, but faster and smaller for keys that are longs. */
    public static <E> Collector<E, ?, Snapshot<Long, Summary>> groupingByLong(
            AggregatorBuilder settings, BiConsumer<Recorder<Long>, ? super E> offer) {
        Statistics statistics = settings.statistics();
        Options options = settings.options(null);
        return Collector.<E, LongRecorder, Snapshot<Long, Summary>>of(
                () -> new LongRecorder(new LongAggregator(statistics, options)),
                offer::accept,
                (earlier, later) -> {
                    absorb(earlier.target, later.target);
                    return earlier;
                },
                part -> part.target.drain());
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
                UpsumCollectors::absorb,
                CustomAggregator::drain);
    }

    private static <K, V, A extends Drainable<K, V>> A absorb(A earlier, A later) {
        earlier.merge(later.drain());
        return earlier;
    }

    private record LongRecorder(LongAggregator target) implements Recorder<Long> {
        @Override
        public void offer(Long key, long value) {
            target.offer(unboxed(key), value);
        }

        @Override
        public void offer(Long key, double value) {
            target.offer(unboxed(key), value);
        }

        @Override
        public void increment(Long key) {
            target.increment(unboxed(key));
        }

        @Override
        public void offerWithId(Long key, double value, long id) {
            target.offerWithId(unboxed(key), value, id);
        }

        @Override
        public void offerWithId(Long key, double value, @Nullable CharSequence id) {
            target.offerWithId(unboxed(key), value, id);
        }

        @Override
        public void offerWithId(Long key, long value, long id) {
            target.offerWithId(unboxed(key), value, id);
        }

        @Override
        public void offerWithId(Long key, long value, @Nullable CharSequence id) {
            target.offerWithId(unboxed(key), value, id);
        }

        private static long unboxed(Long key) {
            return Objects.requireNonNull(key, "a key must not be null");
        }
    }
}
