package dev.upsum.internal.table;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a torrent of offers on a large table into batches, whose cache misses overlap. Events wait in lanes that
 * belong to the buffer and not to threads, so none is stranded when a thread ends. Thread-safe.
 *
 * <p><b>Readers</b> {@link #shut} the buffer, which applies whatever waits in it, and keep it shut until they have read.
 * So they see every offer that has returned, and never a thread's later offer without its earlier ones.
 *
 * <p><b>Writers</b> lock a lane and append, or go to the table themselves if it is shut or busy. They open the buffer
 * only after a stretch of many offers and no reads, so a quiet or much-read aggregator never uses it.
 */
public final class WriteBuffer {
    /** Where events go in the end. */
    public interface Outlet {
        /** As {@link Batches#tryUpdate}. */
        long tryUpdate(long[] words, double[] values, int from, int to);

        void update(long word, double value, long id);
    }

    /** A lane is its control word, its events, and padding. */
    private static final int LANE_WORDS = Batches.SIZE + 16;

    private static final long SHUT = Control.RETIRED;
    private static final int SAMPLE_MASK = 1023;
    private static final long SHORTEST_STRETCH_NANOS = 250_000;
    private static final long LONGEST_STRETCH_NANOS = 1_000_000;

    private final Outlet outlet;
    private final Tuning tuning;
    private final int capacity;
    private final Lanes lanes;
    private final AtomicInteger readers = new AtomicInteger();
    private final ReentrantLock switching = new ReentrantLock();

    /** Guarded by {@link #switching}. */
    private long @Nullable [] slots;

    // In step with the slots, and published with them.
    private double[] values = {};
    private long[] ids = {};

    /** The slots, while writers may use them. */
    private volatile long @Nullable [] open;
    /** True from before any lane opens until after all are shut and empty. */
    private volatile boolean inUse;

    // Racy hints for when to open.
    private boolean readLately;
    private long lastSample;

    public WriteBuffer(Outlet outlet, Tuning tuning) {
        this.outlet = outlet;
        this.tuning = tuning;
        this.capacity = tuning.eager() ? 2 : Batches.SIZE;
        this.lanes = new Lanes(tuning.lanes());
    }

    /** Takes a finite value that needs no long beside it to be exact, or returns false. */
    public boolean tryAdd(long word, double value, long id) {
        long[] words = open;
        if (words == null) {
            if (tuning.eager() || ((ThreadLocalRandom.current().nextInt() & SAMPLE_MASK) == 0 && isBusyAndUnread())) {
                open();
            }
            return false;
        }
        int at = controlAt(lanes.current());
        long control = Control.read(words, at) & ~Control.FLAGS;
        if (!Control.tryLock(words, at, control)) {
            lanes.change();
            return false;
        }
        int waiting = (int) Control.count(control);
        if (waiting == capacity) {
            empty(words, at, Control.LOCKED);
            waiting = 0;
        }
        words[at + 1 + waiting] = word;
        values[at + 1 + waiting] = value;
        ids[at + 1 + waiting] = id;
        Control.publish(words, at, Control.plusEvents(0, waiting + 1));
        return true;
    }

    /** Puts every event whose offer has returned in the table. Call {@link #release} afterwards, even if this throws. */
    public void shut() {
        readers.incrementAndGet();
        if (!readLately) {
            readLately = true;
        }
        if (!inUse) {
            return;
        }
        switching.lock();
        try {
            open = null;
            for (int lane = 0; inUse && slots != null && lane < tuning.lanes(); lane++) {
                if (lock(slots, controlAt(lane))) {
                    empty(slots, controlAt(lane), SHUT);
                }
            }
            inUse = false;
        } finally {
            switching.unlock();
        }
    }

    public void release() {
        readers.decrementAndGet();
    }

    private boolean isBusyAndUnread() {
        long now = System.nanoTime();
        long stretch = now - lastSample;
        if (stretch < SHORTEST_STRETCH_NANOS && lastSample != 0) {
            return false;
        }
        boolean unread = !readLately;
        lastSample = now;
        readLately = false;
        return unread && stretch < LONGEST_STRETCH_NANOS;
    }

    private void open() {
        if (!switching.tryLock()) {
            return;
        }
        try {
            if (inUse) {
                return;
            }
            if (slots == null) {
                values = new double[controlAt(tuning.lanes())];
                ids = new long[values.length];
                slots = new long[values.length];
            }
            long[] words = slots;
            // Each side writes its own flag and then reads the other's, so a reader and an opener cannot both miss.
            inUse = true;
            if (readers.get() > 0) {
                inUse = false;
                return;
            }
            for (int lane = 0; lane < tuning.lanes(); lane++) {
                Control.publish(words, controlAt(lane), 0);
            }
            open = words;
        } finally {
            switching.unlock();
        }
    }

    /** False if the lane is shut. */
    private static boolean lock(long[] words, int at) {
        for (int attempt = 0; ; attempt++) {
            long control = Control.read(words, at);
            if (control == SHUT) {
                return false;
            }
            if (Control.tryLock(words, at, control & ~Control.FLAGS)) {
                return true;
            }
            Backoff.pause(attempt);
        }
    }

    /** Applies a locked lane's events. If memory runs out, the rest stay in the lane, and it is unlocked. */
    private void empty(long[] words, int at, long controlWhenEmpty) {
        int waiting = (int) Control.count(words[at]);
        try {
            long declined = waiting == 0 ? 0 : outlet.tryUpdate(words, values, at + 1, at + 1 + waiting);
            for (waiting = 0; declined != 0; declined &= declined - 1) {
                int from = at + 1 + Long.numberOfTrailingZeros(declined);
                waiting++;
                words[at + waiting] = words[from];
                values[at + waiting] = values[from];
                ids[at + waiting] = ids[from];
            }
            for (; waiting > 0; waiting--) {
                outlet.update(words[at + waiting], values[at + waiting], ids[at + waiting]);
            }
        } finally {
            Control.publish(words, at, waiting == 0 ? controlWhenEmpty : Control.plusEvents(0, waiting));
        }
    }

    private static int controlAt(int lane) {
        return lane * LANE_WORDS + 16;
    }
}
