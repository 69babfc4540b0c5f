package dev.upsum.internal.state;

/**
 * The last value in four words. Events are ordered by their time, then by a stamp taken at the call, so the later of two
 * calls wins a tie even when they went to different stripes, drains or aggregators.
 */
public final class Latest {
    public static final int VALUE = 0;
    public static final int MILLIS = 1;
    public static final int NANOS_OF_MILLI = 2;
    public static final int STAMP = 3;
    static final int WORDS = 4;

    /** Makes stamps roughly nanoseconds since the epoch, so that those of different processes compare sensibly. */
    private static final long STAMP_ORIGIN = System.currentTimeMillis() * 1_000_000 - System.nanoTime();

    private Latest() {}

    static long stampNow() {
        return STAMP_ORIGIN + System.nanoTime();
    }

    /** Keeps the new value, unless the one held is later. */
    static void offer(long[] words, int at, boolean winsAnyway, long valueBits, long millis, long nanos, long stamp) {
        int order = Long.compare(millis, words[at + MILLIS]);
        if (order == 0) {
            order = Long.compare(nanos, words[at + NANOS_OF_MILLI]);
        }
        if (winsAnyway || order > 0 || (order == 0 && stamp >= words[at + STAMP])) {
            words[at + VALUE] = valueBits;
            words[at + MILLIS] = millis;
            words[at + NANOS_OF_MILLI] = nanos;
            words[at + STAMP] = stamp;
        }
    }

    static void merge(long[] words, int at, boolean winsAnyway, long[] from, int fromAt) {
        offer(
                words,
                at,
                winsAnyway,
                from[fromAt + VALUE],
                from[fromAt + MILLIS],
                from[fromAt + NANOS_OF_MILLI],
                from[fromAt + STAMP]);
    }
}
