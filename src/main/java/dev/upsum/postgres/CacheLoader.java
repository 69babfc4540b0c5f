package dev.upsum.postgres;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.WARNING;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The two threads of a {@link TotalsCache}. The <i>loader</i> loads and refreshes keys. The <i>keeper</i> never waits for the database: it
 * has the totals let go of their batches, and replaces a loader that hangs. Thread-safe.
 */
final class CacheLoader<K, V> {
    private static final System.Logger LOG = System.getLogger(TotalsCache.class.getName());
    private static final int KEYS_AT_ONCE = 1_000;
    private static final int MOST_HUNG_LOADERS = 4;
    private static final long KEEPER_PERIOD_MILLIS = 500;
    private static final long PAUSE_AFTER_FAILURE_MILLIS = 500;

    /** So that a stream of unknown keys is loaded many at a time. */
    private static final long PAUSE_AFTER_LOAD_MILLIS = 20;

    private final LiveTotals<K, V> totals;
    private final CachedKeys<K, V> keys;
    private final long periodNanos;
    private final Duration patience;
    private final Thread keeper = daemon(this::keep, "upsum-cache-keeper");

    /** The keeper's. */
    private final List<Thread> hung = new ArrayList<>();

    private volatile Thread loader = newLoader();
    private volatile boolean closed;
    private volatile long refreshedAt = System.nanoTime();

    /** When the loader's query began; null between queries. */
    private volatile @Nullable Long askedAt;

    private volatile @Nullable Throwable failure;

    CacheLoader(LiveTotals<K, V> totals, CachedKeys<K, V> keys, Duration period, Duration patience) {
        this.totals = totals;
        this.keys = keys;
        this.periodNanos = period.toNanos();
        this.patience = patience;
    }

    private static Thread daemon(Runnable work, String name) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        return thread;
    }

    private Thread newLoader() {
        return daemon(this::load, "upsum-cache-loader");
    }

    void start() {
        loader.start();
        keeper.start();
    }

    void wake() {
        LockSupport.unpark(loader);
    }

    @Nullable
    Throwable failure() {
        return failure;
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        closed = true;
        keeper.interrupt();
        loader.interrupt();
    }

    /** On the caller's thread. */
    void loadNow(List<K> all) {
        inChunks(all, some -> {
            long began = System.nanoTime();
            keys.put(totals.load(some), began, true);
        });
    }

    private void inChunks(List<K> all, Consumer<List<K>> load) {
        for (int from = 0; from < all.size() && !closed; from += KEYS_AT_ONCE) {
            load.accept(all.subList(from, Math.min(all.size(), from + KEYS_AT_ONCE)));
        }
    }

    private boolean isLoader() {
        return !closed && Thread.currentThread().equals(loader);
    }

    /** With a full heap even reporting throws, so nothing here runs outside the try. */
    private void load() {
        Throwable unreported = null;
        while (isLoader()) {
            try {
                Throwable last = unreported;
                unreported = null;
                if (last != null) {
                    report(last);
                    Thread.sleep(PAUSE_AFTER_FAILURE_MILLIS);
                }
                runRound();
            } catch (Throwable e) {
                unreported = e;
            }
        }
    }

    private void report(Throwable cause) {
        boolean isFirst = failure == null;
        failure = cause;
        LOG.log(
                isFirst ? WARNING : DEBUG,
                "Cannot refresh the totals of " + totals.store() + "; will try again",
                cause);
    }

    private void runRound() throws InterruptedException {
        long began = System.nanoTime();
        List<RuntimeException> unreadable = new ArrayList<>();
        List<K> wanted = keys.wanted();
        inChunks(wanted, some -> loadAround(some, true, unreadable));
        keys.forgetWanted(wanted);
        if (began - refreshedAt >= periodNanos) {
            inChunks(keys.loaded(), some -> loadAround(some, false, unreadable));
            keys.noteRefresh(began);
            refreshedAt = began;
        }
        if (!unreadable.isEmpty()) {
            throw unreadable.get(0);
        }
        failure = null;
        Thread.sleep(wanted.isEmpty() ? 0 : PAUSE_AFTER_LOAD_MILLIS);
        // A wait for a connection may have used up the wake-up of a key that came meanwhile.
        if (keys.wanted().isEmpty()) {
            LockSupport.parkNanos(refreshedAt + periodNanos - System.nanoTime());
        }
    }

    /** A row that cannot be read makes its own key unknown, and holds up no other. */
    private void loadAround(List<K> some, boolean adds, List<RuntimeException> unreadable) {
        try {
            query(some, adds);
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

    private void query(List<K> some, boolean adds) {
        if (!isLoader()) {
            throw new CancellationException();
        }
        long began = System.nanoTime();
        askedAt = began;
        try {
            keys.put(totals.load(some), began, adds);
        } finally {
            if (isLoader()) {
                askedAt = null;
            }
        }
    }

    private void keep() {
        while (!closed) {
            try {
                Thread.sleep(KEEPER_PERIOD_MILLIS);
                keys.catchUp();
                replaceHungLoader();
                if (loader.getState() == Thread.State.NEW) {
                    loader.start();
                }
            } catch (InterruptedException | VirtualMachineError e) {
                // Only close() ends this thread, and the next round may find the memory.
            }
        }
    }

    /** A query has a time limit of its own, but the wait for a connection may have none. */
    private void replaceHungLoader() {
        Long since = askedAt;
        if (since == null || System.nanoTime() - since < patience.toNanos()) {
            return;
        }
        report(new TimeoutException("the database has not answered for " + patience));
        hung.removeIf(thread -> !thread.isAlive());
        if (hung.size() < MOST_HUNG_LOADERS) {
            hung.add(loader);
            loader.interrupt();
            askedAt = null;
            loader = newLoader();
        }
    }
}
