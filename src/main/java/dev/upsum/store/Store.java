package dev.upsum.store;

import dev.upsum.Snapshot;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Sink;

/**
 * Running totals in a database, to which any number of processes add exactly once. Every key can be stored, and so can the overflow.
 *
 * <p>Thread-safe. A failure of the database throws {@link StorageException}. Stored data that cannot be read as these keys and results
 * throws {@link IllegalArgumentException}.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public interface Store<K, V> extends Sink<K, V> {
    /**
     * Adds a batch, unless one with its id has been added. Batches may come in any order, and from many threads at once. Measures
     * that it lacks are left alone.
     *
     * @throws IllegalArgumentException if it has other settings or time buckets, or a measure that the store was not opened for
     */
    @Override
    void write(Batch<K, V> batch);

    /** What is stored for a key. An absent key has the result of no events, and so has a time that {@linkplain dev.upsum.TimeBuckets#startOf starts} no bucket. */
    V get(K key);

    /**
     * All that is stored, with the overflow. Merged into an aggregator it counts as new events, which a flusher would store again.
     */
    Snapshot<K, V> snapshot();

    /** All that is stored, as a selection to narrow down. */
    Selection<K, V> select();
}
