package dev.upsum.flush;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.Objects.requireNonNull;

import dev.upsum.Drainable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Drains an aggregator into a {@link Sink}, on a timer and on demand, from a daemon thread of its own. Thread-safe.
 *
 * <p>A drained batch is frozen, and retried under the same id until the sink accepts it. Meanwhile draining pauses and
 * offers keep merging in memory. So any sink gets each event at least once, and one that remembers ids exactly once. A
 * crash loses what was neither delivered nor spooled, unless the aggregator has a {@link dev.upsum.Journal}.
 *
 * <p>Until it is closed, the flusher alone may drain its aggregator.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class Flusher<K, V> implements AutoCloseable {
    /*
     * The thread works in rounds: send what is pending, drain, send that. A round that succeeds has delivered every offer
     * that returned before it began, but for open buckets that nobody asked for. So flush() is "ask for all, and wait for a
     * round that has not begun". close() drains and spools without the thread, which may be stuck in the sink, and then
     * waits for one last round to succeed.
     */

    private static final Duration FLUSH_DEADLINE = Duration.ofMinutes(1);
    private static final long PAUSE_WITHOUT_MEMORY_MILLIS = 50;

    private enum Phase {
        RUNNING,
        CLOSING,
        CLOSED
    }

    private final Backlog<K, V> backlog;
    private final Sink<K, V> sink;
    private final Schedule schedule;
    private final long closeNanos;
    private final Sends sends;
    private final Thread thread;
    private final AtomicReference<@Nullable Thread> closer = new AtomicReference<>();
    private final CountDownLatch closed = new CountDownLatch(1);

    // Guards writes to all that follows. Never held across the sink, a drain or the disk.
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private volatile Phase phase = Phase.RUNNING;
    private volatile FlusherHealth health = FlusherHealth.AT_START;
    private long begunRound;
    private long wantedRound;
    private long succeededRound;
    private long failedRound;

    Flusher(Backlog<K, V> backlog, Sink<K, V> sink, Schedule schedule, long closeNanos, ThreadFactory threads) {
        this.sends = new Sends(
                backlog.source, backlog.pending().stream().map(Batch::id).toList());
        this.thread = threads.newThread(this::run);
        this.backlog = backlog;
        this.sink = sink;
        this.schedule = schedule;
        this.closeNanos = closeNanos;
        this.wantedRound = backlog.pending().isEmpty() ? 0 : 1;
    }

    /** The settings of a flusher from {@code source}, which is any aggregator, to {@code sink}. */
    public static <K, V> FlusherBuilder<K, V> builder(Drainable<K, V> source, Sink<K, V> sink) {
        return new FlusherBuilder<>(source, sink);
    }

    Flusher<K, V> start() {
        backlog.pending().forEach(batch -> Log.write(INFO, "Replaying " + batch + " from disk", null));
        thread.setName("upsum-flusher");
        thread.setDaemon(true);
        thread.start();
        return this;
    }

    /** As {@link #flush(Duration)}, waiting for up to a minute. */
    public void flush() {
        flush(FLUSH_DEADLINE);
    }

    /**
     * Returns once every offer that returned before this call is delivered, in open buckets too. Tries at once, even during a backoff.
     *
     * @throws FlushException if that try fails, the deadline passes or this thread is interrupted; nothing is lost, and
     *     the flusher goes on trying, until it has drained the open buckets too
     * @throws IllegalStateException if the flusher is closed, or the caller is its sink
     */
    public void flush(Duration deadline) {
        long nanos = FlusherBuilder.positiveNanos(deadline, "deadline");
        refuseSink("flush");
        lock.lock();
        try {
            if (phase != Phase.RUNNING) {
                throw new IllegalStateException("the flusher is closed; start another to flush again");
            }
            backlog.askForAll();
            long round = askForRound();
            while (succeededRound < round) {
                if (failedRound >= round) {
                    Throwable cause = health.lastFailure().orElse(null);
                    throw new FlushException("the flush failed, and will be retried: " + cause, cause, List.of());
                } else if (phase == Phase.CLOSED) {
                    throw new FlushException("the flusher was closed before the sink answered", null, List.of());
                } else if (nanos <= 0) {
                    throw new FlushException("the flush took over " + deadline + ", and goes on", null, List.of());
                }
                nanos = changed.awaitNanos(nanos);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new FlushException("interrupted while waiting for the flush, which goes on", e, List.of());
        } finally {
            lock.unlock();
        }
    }

    private long askForRound() {
        wantedRound = begunRound + 1;
        changed.signalAll();
        return wantedRound;
    }

    /** As {@link #discard(Predicate, Duration)}, waiting for up to a minute. */
    public void discard(Predicate<? super K> keys) {
        discard(keys, FLUSH_DEADLINE);
    }

    /**
     * Forgets the events of the keys that pass a test: in the aggregator, in the waiting batches, and in the files of the spool or the
     * journal. Once it returns, nothing that was offered for them before it can reach the sink, so they can be deleted there. A batch that
     * is left empty is still sent. The overflow has no keys, and stays.
     *
     * <p>It first waits for a send that is under way. The test runs before anything changes, and may run again later on any thread, so its
     * answers must not change. A {@link #close} waits for it, whatever its deadline.
     *
     * @throws FlushException if that send outlasts the deadline, or this thread is interrupted; nothing has changed
     * @throws IllegalStateException if the flusher is closed, the caller is its sink, or its source is a wrapper that {@linkplain
     *     Drainable#discard cannot discard}
     * @throws java.io.UncheckedIOException if the spool or the journal cannot be written; the keys are partly gone, so call it again
     */
    public void discard(Predicate<? super K> keys, Duration deadline) {
        requireNonNull(keys, "keys");
        refuseSink("discard from");
        backlog.requireOpen();
        sends.pause(deadline, () -> backlog.discard(keys));
    }

    /** The figures to watch. Never waits, and works after closing too. */
    public FlusherHealth health() {
        return health.withPending(backlog.pending());
    }

    /**
     * What the sink may lack of one key, by batch id, oldest first. The last entry is what is not drained yet, under the
     * id that it will have. For an exact live total, call this, then read the key and the stored ids from the sink in one
     * step, and add the entries whose ids are missing there. With {@link FlusherBuilder#onlyClosedBuckets} the last entry may go in a later batch, so
     * use {@link #point}.
     *
     * @throws IllegalStateException if the flusher is closed
     */
    public Map<String, V> undelivered(K key) {
        return backlog.undelivered(requireNonNull(key, "key"));
    }

    /**
     * For authors of stores: this moment, from which a key's total can be followed through every flush.
     *
     * @throws IllegalStateException if the flusher is closed
     */
    public FlushPoint<K, V> point() {
        return backlog.point();
    }

    /**
     * Drains and spools what is left, tries to deliver it until the {@linkplain FlusherBuilder#closeWithin deadline}, and
     * gives up the aggregator and the spool. A sink that is still busy then is interrupted. An interrupt of the caller
     * does not cut the wait short. Offers made after this call begins may stay in the aggregator, and so do the open buckets
     * that it {@linkplain FlusherBuilder#onlyClosedBuckets holds back}, if a journal keeps them. Later calls wait for the first, and do nothing.
     *
     * @throws FlushException with the batches that are neither delivered nor spooled, if there are any
     * @throws IllegalStateException if the caller is the sink
     */
    @Override
    public void close() {
        refuseSink("close");
        List<FlushException> failures = Shutdown.close(List.of(this), closeNanos, FlusherBuilder.LONGEST_NANOS);
        if (!failures.isEmpty()) {
            throw failures.get(0);
        }
    }

    /**
     * As {@link #close()} for each, under one deadline in place of their own. All are drained and spooled before any sink
     * is waited for, and their sinks then work side by side. One that another thread is closing is waited for until the
     * deadline.
     *
     * @throws FlushException once all are closed, with every batch that is neither delivered nor spooled; it suppresses
     *     each flusher's own exception, in the order given
     * @throws IllegalArgumentException unless the deadline is positive
     * @throws IllegalStateException if the caller is one of the sinks
     */
    public static void closeAll(Duration deadline, Flusher<?, ?>... flushers) {
        long nanos = FlusherBuilder.positiveNanos(deadline, "deadline");
        List<Flusher<?, ?>> all = List.of(flushers);
        all.forEach(flusher -> flusher.refuseSink("close"));
        List<FlushException> failures = Shutdown.close(all, nanos, nanos);
        if (!failures.isEmpty()) {
            throw FlushException.of(failures);
        }
    }

    /** Drains and spools, and lets the thread begin its last round. False if a close has begun already. */
    boolean beginClose() {
        if (!closer.compareAndSet(null, Thread.currentThread())) {
            return false;
        }
        try {
            update(() -> {
                phase = Phase.CLOSING;
                askForRound();
            });
            backlog.drain(true);
        } catch (RuntimeException | Error e) {
            failedQuietly("Cannot drain the aggregator", e);
        }
        spool();
        return true;
    }

    void awaitLastRound(long nanos) throws InterruptedException {
        TimeUnit.NANOSECONDS.timedJoin(thread, nanos);
    }

    void awaitOtherCloser(long nanos) throws InterruptedException {
        if (!Thread.currentThread().equals(closer.get())) {
            boolean unused = closed.await(nanos, TimeUnit.NANOSECONDS);
        }
    }

    /** Gives up the aggregator and the spool, and throws {@link FlushException} if events are left unsafe. */
    void finishClose(long allowedNanos) {
        try {
            spool();
            update(() -> phase = Phase.CLOSED);
            sends.abandon();
            List<Batch<K, V>> unsaved = backlog.release();
            thread.interrupt();
            reportLeftovers(unsaved, allowedNanos);
        } finally {
            closed.countDown();
        }
    }

    private void reportLeftovers(List<Batch<K, V>> unsaved, long allowedNanos) {
        Throwable cause = health.lastFailure().orElse(null);
        if (!backlog.madeLastDrain()) {
            throw new FlushException("the last drain failed, so events remain in the aggregator", cause, unsaved);
        } else if (!unsaved.isEmpty()) {
            throw new FlushException(
                    "could not deliver " + unsaved + " within " + Duration.ofNanos(allowedNanos)
                            + "; take them from undelivered(), or use spoolTo to keep them for the next start",
                    cause,
                    unsaved);
        } else if (!backlog.pending().isEmpty()) {
            Log.write(WARNING, "Closed with " + backlog.pending() + " left on disk for the next start", null);
        }
    }

    private void refuseSink(String call) {
        if (Thread.currentThread() == thread) {
            throw new IllegalStateException(
                    "a sink cannot " + call + " its own flusher, which is waiting for it; use another thread");
        }
    }

    /** With a full heap even waiting and reporting throw, so nothing here runs outside the try. */
    private void run() {
        Throwable unreported = null;
        boolean reportFailed = false;
        while (true) {
            try {
                if (reportFailed) {
                    Thread.sleep(PAUSE_WITHOUT_MEMORY_MILLIS);
                }
                if (unreported != null) {
                    endFailedRound(unreported);
                }
                unreported = null;
                reportFailed = false;
                if (!awaitRound() || runRound()) {
                    return;
                }
            } catch (Throwable e) {
                // Errors too: the batch is intact, and the next try may find the memory or the class.
                reportFailed = unreported != null;
                unreported = unreported == null ? e : unreported;
            }
        }
    }

    private boolean awaitRound() {
        lock.lock();
        try {
            while (phase != Phase.CLOSED) {
                long nanos = wantedRound > begunRound
                        ? 0
                        : schedule.nanosToWait(phase == Phase.CLOSING, this::undrainedKeys);
                if (nanos <= 0) {
                    begunRound++;
                    return true;
                }
                try {
                    changed.awaitNanos(nanos);
                } catch (InterruptedException ignored) {
                    // Only close() ends this thread: a stray interrupt must not strand the events.
                }
            }
            return false;
        } finally {
            lock.unlock();
        }
    }

    /** A source that cannot say is flushed at once, so that its failure is reported and backed off like any other. */
    private long undrainedKeys() {
        try {
            return backlog.undrainedKeys();
        } catch (RuntimeException | Error e) {
            return Long.MAX_VALUE;
        }
    }

    /** Returns whether it was the last. */
    private boolean runRound() throws Exception {
        boolean last = phase != Phase.RUNNING;
        long startedAt = System.nanoTime();
        sendPending();
        backlog.drain(last);
        sendPending();
        schedule.succeeded(startedAt);
        update(() -> {
            health = health.afterSuccess(0, 0);
            succeededRound = begunRound;
        });
        return last;
    }

    private void endFailedRound(Throwable failure) {
        failed("Cannot flush; will try again", failure);
        schedule.failed();
        update(() -> failedRound = begunRound);
    }

    private void sendPending() throws Exception {
        for (int left = backlog.pending().size(); left > 0; left--) {
            sends.begin();
            try {
                send(backlog.pending().get(0));
            } finally {
                sends.end();
            }
        }
        backlog.settle();
    }

    private void send(Batch<K, V> batch) throws Exception {
        Thread.interrupted(); // a flag that the sink left set would fail the spool, and the sink's next try
        List<Batch<K, V>> givenToSpool = backlog.pending(); // a close may add one that it is about to spool
        spool();
        backlog.syncJournal();
        sends.note(batch);
        if (phase == Phase.CLOSED) {
            throw new IllegalStateException("the flusher was closed with " + batch + " unsent");
        }
        batch.receipts.isLastChance =
                phase == Phase.CLOSING && !backlog.unsaved(givenToSpool).isEmpty();
        try {
            sink.write(batch);
        } finally {
            batch.receipts.isLastChance = false;
        }
        backlog.destinations.delivered(batch);
        long setAside = batch.receipts.rowsSetAside();
        backlog.delivered(batch);
        long failures = health.consecutiveFailures();
        update(() -> health = health.afterSuccess(1, setAside));
        Log.write(failures > 0 ? INFO : DEBUG, "Delivered " + batch + " after " + failures + " failures", null);
    }

    // A full disk must not stop delivery: the sink is then the only safe place left.
    private void spool() {
        try {
            backlog.spool();
        } catch (IOException | RuntimeException | Error e) {
            failedQuietly("Cannot spool a batch; until the sink accepts it, a crash would lose it", e);
        }
    }

    private void failedQuietly(String message, Throwable failure) {
        try {
            failed(message, failure);
        } catch (VirtualMachineError ignored) {
            // With no memory even to count it, the events still come first.
        }
    }

    private void failed(String message, Throwable failure) {
        if (phase == Phase.CLOSED) {
            return;
        }
        update(() -> health = health.afterFailure(failure));
        // The 1st, 2nd, 4th, 8th... in a row, so that a long outage does not flood the log.
        Log.write(Long.bitCount(health.consecutiveFailures()) == 1 ? WARNING : DEBUG, message, failure);
    }

    private void update(Runnable change) {
        lock.lock();
        try {
            change.run();
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }
}
