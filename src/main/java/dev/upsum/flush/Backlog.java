package dev.upsum.flush;

import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.DrainLease;
import dev.upsum.Drainable;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.internal.journal.JournaledBatches;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the sink has yet to accept: the aggregator's undrained events, and the pending batches with their
 * files. Thread-safe. No lock here is held while the sink runs, so a hung sink cannot keep {@code close} from spooling.
 */
final class Backlog<K, V> {
    final Drainable<K, V> source;
    final Destinations destinations;
    private final DrainLease<K, V> lease;
    final UUID writer = UUID.randomUUID();
    private final PendingBatches<K, V> pending;

    // Makes the move of events from the aggregator into a numbered batch one step, for undelivered().
    private final ReentrantLock draining = new ReentrantLock();
    private long nextNumber = 1;
    private volatile boolean madeLastDrain;
    private volatile boolean released;

    /** Holds a drain until it is a pending batch, as making one can fail for want of memory. */
    private @Nullable Snapshot<K, V> drained;

    /** Whether some events may be in neither the aggregator nor a pending batch. */
    private volatile boolean moving;

    private final ReentrantLock spooling = new ReentrantLock();
    private @Nullable Spool<K, V> spool;

    /** With a journal, a spool only gives up the batches that it has. */
    private final @Nullable JournaledBatches journal;

    /** Null unless open buckets are held back. */
    private final @Nullable Duration grace;

    /** How many flushes have asked for the open buckets too, and how many of those a drain has followed. */
    private final AtomicLong askedForAll = new AtomicLong();

    private long gotAll;

    Backlog(
            Drainable<K, V> source,
            Destinations destinations,
            DrainLease<K, V> lease,
            @Nullable Spool<K, V> spool,
            @Nullable JournaledBatches journal,
            @Nullable Duration grace) {
        this.source = source;
        this.destinations = destinations;
        this.grace = grace;
        this.lease = lease;
        this.spool = spool;
        this.journal = journal;
        this.pending = new PendingBatches<>(this, spool == null ? List.of() : spool.takeRecovered());
    }

    List<Batch<K, V>> pending() {
        return pending.list();
    }

    long undrainedKeys() {
        return grace == null ? lease.undrainedKeys() : lease.closedKeys(grace);
    }

    /** The next drain takes the open buckets too. */
    void askForAll() {
        askedForAll.incrementAndGet();
    }

    /** Turns what is undrained, if anything, into the next pending batch. After the last drain it does nothing. */
    void drain(boolean last) {
        draining.lock();
        try {
            if (madeLastDrain || released) {
                return;
            }
            batchWhatWasDrained();
            // A journal that was closed first has the rest for the next run.
            if (!last || journal == null || !journal.isClosed()) {
                takeWaiting();
                long asked = askedForAll.get();
                boolean unused = drainOnce(asked > gotAll || (last && journal == null));
                gotAll = asked;
            } else if (lease.undrainedKeys() > 0) {
                Log.write(
                        WARNING,
                        "The journal was closed first, so its events wait there for the next start; close the flusher before the journal",
                        null);
            }
            madeLastDrain = last;
        } finally {
            draining.unlock();
        }
    }

    /** Makes pending batches of those that wait in the journal. The caller is the only thread so far, or is draining. */
    void takeWaiting() {
        boolean gaveOne = true;
        while (gaveOne && journal != null && journal.hasWaiting()) {
            gaveOne = drainOnce(false);
        }
    }

    /** Returns whether a journal gave a batch. */
    private boolean drainOnce(boolean withOpenBuckets) {
        if (journal != null) {
            journal.expect(Batch.id(writer, nextNumber));
        }
        moving = true;
        drained = grace == null || withOpenBuckets ? lease.drain() : lease.drainClosed(grace);
        boolean gaveOne = journal != null && journal.drained() != null;
        batchWhatWasDrained();
        return gaveOne;
    }

    private void batchWhatWasDrained() {
        if (drained == null) {
            moving = false;
            return;
        }
        String nextId = Batch.id(writer, nextNumber);
        JournaledBatches.Name name = journal == null ? null : journal.drained();
        String id = name == null ? nextId : name.id();
        // A replay that a discard has emptied must still fill its number.
        if (drained.size() > 0 || drained.hasOverflow() || (name != null && name.replayOf() != null)) {
            pending.add(new Batch<>(id, drained, name == null ? null : name.replayOf()));
            nextNumber += id.equals(nextId) ? 1 : 0;
        } else if (journal != null && name != null) {
            // A wrapper has left nothing of it.
            journal.delivered(id);
        }
        drained = null;
        moving = false;
        if (journal != null) {
            journal.confirm();
        }
    }

    /** Lets delivered data expire, unless a batch is still pending. */
    void settle() {
        draining.lock();
        try {
            if (pending().isEmpty() && drained == null) {
                lease.delivered();
            }
        } finally {
            draining.unlock();
        }
    }

