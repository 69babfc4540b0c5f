package dev.upsum;

import java.util.List;
import java.util.function.Predicate;

/**
 * An aggregator whose partial states can be read, taken away and merged in. Safe for use from any thread.
 *
 * @param <K> the key
 * @param <V> the result for one key
 */
public interface Drainable<K, V> {
    /** A copy of every key's state. Each event is in it wholly or not at all, but keys are read one after another. */
    Snapshot<K, V> snapshot();

    /**
     * Takes every event that no earlier drain took, while writers carry on. Each event is in exactly one drain.
     *
     * @throws IllegalStateException if a flusher, or another holder of a {@link DrainLease}, does the draining
     */
    Snapshot<K, V> drain();

    /**
     * Adds the events of a snapshot, its overflow too, after those already here. A refused merge changes nothing.
     * One that runs out of heap or stack may have added some keys, each of them whole.
     *
     * @throws IllegalArgumentException if the snapshot was made with different settings
     * @throws IllegalStateException if it would pass one of this aggregator's limits
     */
    void merge(Snapshot<K, V> partial);

    /**
     * Forgets the keys that pass a test, with all their events, also those that were drained and retained. A {@link Journal} loses them
     * too, from its undelivered batches and from its files. The overflow has no keys, and stays. The test runs before anything changes. A
     * wrapper passes it on, in terms of its delegate's keys.
     *
     * @throws IllegalStateException if a flusher or another lease does the draining, as that holds batches too; or, by default, always
     * @throws java.io.UncheckedIOException if a journal cannot be written; the keys may be partly gone, so call it again
     */
    default void discard(Predicate<? super K> test) {
        throw new IllegalStateException(
                getClass().getName()
                        + " cannot discard keys; override Drainable.discard, and pass the call on to the aggregator that it wraps");
    }

    /**
     * The aggregators that {@link #drain} drains. A wrapper returns its delegate's, so that a flusher can {@linkplain
     * DrainLease lease} them: nothing in them then expires before it is delivered, and nobody else drains them. The
     * wrapper must call its delegate on the thread that called it. With none, as by default, a flusher logs a warning.
     */
    default List<AnyAggregator<?, ?>> leaseTargets() {
        return List.of();
    }
}
