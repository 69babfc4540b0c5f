package dev.upsum.flush;

import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.DrainLease;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.Totals;
import dev.upsum.internal.journal.JournaledBatches;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the sink has yet to accept: the aggregator's undrained events, and the pending batches with their
 * files. Thread-safe. No lock here is held while the sink runs, so a hung sink cannot keep {@code close} from spooling.
 */
final class Backlog<K, V> {
    private final DrainLease<K, V> lease;
    private final UUID writer = UUID.randomUUID();
    private final List<Batch<K, V>> pending = new CopyOnWriteArrayList<>();

    // Makes the move of events from the aggregator into a numbered batch one step, for undelivered().
    private final ReentrantLock draining = new ReentrantLock();
    private long nextNumber = 1;
    private volatile boolean madeLastDrain;
    private volatile boolean released;

    /** Holds a drain until it is a pending batch, as making one can fail for want of memory. */
    private @Nullable Snapshot<K, V> drained;

    private final ReentrantLock spooling = new ReentrantLock();
    private @Nullable Spool<K, V> spool;

    /** With a journal, a spool only gives up the batches that it has. */
    private final @Nullable JournaledBatches journal;

    /** Null unless open buckets are held back. */
    private final @Nullable Duration grace;

    /** How many flushes have asked for the open buckets too, and how many of those a drain has followed. */
    private final AtomicLong askedForAll = new AtomicLong();

    private long gotAll;

    private final List<KeyWatch<K>> watches = new CopyOnWriteArrayList<>();

    Backlog(
            DrainLease<K, V> lease,
            @Nullable Spool<K, V> spool,
            @Nullable JournaledBatches journal,
            @Nullable Duration grace) {
        this.grace = grace;
        this.lease = lease;
        this.spool = spool;
        this.journal = journal;
        if (spool != null) {
            pending.addAll(spool.takeRecovered());
        }
    }

    List<Batch<K, V>> pending() {
        return List.copyOf(pending);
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
        drained = grace == null || withOpenBuckets ? lease.drain() : lease.drainClosed(grace);
        boolean gaveOne = journal != null && journal.drained() != null;
        batchWhatWasDrained();
        return gaveOne;
    }

    private void batchWhatWasDrained() {
        if (drained == null) {
            return;
        }
        String nextId = Batch.id(writer, nextNumber);
        JournaledBatches.Name name = journal == null ? null : journal.drained();
        String id = name == null ? nextId : name.id();
        if (drained.size() > 0 || drained.hasOverflow()) {
            for (KeyWatch<K> watch : id.equals(nextId) ? watches : List.<KeyWatch<K>>of()) {
                watch.note(drained);
            }
            pending.add(new Batch<>(id, drained, name == null ? null : name.replayOf()));
            nextNumber += id.equals(nextId) ? 1 : 0;
        } else if (journal != null && name != null) {
            // A wrapper has left nothing of it.
            journal.delivered(id);
        }
        drained = null;
        if (journal != null) {
            journal.confirm();
        }
    }

    /** Lets delivered data expire, unless a batch is still pending. */
    void settle() {
        draining.lock();
        try {
            if (pending.isEmpty() && drained == null) {
                lease.delivered();
            }
        } finally {
            draining.unlock();
        }
    }

    boolean madeLastDrain() {
        return madeLastDrain;
    }

    /** Which batch takes an open bucket cannot be known beforehand. So it guesses, "the next" or "none yet", and checks afterwards. */
    <R> R withUndelivered(K key, Function<? super Map<String, V>, ? extends R> read) {
        if (grace == null) {
            return read.apply(undelivered(key));
        }
        for (boolean goesNext = true; ; ) {
            KeyWatch<K> watch = new KeyWatch<>(key);
            try {
                Map<String, V> parts = undelivered(key, goesNext, watch);
                R result = read.apply(parts);
                if (endsEmpty(parts) || (goesNext ? !watch.wasPassedOver() : !watch.wasTaken())) {
                    return result;
                }
                goesNext = watch.wasTaken();
            } finally {
                watches.remove(watch);
            }
        }
    }

    /** Then the id of the last entry does not matter. Only these two kinds of result say how many events they have. */
    private static boolean endsEmpty(Map<String, ?> parts) {
        Object last = List.copyOf(parts.values()).get(parts.size() - 1);
        return (last instanceof Summary summary && summary.count() == 0)
                || (last instanceof Totals totals && totals.count() == 0);
    }

    Map<String, V> undelivered(K key) {
        return undelivered(key, true, null);
    }

    private Map<String, V> undelivered(K key, boolean goesNext, @Nullable KeyWatch<K> watch) {
        draining.lock();
        try {
            if (released) {
                throw new IllegalStateException("the flusher is closed; read the sink alone");
            }
            batchWhatWasDrained();
            Map<String, V> parts = new LinkedHashMap<>();
            for (Batch<K, V> batch : pending) {
                V value = batch.snapshot().asMap().get(key);
                if (value != null) {
                    parts.put(batch.id(), value);
                }
            }
            parts.put(goesNext ? Batch.id(writer, nextNumber) : Batch.id(UUID.randomUUID(), 1), lease.undrained(key));
            if (watch != null) {
                watches.add(watch);
            }
            return Collections.unmodifiableMap(parts);
        } finally {
            draining.unlock();
        }
    }

    /** Saves the pending batches that are not in the spool yet. */
    void spool() throws IOException {
        spooling.lock();
        try {
            if (spool != null && journal == null) {
                for (Batch<K, V> batch : pending) {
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
            Spool<K, V> files = spool;
            if (files == null) {
                return pending();
            }
            // From here on the files are the next flusher's, even if our sink returns after all.
            spool = null;
            try {
                files.close();
            } catch (IOException e) {
                Log.write(WARNING, "Cannot unlock the spool", e);
            }
            return pending.stream()
                    .filter(batch -> journal == null && !files.holds(batch))
                    .toList();
        } finally {
            spooling.unlock();
        }
    }
}