    boolean madeLastDrain() {
        return madeLastDrain;
    }

    boolean isReleased() {
        return released;
    }

    FlushPoint<K, V> point() {
        requireOpen();
        return pending.latest();
    }

    void requireOpen() {
        if (released) {
            throw new IllegalStateException("the flusher is closed; use the sink and the aggregator without it");
        }
    }

    /** What the aggregator holds of a key, or null unless that is still as of this point. It takes no lock unless a drain is under way. */
    @Nullable
    ResultState<V> undrainedAt(FlushPoint<K, V> point, K key) {
        ResultState<V> undrained = lease.undrainedState(key);
        VarHandle.acquireFence();
        // In this order: a drain that could have come before the read is still moving, or has added its point.
        if (!moving && point.next == null && !released) {
            return undrained;
        } else if (moving) {
            draining.lock();
            try {
                batchWhatWasDrained();
            } finally {
                draining.unlock();
            }
        }
        return null;
    }

    Map<String, V> undelivered(K key) {
        draining.lock();
        try {
            requireOpen();
            batchWhatWasDrained();
            Map<String, V> parts = new LinkedHashMap<>();
            for (Batch<K, V> batch : pending()) {
                V value = batch.snapshot().asMap().get(key);
                if (value != null) {
                    parts.put(batch.id(), value);
                }
            }
            parts.put(Batch.id(writer, nextNumber), lease.undrained(key));
            return Collections.unmodifiableMap(parts);
        } finally {
            draining.unlock();
        }
    }

    /** The caller keeps the sink from being called. */
    void discard(Predicate<? super K> test) {
        draining.lock();
        spooling.lock();
        try {
            requireOpen();
            batchWhatWasDrained();
            List<Batch<K, V>> before = pending();
            List<Batch<K, V>> after =
                    before.stream().map(batch -> batch.without(test)).toList();
            AtomicBoolean isTesting = new AtomicBoolean();
            try {
                lease.discard(key -> {
                    isTesting.set(true);
                    boolean passes = test.test(key);
                    isTesting.set(false);
                    return passes;
                });
            } catch (UncheckedIOException e) {
                if (!isTesting.get()) {
                    // It is the journal's, whose own copies of the batches may lack the keys by now.
                    replace(before, after, test);
                }
                throw e;
            }
            replace(before, after, test);
            if (spool != null) {
                spool.purge(after);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "the keys are discarded, but the spool still has some: " + e + "; discard them again", e);
        } finally {
            spooling.unlock();
            draining.unlock();
        }
    }

    private void replace(List<Batch<K, V>> before, List<Batch<K, V>> after, Predicate<? super K> test) {
        for (Batch<K, V> batch : after) {
            if (spool != null && !before.contains(batch)) {
                spool.noteChanged(batch);
            }
        }
        pending.replace(after, test);
    }

    /** Saves the pending batches that are not in the spool yet. */
    void spool() throws IOException {
        spooling.lock();
        try {
            if (spool != null && journal == null) {
                for (Batch<K, V> batch : pending()) {
                    spool.save(batch);
                }
            }
        } finally {
            spooling.unlock();
        }
    }

    /** Unlike a spool, a journal must have a batch before the sink does: it would give the same events again, under another id. */
    void syncJournal() {
        if (journal != null) {
            journal.sync();
        }
    }

    void delivered(Batch<K, V> batch) {
        spooling.lock();
        try {
            pending.remove(batch);
            if (journal != null && !released) {
                journal.delivered(batch.id());
            }
            if (spool != null) {
                spool.delete(batch);
            }
        } catch (IOException e) {
            Log.write(WARNING, "Cannot delete the spooled " + batch + "; the next start sends it again", e);
        } finally {
            spooling.unlock();
        }
    }

    /** Those of some pending batches that are not on disk. */
    List<Batch<K, V>> unsaved(List<Batch<K, V>> batches) {
        spooling.lock();
        try {
            Spool<K, V> files = spool;
            return files == null
                    ? batches
                    : batches.stream()
                            .filter(batch -> journal == null && !files.holds(batch))
                            .toList();
        } finally {
            spooling.unlock();
        }
    }

    /** Gives up the aggregator and the spool, and returns the batches that exist nowhere else. */
    List<Batch<K, V>> release() {
        draining.lock();
        try {
            released = true;
            lease.close();
            batchWhatWasDrained();
        } finally {
            draining.unlock();
        }
        spooling.lock();
        try {
            List<Batch<K, V>> unsaved = unsaved(pending());
            Spool<K, V> files = spool;
            if (files == null) {
                return unsaved;
            }
            // From here on the files are the next flusher's, even if our sink returns after all.
            spool = null;
            try {
                files.close();
            } catch (IOException e) {
                Log.write(WARNING, "Cannot unlock the spool", e);
            }
            return unsaved;
        } finally {
            spooling.unlock();
        }
    }
}
