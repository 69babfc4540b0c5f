package dev.upsum.internal.table;

import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that threads contend for. Two threads rarely meet on a row's lock, yet they lose as much time to
 * passing its cache line back and forth. So every 64th event of a row leaves a note of its thread, and the row is hot
 * if the note before it was another thread's, a moment ago.
 *
 * <p>Everything here is racy on purpose: a lost note only delays a stripe.
 */
final class Heat {
    private static final int EVENTS_PER_SAMPLE = 64;
    /** About 134 ms, so a row needs some hundreds of events a second. */
    private static final int MOMENT_SHIFT = 27;

    private static final int DOMINANT_STREAK = 4;
    private static final int MOST_NOTES = 32_768;
    private static final int THREAD_MASK = 0xFFF;

    private int @Nullable [] notes;
    private long firstThread;
    private long lastHash;
    private int streak;

    static boolean isSampled(long control) {
        return (Control.count(control) & (EVENTS_PER_SAMPLE - 1)) == 0;
    }

    /** Whether one row has had all of the latest samples. */
    boolean isDominant(long hash) {
        streak = hash == lastHash ? streak + 1 : 0;
        lastHash = hash;
        return streak >= DOMINANT_STREAK;
    }

    boolean isContended(long hash, long rowsInTable) {
        long thread = Thread.currentThread().getId();
        int[] known = notes;
        if (known == null || known.length < Math.min(2 * rowsInTable, MOST_NOTES)) {
            // An aggregator with one writer never pays for the notes.
            if (firstThread == 0) {
                firstThread = thread;
            } else if (firstThread != thread) {
                notes = new int[(int) Math.min(Long.highestOneBit(8 * rowsInTable + 64), MOST_NOTES)];
            }
            return false;
        }
        int index = (int) (hash >>> 16) & (known.length - 1);
        int rowAndMoment = (int) (Segment.hash(hash, System.nanoTime() >> MOMENT_SHIFT) >>> 32) & ~THREAD_MASK;
        int note = rowAndMoment | ((int) thread & THREAD_MASK);
        int previous = known[index];
        known[index] = note;
        return previous != note && (previous & ~THREAD_MASK) == rowAndMoment;
    }
}
