package dev.upsum.flush;

import dev.upsum.Drainable;
import dev.upsum.ResultState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * For authors of stores: a moment in the life of a {@link Flusher}, from which exact live totals start. Take one, then read keys and the
 * ids of stored batches from the store in one step, and give each key to {@link #plus}.
 *
 * <p>It keeps every later batch in memory, so do not hold it for long. Thread-safe.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class FlushPoint<K, V> {
    final Backlog<K, V> backlog;
    final List<Batch<K, V>> pending;

    // What led here from the point before. If neither, a batch was delivered or the flusher closed.
    final @Nullable Batch<K, V> drained;
    final @Nullable Predicate<? super K> discarded;

    volatile @Nullable FlushPoint<K, V> next;

    FlushPoint(
            Backlog<K, V> backlog,
            List<Batch<K, V>> pending,
            @Nullable Batch<K, V> drained,
            @Nullable Predicate<? super K> discarded) {
        this.backlog = backlog;
        this.pending = List.copyOf(pending);
        this.drained = drained;
        this.discarded = discarded;
    }

    /** What the flusher drains. */
    public Drainable<K, V> source() {
        return backlog.source;
    }

    /** The flusher's sink, and the stores behind that which have so far {@linkplain Batch#noteStored noted} a batch as it was drained. */
    public Set<Sink<?, ?>> sinks() {
        return backlog.destinations.ofWholeBatches();
    }

    /**
     * For each store that has so far {@linkplain Batch#noteStored noted} one, the id of the latest delivered batch. A copy of the store that
     * lacks this id is behind, and would give too low a live total.
     */
    public Map<Sink<?, ?>, String> lastStored() {
        return backlog.destinations.lastStored();
    }

    /** The {@linkplain Batch#writer writers} of the batches that the sink has yet to accept, and of all that will follow. */
    public List<UUID> writers() {
        List<UUID> writers = new ArrayList<>(List.of(backlog.writer));
        pending.forEach(batch -> writers.add(batch.writer()));
        return writers.stream().distinct().toList();
    }

    /**
     * A total that follows the flusher from here on. It is empty if the key has since been discarded; start again from a new point.
     *
     * @param stored what the store had for the key, at one moment after this point
     * @param isStored whether the store had a batch at that same moment
     */
    public Optional<LiveTotal<K, V>> plus(K key, ResultState<V> stored, Predicate<Batch<K, V>> isStored) {
        ResultState<V> sum = stored;
        for (Batch<K, V> batch : pending) {
            sum = LiveTotal.plusUnstored(sum, key, batch, isStored);
        }
        LiveTotal<K, V> total = new LiveTotal<>(key, this, sum);
        return total.catchUp(isStored) ? Optional.of(total) : Optional.empty();
    }
}
