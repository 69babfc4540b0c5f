package dev.upsum.internal.journal;

import dev.upsum.internal.table.Backoff;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Shard;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Who writes to which stream, and how the streams are ordered. Thread-safe.
 *
 * <p>Offers go to several streams at once, as their order has no bearing on the result. A change whose order has, such as a drain,
 * {@linkplain #stop stops} all writers and goes to the control stream. That ends an <i>era</i>. Every record knows its era, so
 * recovery can put each control record between the same offers again.
 */
final class Pens {
    private static final int GROUPS = 256;

    /** Its holder is whoever has stopped the writers. */
    final Pen control;

    private final Pen[] pens;

    /** Whether each key keeps to one pen, and so to the order of its offers. Otherwise each thread does, until it meets another. */
    private final boolean byKey;

    /** The pen that each group of threads last used. Racy on purpose: any is correct. */
    private final int[] chosen = new int[GROUPS];

    private final Shard stopper = new Shard();
    private volatile boolean stopping;

    /** Changes only with the writers stopped. */
    private long era;

    /** The count is a power of two. */
    Pens(int count, boolean byKey, IntFunction<Pen> penOfStream) {
        this.control = penOfStream.apply(LogStream.CONTROL);
        this.pens = new Pen[count];
        this.byKey = byKey;
        Arrays.setAll(pens, i -> penOfStream.apply(i + 1));
    }

    /** In the order of their numbers. */
    List<LogStream> streams() {
        LogStream[] streams = new LogStream[pens.length + 1];
        Arrays.setAll(streams, i -> i == LogStream.CONTROL ? control.stream : pens[i - 1].stream);
        return List.of(streams);
    }

    /** Whether any one pen will do for changes to many keys. */
    boolean takeAnyKeys() {
        return !byKey || pens.length == 1;
    }

    /** For one who holds a pen, or has stopped the writers. */
    long era() {
        return era;
    }

    /** Commits the control pen's record. */
    void endEra() {
        control.commit();
        era++;
    }

    /** Follow it with {@link Pen#release}. */
    Pen take(long word) {
        long thread = Thread.currentThread().getId();
        int choice = byKey ? (int) ((word * 0x9E3779B97F4A7C15L) >>> 40) : chosen[(int) thread & (GROUPS - 1)];
        Pen pen = pens[choice & (pens.length - 1)];
        return tryTake(pen, thread) ? pen : await(choice, thread);
    }

    /** Sends the caller back to the first pen. Threads that wait for syncs seldom meet there, and so leave fewer pages to write. */
    void regroup() {
        chosen[(int) Thread.currentThread().getId() & (GROUPS - 1)] = 0;
    }

    /** The writer takes and then looks, and a stopper does the reverse, so one of the two sees the other. */
    private boolean tryTake(Pen pen, long thread) {
        if (!pen.tryTake(thread)) {
            return false;
        }
        if (stopping) {
            pen.holder = Pen.FREE;
            return false;
        }
        return true;
    }

    private Pen await(int first, long thread) {
        for (int attempt = 0, choice = first; ; attempt++) {
            Pen pen = pens[choice & (pens.length - 1)];
            if (stopping) {
                stopper.arrive();
                synchronized (stopper) {
                    stopper.enter();
                    if (pen.tryTake(thread)) {
                        return pen;
                    }
                }
            } else if (tryTake(pen, thread)) {
                return pen;
            }
            if (!byKey) {
                choice = (choice + 1) & (pens.length - 1);
                chosen[(int) thread & (GROUPS - 1)] = choice;
            }
            if (byKey || attempt >= pens.length) {
                Backoff.pause(attempt);
            }
        }
    }

    /** Runs a step while no pen is held. The caller holds none. */
    void stop(Runnable step) {
        if (Thread.holdsLock(stopper)) {
            step.run();
            return;
        }
        Headroom.forBatch();
        stopper.letWritersPass();
        synchronized (stopper) {
            try {
                stopping = true;
                for (Pen pen : pens) {
                    for (int attempt = 0; pen.holder != Pen.FREE; attempt++) {
                        Backoff.pause(attempt);
                    }
                }
                step.run();
            } finally {
                stopping = false;
            }
        }
    }

    /** Whether the caller holds a pen, or has stopped the writers. */
    boolean isWriter() {
        long thread = Thread.currentThread().getId();
        return Thread.holdsLock(stopper) || Arrays.stream(pens).anyMatch(pen -> pen.holder == thread);
    }

    /** With the writers stopped. */
    void cut() {
        control.cut();
        Arrays.stream(pens).forEach(Pen::cut);
    }
}
