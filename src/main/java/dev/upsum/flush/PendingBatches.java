package dev.upsum.flush;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The batches that wait for the sink, oldest first. Each change adds a {@link FlushPoint} to a chain, of which this holds only the end.
 * One that runs out of memory has changed nothing. Thread-safe.
 */
final class PendingBatches<K, V> {
    private volatile FlushPoint<K, V> latest;

    PendingBatches(Backlog<K, V> backlog, List<Batch<K, V>> recovered) {
        latest = new FlushPoint<>(backlog, recovered, null, null);
    }

    FlushPoint<K, V> latest() {
        return latest;
    }

    List<Batch<K, V>> list() {
        return latest.pending;
    }

    synchronized void add(Batch<K, V> batch) {
        List<Batch<K, V>> more = new ArrayList<>(list());
        more.add(batch);
        advance(more, batch, null);
    }

    synchronized void remove(Batch<K, V> batch) {
        List<Batch<K, V>> fewer = new ArrayList<>(list());
        fewer.remove(batch);
        advance(fewer, null, null);
    }

    /** The batches are the same ones, without the keys that pass the test. */
    synchronized void replace(List<Batch<K, V>> batches, Predicate<? super K> discarded) {
        advance(batches, null, discarded);
        // So that the end of the chain does not hold the test, which may name a tenant.
        advance(batches, null, null);
    }

    private void advance(
            List<Batch<K, V>> batches, @Nullable Batch<K, V> drained, @Nullable Predicate<? super K> discarded) {
        FlushPoint<K, V> next = new FlushPoint<>(latest.backlog, batches, drained, discarded);
        latest.next = next;
        latest = next;
    }
}
