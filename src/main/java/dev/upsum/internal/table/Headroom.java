package dev.upsum.internal.table;

/**
 * Makes a {@link StackOverflowError} come before a change, if it would otherwise come in the middle of one. A thread that
 * has just been deeper has room for the few calls that finish the change.
 */
public final class Headroom {
    /**
     * Each can be as small as 80 bytes when compiled, while the change may be interpreted. The deepest change, an outlier in a
     * quantile sketch, then needs about three quarters of these.
     */
    private static final int FRAMES_FOR_AN_EVENT = 36;

    private static final int FRAMES_FOR_A_BATCH = 60;

    private Headroom() {}

    public static void forEvent() {
        descend(FRAMES_FOR_AN_EVENT, 1, 2, 3, 4, 5, 6, 7, 8);
    }

    /** Covers callees that would otherwise each ask {@link #forEvent}. */
    public static void forBatch() {
        descend(FRAMES_FOR_A_BATCH, 1, 2, 3, 4, 5, 6, 7, 8);
    }

    /** Every argument is needed after the call, so a compiled frame cannot be smaller than they are. */
    private static long descend(int frames, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (frames == 0) {
            return a;
        }
        long below = descend(frames - 1, b + 1, c + 1, d + 1, e + 1, f + 1, g + 1, h + 1, a + 1);
        return (((below ^ a) + b ^ c) + d ^ e) + f ^ (below + g ^ h) << 1;
    }
}
