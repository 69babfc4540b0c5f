package dev.upsum.flush;

import dev.upsum.Snapshot;

/**
 * Where a {@link Flusher} delivers its batches. One flusher calls it from one thread, one batch at a time, oldest first.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
@FunctionalInterface
public interface Sink<K, V> {
    /**
     * Stores a batch, and returns only once it is safe. After anything is thrown, and after a restart that finds it in
     * the spool, the same batch comes again under the same {@link Batch#id()}. A sink that records the id atomically with
     * the data, and skips the ids it has, stores each event exactly once.
     */
    void write(Batch<K, V> batch) throws Exception;

    /**
     * Refuses a snapshot whose settings this sink will never accept, whatever its keys. A flusher asks as it starts, of
     * the aggregator and of each spooled batch, so this must not wait for a database. By default all are accepted.
     *
     * @throws IllegalArgumentException to refuse
     */
    default void requireSettingsOf(Snapshot<K, V> snapshot) {}
}
