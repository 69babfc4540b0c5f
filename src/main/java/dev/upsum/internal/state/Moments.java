package dev.upsum.internal.state;

/**
 * Variance in three words, by Welford's update and Chan's merge. The mean is kept as an offset from the first value,
 * so that values which differ only in their last digits keep those digits.
 */
public final class Moments {
    public static final int PIVOT = 0;
    public static final int MEAN_OFFSET = 1;
    public static final int SQUARED_DEVIATIONS = 2;
    static final int WORDS = 3;

    private Moments() {}

    static void add(long[] words, int at, long countBefore, double value, int residual) {
        if (countBefore == 0) {
            set(words, at + PIVOT, value);
        }
        double offset = (value - get(words, at + PIVOT)) + residual;
        double step = offset - get(words, at + MEAN_OFFSET);
        double mean = get(words, at + MEAN_OFFSET) + step / (double) (countBefore + 1);
        store(words, at, mean, get(words, at + SQUARED_DEVIATIONS) + step * (offset - mean));
    }

    static void merge(long[] words, int at, long count, long[] from, int fromAt, long fromCount) {
        if (count == 0) {
            System.arraycopy(from, fromAt, words, at, WORDS);
            return;
        }
        double mean = get(words, at + MEAN_OFFSET);
        double gap = (get(from, fromAt + PIVOT) - get(words, at + PIVOT)) + (get(from, fromAt + MEAN_OFFSET) - mean);
        double share = (double) fromCount / (double) (count + fromCount);
        double within = get(words, at + SQUARED_DEVIATIONS) + get(from, fromAt + SQUARED_DEVIATIONS);
        store(words, at, mean + gap * share, within + gap * (gap * share * (double) count));
    }

    /** Deviations past the range of double stay infinite, and never turn into NaN. */
    private static void store(long[] words, int at, double mean, double squaredDeviations) {
        boolean finite = Double.isFinite(squaredDeviations);
        set(words, at + MEAN_OFFSET, finite ? mean : 0);
        set(words, at + SQUARED_DEVIATIONS, finite ? squaredDeviations : Double.POSITIVE_INFINITY);
    }

    private static double get(long[] words, int index) {
        return Double.longBitsToDouble(words[index]);
    }

    private static void set(long[] words, int index, double value) {
        words[index] = Double.doubleToRawLongBits(value);
    }
}
