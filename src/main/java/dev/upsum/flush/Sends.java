package dev.upsum.flush;

import dev.upsum.Drainable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Keeps a flusher's sends and its discards apart. Thread-safe. */
final class Sends {
    /** Those that were still under way as their flushers closed. A later flusher may have the same batch. */
    private static final Set<Sends> ABANDONED = ConcurrentHashMap.newKeySet();

    private final List<?> aggregators;
    private final List<String> replays;

    /** Fair, so that endless retries let a discard in. */
    private final ReentrantLock lock = new ReentrantLock(true);

    private volatile @Nullable String underWay;

    Sends(Drainable<?, ?> source, List<String> replays) {
        this.aggregators = source.leaseTargets().isEmpty() ? List.of(source) : source.leaseTargets();
        this.replays = replays;
    }

    /** Comes before a batch is taken from the backlog. Follow it with {@link #end}. */
    void begin() {
        lock.lock();
    }

    /** Comes before the flusher's last look at whether it is closed. */
    void note(Batch<?, ?> batch) {
        underWay = batch.id();
    }

    void end() {
        underWay = null;
        lock.unlock();
        ABANDONED.remove(this);
    }

    /** The flusher has closed, and begins no other send. */
    void abandon() {
        if (underWay != null) {
            ABANDONED.add(this);
        }
        if (underWay == null) {
            ABANDONED.remove(this);
        }
    }

    /** Runs a step once no send from these aggregators, or of a batch that this flusher replays, is under way. It begins none meanwhile. */
    void pause(Duration deadline, Runnable step) {
        long endsAt = System.nanoTime() + FlusherBuilder.positiveNanos(deadline, "deadline");
        for (Sends other : ABANDONED) {
            String id = other.underWay;
            if (id != null && (!Collections.disjoint(other.aggregators, aggregators) || replays.contains(id))) {
                other.runBetweenSends(endsAt, deadline, () -> {});
            }
        }
        runBetweenSends(endsAt, deadline, step);
    }

    private void runBetweenSends(long endsAt, Duration deadline, Runnable step) {
        try {
            if (!lock.tryLock(endsAt - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                throw new FlushException(
                        "the sink has been busy with a batch for over " + deadline
                                + ", so nothing was discarded; try again once it has answered",
                        null,
                        List.of());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new FlushException("interrupted while waiting for the sink; nothing was discarded", e, List.of());
        }
        try {
            step.run();
        } finally {
            lock.unlock();
        }
    }
}
