package dev.upsum.redis;

import static java.util.Objects.requireNonNull;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.flush.Batch;
import dev.upsum.store.Selection;
import dev.upsum.store.Store;
import dev.upsum.store.internal.MergingSelection;
import dev.upsum.store.internal.RowId;
import dev.upsum.store.internal.StoreLayout;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.ZRangeParams;

/**
 * Running totals of any aggregator in Redis or Valkey, with rankings in sorted sets. It needs version 7 or later, alone or in a cluster.
 *
 * <p>Thread-safe, and it throws as a {@link Store} does. A batch is written in steps of some hundred rows, each of which is atomic. So a
 * reader may see a part of a batch, but never a part of an event, and a retry carries on where the batch stopped.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public final class RedisStore<K, V> implements Store<K, V> {
    private final Keyspace keyspace;
    private final StoreLayout<K, V> layout;
    private final Set<String> rankings;
    final Settings settings;
    private final BatchWriter<K, V> writer;
    private final Scanner<K, V> scanner;
    private final Sweeper sweeper;

    RedisStore(Keyspace keyspace, StoreLayout<K, V> layout, Rankings<V> rankings, Expiry expiry) {
        this.keyspace = keyspace;
        this.layout = layout;
        this.rankings = rankings.byName().keySet();
        this.settings = new Settings(keyspace, layout, this.rankings, expiry.isSet());
        this.writer = new BatchWriter<>(keyspace, layout, rankings, expiry);
        this.scanner = new Scanner<>(keyspace, layout, settings);
        this.sweeper = new Sweeper(keyspace, settings, expiry);
    }

    /**
     * Starts the settings of a store for an aggregator's results. The aggregator is not kept.
     *
     * @param redis any client that threads can share, such as a {@code RedisClient} or a {@code RedisClusterClient}; you close it
     * @param name any text; all the store's keys start with <code>upsum:{name}:</code>
     * @throws IllegalArgumentException if the name is empty, or an aggregate has no codec
     */
    public static <K, V> RedisStoreBuilder<K, V> builder(
            UnifiedJedis redis, String name, KeyCodec<K> keys, Drainable<K, V> aggregator) {
        if (name.isEmpty()) {
            throw new IllegalArgumentException("the name of a store must not be empty; try \"usage\"");
        }
        Keyspace keyspace = new Keyspace(requireNonNull(redis, "redis"), name);
        return new RedisStoreBuilder<>(keyspace, new StoreLayout<>(keyspace.toString(), keys, aggregator));
    }

    /**
     * {@inheritDoc}
     *
     * @throws IllegalStateException if the server may evict the store's keys
     */
    @Override
    public void write(Batch<K, V> batch) {
        requireSettingsOf(batch.snapshot());
        // Each time, as the server may have been set up anew, or replaced.
        settings.check();
        writer.write(batch);
        batch.noteStored(this);
        if (layout.keys().isBucketed()) {
            sweeper.sweep();
        }
    }

    @Override
    public void requireSettingsOf(Snapshot<K, V> snapshot) {
        layout.requireSettingsOf(snapshot);
    }

    @Override
    public V get(K key) {
        return layout.stateOf(scanner.read(layout.keys().idOf(key))).result();
    }

    @Override
    public Snapshot<K, V> snapshot() {
        return select().snapshot();
    }

    /**
     * The whole store, as a selection. It scans the buckets in its range, unless {@code where} has named every field. A question sees each
     * row at one moment, but not all at the same. {@code forEach} keeps the selected keys of one bucket in memory, and no results.
     */
    @Override
    public Selection<K, V> select() {
        return MergingSelection.all(layout, scanner);
    }

    /**
     * The first {@code n} keys of a ranking with their scores, highest first.
     *
     * @throws IllegalArgumentException if the builder was given no such ranking, or {@code n} is negative
     * @throws IllegalStateException if the keys have time buckets
     */
    public List<Map.Entry<K, Double>> top(String ranking, int n) {
        if (layout.keys().isBucketed()) {
            throw new IllegalStateException("each time bucket has its own ranking; call top(ranking, time, n)");
        }
        return topOf(ranking, null, n);
    }

    /**
     * As {@link #top(String, int)}, in the bucket that holds a time. If the aggregator did not know its buckets, give the bucket's start.
     *
     * @throws IllegalArgumentException if the builder was given no such ranking, or {@code n} is negative
     * @throws IllegalStateException if the keys have no time buckets
     */
    public List<Map.Entry<K, Double>> top(String ranking, Instant time, int n) {
        requireNonNull(time, "time");
        if (!layout.keys().isBucketed()) {
            throw new IllegalStateException("the keys have no time buckets; call top(ranking, n)");
        }
        return topOf(
                ranking, layout.buckets().map(buckets -> buckets.startOf(time)).orElse(time), n);
    }

    private List<Map.Entry<K, Double>> topOf(String ranking, @Nullable Instant bucket, int n) {
        if (!rankings.contains(ranking)) {
            throw new IllegalArgumentException("there is no ranking \"" + ranking + "\"; name one of " + rankings);
        } else if (n < 0) {
            throw new IllegalArgumentException("n must be at least 0, but was " + n);
        } else if (n == 0) {
            return List.of();
        }
        settings.checkOnce();
        ZRangeParams first = ZRangeParams.zrangeParams(0, n - 1).rev();
        return keyspace.call(redis -> redis.zrangeWithScores(keyspace.ranking(ranking, bucket), first)).stream()
                .map(member ->
                        Map.entry(layout.keys().keyOf(new RowId(bucket, member.getElement())), member.getScore()))
                .toList();
    }

    @Override
    public String toString() {
        return "RedisStore[" + keyspace.rows(null) + "]";
    }
}
