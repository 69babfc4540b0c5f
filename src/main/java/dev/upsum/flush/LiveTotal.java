package dev.upsum.flush;

import dev.upsum.ResultState;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * For authors of stores: what a store once had for a key, plus each event of this process that was not in that, exactly once. It never
 * reads the store again. See {@link FlushPoint}. Thread-safe.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class LiveTotal<K, V> {
    /** All the key's events but those that the aggregator held at the point. */
    private record Base<K, V>(FlushPoint<K, V> point, ResultState<V> state) {}

    private final K key;

    /** Null once the key is discarded. Threads that race may put back an older one, which is as true. */
    private volatile @Nullable Base<K, V> base;

    LiveTotal(K key, FlushPoint<K, V> point, ResultState<V> state) {
        this.key = key;
        this.base = new Base<>(point, state);
    }

    /**
     * Gives a function the two states that make up the total, the earlier first. They have each offer that returned before this call. It
     * waits only while a drain is being made.
     *
     * @return what the function does; empty for good once the key is {@linkplain Flusher#discard discarded}, or the flusher closed
     */
    public <R> Optional<R> read(BiFunction<ResultState<V>, ResultState<V>, R> sum) {
        for (Base<K, V> known = base; known != null && !known.point.backlog.isReleased(); known = base) {
            ResultState<V> undrained = known.point.backlog.undrainedAt(known.point, key);
            if (undrained != null) {
                return Optional.ofNullable(sum.apply(known.state, undrained));
            }
            boolean unused = catchUp();
        }
        return Optional.empty();
    }

    /**
     * Takes in the batches that were made since the last call, which this total keeps in memory until then. Returns false if the key has
     * been discarded.
     */
    public boolean catchUp() {
        return catchUp(batch -> false);
    }

    boolean catchUp(Predicate<Batch<K, V>> isStored) {
        Base<K, V> known = base;
        if (known == null || known.point.next == null) {
            return known != null;
        }
        FlushPoint<K, V> point = known.point;
        ResultState<V> state = known.state;
        for (FlushPoint<K, V> next = point.next; next != null; point = next, next = next.next) {
            if (next.discarded != null && next.discarded.test(key)) {
                base = null;
                return false;
            } else if (next.drained != null) {
                state = plusUnstored(state, key, next.drained, isStored);
            }
        }
        base = new Base<>(point, state);
        return true;
    }

    static <K, V> ResultState<V> plusUnstored(
            ResultState<V> sum, K key, Batch<K, V> batch, Predicate<Batch<K, V>> isStored) {
        ResultState<V> part =
                isStored.test(batch) ? null : batch.snapshot().states().get(key);
        return part == null ? sum : sum.combine(part);
    }
}
