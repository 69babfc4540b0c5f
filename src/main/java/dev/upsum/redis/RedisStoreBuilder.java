package dev.upsum.redis;

import static java.util.Objects.requireNonNull;

import dev.upsum.store.StorageException;
import dev.upsum.store.internal.StoreLayout;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * The settings of a {@link RedisStore}. For one thread.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public final class RedisStoreBuilder<K, V> {
    private static final Duration LONGEST = Duration.ofDays(365_000);

    private final Keyspace keyspace;
    private final StoreLayout<K, V> layout;
    private final Map<String, ToDoubleFunction<? super V>> rankings = new LinkedHashMap<>();
    private Expiry expiry = Expiry.NEVER;
    private boolean isLazy;

    RedisStoreBuilder(Keyspace keyspace, StoreLayout<K, V> layout) {
        this.keyspace = keyspace;
        this.layout = layout;
    }

    /**
     * Keeps a sorted set of the keys by a score of their stored results, one for each time bucket. A key is scored whenever this store
     * writes it, and one that scores NaN is left out. So is one for which the function throws an exception, and that is logged.
     *
     * @throws IllegalArgumentException if there is a ranking of that name already
     */
    public RedisStoreBuilder<K, V> rankBy(String name, ToDoubleFunction<? super V> score) {
        if (rankings.putIfAbsent(requireNonNull(name, "name"), requireNonNull(score, "score")) != null) {
            throw new IllegalArgumentException("there is a ranking \"" + name + "\" already; give each its own name");
        }
        return this;
    }

    /**
     * Has the server drop each time bucket, with its rankings, this long after the bucket's end by the server's clock. Events that come
     * later still are dropped too. Unless set, nothing expires. Set or not, it holds for all stored buckets from this store's first write on.
     *
     * @throws IllegalArgumentException if it is negative, or over 365,000 days
     * @throws IllegalStateException unless the aggregator is a time series
     */
    public RedisStoreBuilder<K, V> expireAfter(Duration retention) {
        if (retention.isNegative() || retention.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException(
                    "the retention must be from 0 to 365,000 days, but was " + retention + "; to keep all, set none");
        } else if (!layout.keys().isBucketed() || layout.buckets().isEmpty()) {
            throw new IllegalStateException(
                    "only time buckets expire; store a time series, with KeyCodec.bucketed(keys)");
        }
        expiry = Expiry.after(retention, layout.buckets().orElseThrow());
        return this;
    }

    /** Lets a service start while the server is down. The checks of {@link #open} are then made by the first call that needs it. */
    public RedisStoreBuilder<K, V> openLazily() {
        isLazy = true;
        return this;
    }

    /**
     * Checks the server and what it has under this name, records any new measures, and returns the store.
     *
     * @throws IllegalArgumentException if the store was made for other keys, buckets or settings, or has a measure of the same name and
     *     another kind
     * @throws IllegalStateException if the server's {@code maxmemory-policy} may evict the store's keys
     * @throws StorageException if the server fails
     */
    public RedisStore<K, V> open() {
        RedisStore<K, V> store =
                new RedisStore<>(keyspace, layout, new Rankings<V>(new LinkedHashMap<>(rankings)), expiry);
        if (!isLazy) {
            store.settings.check();
        }
        return store;
    }
}
