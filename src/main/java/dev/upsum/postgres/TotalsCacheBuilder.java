package dev.upsum.postgres;

import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.AnyAggregator;
import dev.upsum.flush.Flusher;
import java.time.Duration;

/**
 * The settings of a {@link TotalsCache}. For one thread.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public final class TotalsCacheBuilder<K, V> {
    private static final Duration LONGEST_PERIOD = Duration.ofDays(365);

    /** Longer than a pool's usual wait for a connection, and than the limit of a query. */
    private static final Duration PATIENCE = Duration.ofSeconds(40);

    private final PostgresTable<K, V> table;
    private final Flusher<K, V> flusher;
    private int maxKeys = 10_000;
    private Duration period = Duration.ofSeconds(5);

    TotalsCacheBuilder(PostgresTable<K, V> table, Flusher<K, V> flusher) {
        this.table = table;
        this.flusher = flusher;
    }

    /**
     * The most keys that it holds: 10,000 unless set. Past that, a new key takes the place of one that has gone unasked for the most loads and refreshes.
     *
     * @throws IllegalArgumentException unless it is positive
     */
    public TotalsCacheBuilder<K, V> maxKeys(int keys) {
        if (keys < 1) {
            throw new IllegalArgumentException("maxKeys must be at least 1, but was " + keys);
        }
        maxKeys = keys;
        return this;
    }

    /**
     * The time from the start of one refresh of all keys to the start of the next: 5 seconds unless set.
     *
     * @throws IllegalArgumentException unless it is positive
     */
    public TotalsCacheBuilder<K, V> refreshEvery(Duration period) {
        if (period.isNegative() || period.isZero()) {
            throw new IllegalArgumentException("period must be positive, but was " + period);
        }
        this.period = period.compareTo(LONGEST_PERIOD) < 0 ? period : LONGEST_PERIOD;
        return this;
    }

    /**
     * Starts the cache's threads. Does not wait for the database.
     *
     * @throws IllegalArgumentException if the flusher is known to write to another table, or its aggregator has other settings or time
     *     buckets than the store was opened for
     * @throws IllegalStateException if the flusher is closed
     */
    public TotalsCache<K, V> start() {
        return start(PATIENCE);
    }

    TotalsCache<K, V> start(Duration patience) {
        LiveTotals<K, V> totals = new LiveTotals<>(table, flusher);
        totals.requireFit();
        if (!(totals.source() instanceof AnyAggregator)) {
            System.getLogger(TotalsCache.class.getName())
                    .log(
                            WARNING,
                            "The flusher drains a wrapper, which can only be read whole, so each get of the cache takes a snapshot");
        }
        CachedKeys<K, V> keys = new CachedKeys<>(maxKeys);
        CacheLoader<K, V> loader = new CacheLoader<>(totals, keys, period, patience);
        loader.start();
        return new TotalsCache<>(totals, keys, loader);
    }
}
