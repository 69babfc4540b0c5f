package dev.upsum.internal.table;

/** Tells when a shard is written so often, and so seldom read by its writers, that they would gain from lanes. */
public final class ContentionSampler {
    private static final long WINDOW_NANOS = 200_000_000;
    private static final int WRITES_PER_READ = 64;
    private static final int WRITER_SAMPLE_MASK = 63;

    /*
     * A lane takes tens of kilobytes, which thousands of aggregators that each see bursts must not all keep. So writers earn one
     * at once only if they interleave and meet at the lock, as a pool's threads that take turns do not.
     * Otherwise it takes many busy windows, all within the time of one.
     */
    private static final int INTERLEAVED_CHANGES = 3;
    private static final int WINDOWS_OF_A_RUN = 32;

    private final int windowWrites;
    private final boolean needsTwoWriters;

    // Of all shards, and so racy: a lost update only moves the moment at which lanes open.
    private long runStart = System.nanoTime();
    private int windowsOfRun;

    public ContentionSampler(int windowWrites, boolean needsTwoWriters) {
        this.windowWrites = windowWrites;
        this.needsTwoWriters = needsTwoWriters;
    }

    /** The caller holds the shard. A thread that only reads must not keep the writers contending. */
    public static void noteRead(Shard shard) {
        if ((int) Thread.currentThread().getId() == shard.lastWriter) {
            shard.reads = Math.min(shard.reads + 1, Short.MAX_VALUE);
        }
    }

    /** The caller holds the shard. True at the end of a busy window, once lanes are worth their memory. */
    public boolean noteWrite(Shard shard) {
        return (shard.writes++ & WRITER_SAMPLE_MASK) == 0 && sample(shard);
    }

    private boolean sample(Shard shard) {
        int writer = (int) Thread.currentThread().getId();
        boolean starts = shard.writes == 1;
        shard.writerChanges = starts ? 0 : shard.writerChanges + (writer != shard.lastWriter ? 1 : 0);
        shard.lastWriter = writer;
        if (starts) {
            shard.windowStart = System.nanoTime();
            shard.reads = 0;
            shard.wasContended = false;
        }
        if (shard.writes <= windowWrites) {
            return false;
        }
        shard.writes = 0;
        long now = System.nanoTime();
        if (shard.reads * WRITES_PER_READ > windowWrites || now - shard.windowStart >= WINDOW_NANOS) {
            return false;
        }
        if (now - runStart >= WINDOW_NANOS) {
            runStart = now;
            windowsOfRun = 0;
        }
        boolean isLongRun = ++windowsOfRun >= WINDOWS_OF_A_RUN;
        return (shard.wasContended && shard.writerChanges >= INTERLEAVED_CHANGES)
                || (isLongRun && (shard.writerChanges > 0 || !needsTwoWriters));
    }
}
