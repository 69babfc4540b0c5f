package dev.upsum.store;

import dev.upsum.Snapshot;
import java.util.Map;

/**
 * A store that keeps, with its totals, how far into each source they count. A consumer of a queue then needs no flusher. Thread-safe.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public interface PositionedStore<K, V> extends Store<K, V> {
    /** The position of each source that has been committed. */
    Map<String, Long> positions();

    /**
     * Adds a snapshot and moves the positions of its sources, in one transaction. The positions alone guard against counting twice, so
     * each commit should move at least one.
     *
     * @param expected where each source in {@code next} must be; one left out must have no position yet
     * @param next the new positions; other sources stay where they are
     * @throws StalePositionException if a source is not where it was expected; nothing is written
     * @throws IllegalArgumentException as {@link #write} does, or if the store cannot hold the name of a source
     */
    void commit(Snapshot<K, V> snapshot, Map<String, Long> expected, Map<String, Long> next);
}
