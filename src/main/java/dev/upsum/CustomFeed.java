package dev.upsum;

import dev.upsum.internal.table.TableSettings;
import java.util.Objects;
import java.util.function.Function;

/** Feeds an aggregator of a user's aggregate. */
record CustomFeed<E, K, V>(
        CustomAggregator<K, V, ?> aggregator,
        Function<? super E, ? extends K> keyOf,
        Function<? super E, ? extends V> valueOf)
        implements View.Feed<E> {

    @Override
    public <T extends E> FanoutStep<T> before(FanoutStep<T> next) {
        return event -> {
            K key = keyOf.apply(event);
            long unused = TableSettings.wordOf(key); // Refuses a null key, or one whose hashCode throws.
            V value = Objects.requireNonNull(valueOf.apply(event), "a value must not be null");
            RuntimeException refusal = next.pass(event);
            try {
                aggregator.offer(key, value);
                return refusal;
            } catch (RuntimeException e) {
                return FanoutStep.both(refusal, e);
            }
        };
    }
}
