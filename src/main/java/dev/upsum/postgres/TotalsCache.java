package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Totals for quotas, with no database call in the request: what a table had for a key at the last refresh, plus each event of this
 * process that was not in that, exactly once. Two daemon threads of its own load and refresh the keys that are asked for. In an outage
 * it goes on answering, and other instances' events are missing for as long as {@link #age()} says. Thread-safe.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public final class TotalsCache<K, V> implements AutoCloseable {
    private final LiveTotals<K, V> totals;
    private final CachedKeys<K, V> keys;
    private final CacheLoader<K, V> loader;

    TotalsCache(LiveTotals<K, V> totals, CachedKeys<K, V> keys, CacheLoader<K, V> loader) {
        this.totals = totals;
        this.keys = keys;
        this.loader = loader;
    }

    /** The settings of a cache of a table, and of the flusher that writes to it, by itself or through a sink that keeps keys and ids. */
    public static <K, V> TotalsCacheBuilder<K, V> builder(PostgresTable<K, V> table, Flusher<K, V> flusher) {
        return new TotalsCacheBuilder<>(requireNonNull(table, "table"), requireNonNull(flusher, "flusher"));
    }

    /** As the other, for a store of summaries. */
    public static <K> TotalsCacheBuilder<K, Summary> builder(PostgresStore<K> store, Flusher<K, Summary> flusher) {
        return builder(store.table, flusher);
    }

    /**
     * The key's total, with each offer of this process that returned before the call. It waits only while the flusher makes a drain.
     *
     * <p>It is empty if the key is not loaded, and then has it loaded in the background. It is also empty once the flusher is closed. A
     * key that the table lacks has, once loaded, only this process's events.
     *
     * @throws IllegalArgumentException if the key's time is not the start of one of the table's buckets
     * @throws IllegalStateException if the cache is closed, or a custom aggregate refuses to combine the key's states
     */
    public Optional<V> get(K key) {
        Optional<V> total = keys.get(requireNonNull(key, "key"));
        if (total.isPresent()) {
            return total;
        }
        requireOpen();
        // A key that no row could have would fail the load of all others.
        totals.requireKey(key);
        if (keys.want(key)) {
            loader.wake();
        }
        return Optional.empty();
    }

    /**
     * Loads keys now, on this thread, so that {@link #get} knows them from its first call.
     *
     * @throws StoreException if the database fails
     * @throws IllegalArgumentException if they are more than {@link TotalsCacheBuilder#maxKeys}
     * @throws IllegalStateException if the cache is closed, or as {@link PostgresTable#storedPlusLocal} does
     */
    public void load(Collection<? extends K> wanted) {
        requireOpen();
        List<K> all = List.copyOf(wanted);
        keys.requireRoomFor(all);
        loader.loadNow(all);
    }

    /**
     * How long ago the last whole refresh began; before the first, how long ago the cache started. No answer lacks what other instances
     * stored before then.
     */
    public Duration age() {
        return Duration.ofNanos(System.nanoTime() - keys.readSince());
    }

    /** Why keys cannot be loaded or refreshed; empty once that works again. */
    public Optional<Throwable> lastFailure() {
        return Optional.ofNullable(loader.failure());
    }

    /** How many keys are loaded. */
    public int size() {
        return keys.size();
    }

    /** Forgets all keys, and ends the threads, once a query that is under way is answered. Later calls do nothing. */
    @Override
    public void close() {
        loader.close();
        keys.close();
    }

    private void requireOpen() {
        if (loader.isClosed()) {
            throw new IllegalStateException("the cache is closed; start another");
        }
    }
}
