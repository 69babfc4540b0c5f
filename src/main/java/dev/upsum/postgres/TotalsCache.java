package dev.upsum.postgres;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.Objects.requireNonNull;

import dev.upsum.ResultState;
import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Totals for quotas, with no database call in the request: what a table had for a key at the last refresh, plus each event of this
 * process that was not in that, exactly once. A daemon thread of its own loads and refreshes the keys that are asked for. In an outage
 * it goes on answering, and other instances' events are missing for as long as {@link #age()} says. Thread-safe.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public final class TotalsCache<K, V> implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(TotalsCache.class.getName());
    private static final int KEYS_AT_ONCE = 1_000;

    /** A total keeps the batches that it has yet to take in, so none waits longer. */
    private static final long LONGEST_REST_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** So that a stream of unknown keys is loaded many at a time. */
    private static final long PAUSE_AFTER_LOAD_MILLIS = 20;

    private static final long PAUSE_AFTER_FAILURE_MILLIS = 500;

    private final LiveTotals<K, V> totals;
    private final CachedKeys<K, V> keys;
    private final long periodNanos;
    private final Thread thread = new Thread(this::run, "upsum-totals-cache");

    private volatile boolean closed;
    private volatile long refreshedAt = System.nanoTime();
    private volatile @Nullable Throwable failure;

    TotalsCache(LiveTotals<K, V> totals, int maxKeys, Duration period) {
        this.totals = totals;
        this.keys = new CachedKeys<>(maxKeys);
        this.periodNanos = period.toNanos();
    }

    /** The settings of a cache of a table, and of the flusher that writes to it, by itself or through a sink that keeps keys and ids. */
    public static <K, V> TotalsCacheBuilder<K, V> builder(PostgresTable<K, V> table, Flusher<K, V> flusher) {
        return new TotalsCacheBuilder<>(
                new LiveTotals<>(requireNonNull(table, "table"), requireNonNull(flusher, "flusher")));
    }

    /** As the other, for a store of summaries. */
    public static <K> TotalsCacheBuilder<K, Summary> builder(PostgresStore<K> store, Flusher<K, Summary> flusher) {
        return builder(store.table, flusher);
    }

    TotalsCache<K, V> start() {
        thread.setDaemon(true);
        thread.start();
        return this;
    }

    /**
     * The key's total, with each offer of this process that returned before the call. It waits only while the flusher makes a drain.
     *
     * <p>It is empty if the key is not loaded, and then has it loaded in the background. It is also empty once the flusher is closed. A
     * key that the table lacks has, once loaded, only this process's events.
     *
     * @throws IllegalStateException if the cache is closed
     */
    public Optional<V> get(K key) {
        Optional<ResultState<V>> state = keys.get(requireNonNull(key, "key"));
        if (state.isPresent()) {
            return Optional.ofNullable(state.get().result());
        }
        requireOpen();
        // A key that no row could have would fail the load of all others.
        totals.requireKey(key);
        if (keys.want(key)) {
            LockSupport.unpark(thread);
        }
        return Optional.empty();
    }

    /**
     * Loads keys now, on this thread, so that {@link #get} knows them from its first call.
     *
     * @throws StoreException if the database fails
     * @throws IllegalArgumentException if they are more than {@link TotalsCacheBuilder#maxKeys}
     * @throws IllegalStateException if the cache is closed, or as {@link PostgresTable#storedPlusLocal} does
     */
    public void load(Collection<? extends K> wanted) {
        requireOpen();
        List<K> all = List.copyOf(wanted);
        keys.requireRoomFor(all);
        inChunks(all, some -> keys.put(totals.load(some), true));
    }

    /**
     * How long ago the last whole refresh began; before the first, how long ago the cache started. No answer lacks what other instances
     * stored before then.
     */
    public Duration age() {
        return Duration.ofNanos(System.nanoTime() - refreshedAt);
    }

    /** Why keys cannot be loaded or refreshed; empty once that works again. */
    public Optional<Throwable> lastFailure() {
        return Optional.ofNullable(failure);
    }

    /** How many keys are loaded. */
    public int size() {
        return keys.size();
    }

    /** Forgets all keys, and ends the thread once its query is answered. Later calls do nothing. */
    @Override
    public void close() {
        closed = true;
        keys.close();
        thread.interrupt();
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the cache is closed; start another");
        }
    }

    private void inChunks(List<K> all, Consumer<List<K>> load) {
        for (int from = 0; from < all.size() && !closed; from += KEYS_AT_ONCE) {
            load.accept(all.subList(from, Math.min(all.size(), from + KEYS_AT_ONCE)));
        }
    }

    /** A row that cannot be read makes its own key unknown, and holds up no other. */
    private void loadAround(List<K> some, boolean adds, List<RuntimeException> unreadable) {
        try {
            keys.put(totals.load(some), adds);
        } catch (TotalsTable.UnreadableRow e) {
            if (some.size() == 1) {
                keys.remove(some.get(0));
                unreadable.add(e);
            } else {
                loadAround(some.subList(0, some.size() / 2), adds, unreadable);
                loadAround(some.subList(some.size() / 2, some.size()), adds, unreadable);
            }
        }
    }

    /** With a full heap even reporting throws, so nothing here runs outside the try. */
    private void run() {
        Throwable unreported = null;
        while (!closed) {
            try {
                Throwable last = unreported;
                unreported = null;
                if (last != null) {
                    report(last);
                }
                work();
            } catch (Throwable e) {
                unreported = e;
            }
        }
    }

    private void report(Throwable cause) throws InterruptedException {
        boolean isFirst = failure == null;
        failure = cause;
        LOG.log(
                isFirst ? WARNING : DEBUG,
                "Cannot refresh the totals of " + totals.store() + "; will try again",
                cause);
        Thread.sleep(PAUSE_AFTER_FAILURE_MILLIS);
    }

    private void work() throws InterruptedException {
        keys.catchUp();
        long began = System.nanoTime();
        List<K> wanted = keys.wanted();
        List<RuntimeException> unreadable = new ArrayList<>();
        inChunks(wanted, some -> loadAround(some, true, unreadable));
        keys.forgetWanted(wanted);
        if (began - refreshedAt >= periodNanos) {
            inChunks(keys.loaded(), some -> loadAround(some, false, unreadable));
            refreshedAt = began;
        }
        if (!unreadable.isEmpty()) {
            throw unreadable.get(0);
        }
        failure = null;
        Thread.sleep(wanted.isEmpty() ? 0 : PAUSE_AFTER_LOAD_MILLIS);
        // A wait for a connection may have used up the wake-up of a key that came meanwhile.
        if (keys.wanted().isEmpty()) {
            LockSupport.parkNanos(Math.min(LONGEST_REST_NANOS, refreshedAt + periodNanos - System.nanoTime()));
        }
    }
}
