package dev.upsum;

import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.LeaseCall;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sole right to drain an aggregator, for code that must see each of its events, as a flusher must. Until it is
 * closed, {@link Drainable#drain} throws, and no event expires before it is {@linkplain #delivered delivered}. Thread-safe.
 *
 * <p>A {@link Journal} keeps each of its drains until then. Those that an earlier lease left undelivered come first, one for each
 * drain.
 *
 * @param <K> the key
 * @param <V> the result for one key
 */
public final class DrainLease<K, V> implements AutoCloseable {
    private final Drainable<K, V> source;
    private final List<Engine<?, ?>> engines = new ArrayList<>();
    private final Object calling = new Object();
    private boolean closed;

    private DrainLease(Drainable<K, V> source) {
        this.source = source;
    }

    /**
     * Takes the lease on an aggregator, or on the {@link Drainable#leaseTargets} of a wrapper. If there are none, this
     * logs a warning: calls pass through, and keeping expiry and other drains away is the source's own job.
     *
     * @throws IllegalStateException if an aggregator is already leased
     */
    public static <K, V> DrainLease<K, V> acquire(Drainable<K, V> source) {
        DrainLease<K, V> lease = new DrainLease<>(Objects.requireNonNull(source, "source"));
        try {
            for (AnyAggregator<?, ?> target : new LinkedHashSet<>(source.leaseTargets())) {
                Core.of(target).engine().drainer.setLeased(true);
                lease.engines.add(Core.of(target).engine());
            }
        } catch (RuntimeException | Error e) {
            lease.close();
            throw e;
        }
        if (lease.engines.isEmpty()) {
            System.getLogger(DrainLease.class.getName())
                    .log(
                            WARNING,
                            () -> source.getClass().getName()
                                    + " forwards no lease, so if it wraps an aggregator, events there can expire or be drained elsewhere"
                                    + " before they are flushed, and a journal keeps no batch; override leaseTargets() to return its delegate's");
        }
        return lease;
    }

    /**
     * As {@link Drainable#drain}.
     *
     * @throws IllegalStateException if the lease is closed
     */
    public Snapshot<K, V> drain() {
        return drain(Drainer.ALL);
    }

    /**
     * As {@link #drain}, for the buckets that their series' clock is at least {@code grace} past the end of. See {@link
     * TimeSeriesAggregator#drainBefore}.
     *
     * @throws IllegalArgumentException if the grace is negative
     * @throws IllegalStateException if the lease is closed, or is not on time series alone
     */
    public Snapshot<K, V> drainClosed(Duration grace) {
        return drain(millisOf(grace));
    }

    private long millisOf(Duration grace) {
        if (engines.isEmpty() || engines.stream().anyMatch(engine -> engine.options.buckets() == null)) {
            throw new IllegalStateException("only a time series has closed buckets, and "
                    + source.getClass().getName()
                    + " is none; build it with buildTimeSeries, and let any wrapper return its leaseTargets()");
        }
        return grace.isZero() ? 0 : TimeBuckets.positiveMillis("a grace that is not zero", grace);
    }

    private Snapshot<K, V> drain(long grace) {
        return asHolder(
                () -> {
                    requireOpen();
                    return source.drain();
                },
                change(),
                grace);
    }

    private LeaseCall change() {
        return Proxy.isProxyClass(source.getClass()) ? LeaseCall.CHANGE_ON_ANY_THREAD : LeaseCall.CHANGE;
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("this lease is closed; acquire another, or call the aggregator itself");
        }
    }

    /**
     * As {@link Drainable#discard}. The drains that this lease has returned are the caller's to filter.
     *
     * @throws IllegalStateException if the lease is closed, or its source cannot discard
     */
    public void discard(Predicate<? super K> test) {
        Object unused = asHolder(
                () -> {
                    requireOpen();
                    source.discard(test);
                    return this;
                },
                change(),
                Drainer.ALL);
    }

    /** Says that all drains so far are safely stored, so that what the aggregator retains of them may expire. */
    public void delivered() {
        synchronized (calling) {
            if (!closed) {
                engines.forEach(engine -> engine.drainer.delivered());
            }
        }
    }

    /**
     * Whether drained events stay behind, in a {@link Journal} or by {@link AggregatorBuilder#retainDrained}. If so, a holder cannot drop
     * a drain and have its events offered again.
     */
    public boolean keepsDrains() {
        return engines.stream().anyMatch(engine -> engine.drainer.keepsDrains());
    }

    /** The result over the key's events that the next {@link #drain} would take. */
    public V undrained(K key) {
        return undrainedState(key).result();
    }

    /** The state behind {@link #undrained}. */
    public ResultState<V> undrainedState(K key) {
        if (source instanceof AnyAggregator<K, V> aggregator) {
            return Core.of(aggregator).undrained(key);
        }
        Snapshot<K, V> all = asHolder(source::snapshot, LeaseCall.READ_UNDRAINED, Drainer.ALL);
        ResultState<V> state = all.states().get(key);
        return state == null ? new ResultState<>(all.type, all.type.format.newRow()) : state;
    }

    /** About how many keys the next drain would take. */
    public long undrainedKeys() {
        return engines.isEmpty() ? source.snapshot().size() : undrainedKeys(Drainer.ALL);
    }

    /** About how many keys {@link #drainClosed} would take. It refuses a grace or a source as that does. */
    public long closedKeys(Duration grace) {
        return undrainedKeys(millisOf(grace));
    }

    private long undrainedKeys(long grace) {
        long keys = 0;
        for (Engine<?, ?> engine : engines) {
            keys += engine.drainer.undrainedKeys(grace);
        }
        return keys;
    }

    /** The call goes through the source, as a wrapper may change what it drains. The engines know us by our thread. */
    private <R> R asHolder(Supplier<R> call, LeaseCall why, long grace) {
        synchronized (calling) {
            try {
                setHolder(Thread.currentThread(), why, grace);
                return call.get();
            } finally {
                setHolder(null, LeaseCall.CHANGE, Drainer.ALL);
            }
        }
    }

    private void setHolder(@Nullable Thread thread, LeaseCall why, long grace) {
        // By index: an iterator could fail for want of memory, and lose the drain that has just returned.
        for (int i = 0; i < engines.size() && !closed; i++) {
            engines.get(i).drainer.setLeaseHolder(thread, why, grace);
        }
    }

    /** Gives the lease up. Later calls do nothing. */
    @Override
    public void close() {
        synchronized (calling) {
            if (!closed) {
                closed = true;
                engines.forEach(engine -> engine.drainer.setLeased(false));
            }
        }
    }
}
