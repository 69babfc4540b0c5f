package dev.upsum;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The sole right to drain an aggregator, for code that must see each of its events, as a flusher must. Until it is
 * closed, {@link Drainable#drain} throws, and no event expires before it is {@linkplain #delivered delivered}. Thread-safe.
 *
 * @param <K> the key
 * @param <V> the result for one key
 */
public final class DrainLease<K, V> implements AutoCloseable {
    private final Drainable<K, V> source;
    private final @Nullable AbstractAggregator<K, V> aggregator;
    private final AtomicBoolean closed = new AtomicBoolean();

    private DrainLease(Drainable<K, V> source) {
        this.source = source;
        this.aggregator = source instanceof AbstractAggregator<K, V> ours ? ours : null;
    }

    /**
     * Takes the lease. A {@code Drainable} from outside this library has none to give: calls pass through to it, and
     * keeping other drains away is its own job.
     *
     * @throws IllegalStateException if the aggregator is already leased
     */
    public static <K, V> DrainLease<K, V> acquire(Drainable<K, V> source) {
        DrainLease<K, V> lease = new DrainLease<>(Objects.requireNonNull(source, "source"));
        if (lease.aggregator != null) {
            lease.aggregator.engine.setLeased(true);
        }
        return lease;
    }

    /**
     * As {@link Drainable#drain}.
     *
     * @throws IllegalStateException if the lease is closed
     */
    public Snapshot<K, V> drain() {
        if (closed.get()) {
            throw new IllegalStateException("this lease is closed; acquire another, or drain the aggregator itself");
        }
        return aggregator == null ? source.drain() : aggregator.drain(true);
    }

    /** Says that all drains so far are safely stored, so that what the aggregator retains of them may expire. */
    public void delivered() {
        if (aggregator != null && !closed.get()) {
            aggregator.engine.delivered();
        }
    }

    /** The result over the key's events that the next drain would take. */
    public V undrained(K key) {
        if (aggregator != null) {
            return aggregator.undrained(key);
        }
        Snapshot<K, V> all = source.snapshot();
        V result = all.asMap().get(key);
        return result == null ? all.algebra.finish(all.algebra.format.newRow()) : result;
    }

    /** About how many keys the next drain would take. */
    public long undrainedKeys() {
        return aggregator == null ? source.snapshot().size() : aggregator.engine.undrainedKeys();
    }

    /** Gives the lease up. Later calls do nothing. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true) && aggregator != null) {
            aggregator.engine.setLeased(false);
        }
    }
}
