package dev.upsum.internal.state;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat.Order;
import org.jspecify.annotations.Nullable;

/**
 * Variance in three words, by Welford's update and Chan's merge. The mean is kept as an offset from the first value,
 * so that values which differ only in their last digits keep those digits.
 */
public final class Moments implements Statistic {
    public static final Moments INSTANCE = new Moments();

    public static final int PIVOT = 0;
    public static final int MEAN_OFFSET = 1;
    public static final int SQUARED_DEVIATIONS = 2;

    private Moments() {}

    @Override
    public int words() {
        return SQUARED_DEVIATIONS + 1;
    }

    @Override
    public int eventWords() {
        return Event.VALUE_WORDS;
    }

    @Override
    public Order order() {
        return Order.SPLITTABLE;
    }

    @Override
    public void add(long[] words, @Nullable Object[] refs, int at, long count, long[] event, int from) {
        double value = Event.value(event, from);
        if (count == 0) {
            set(words, at + PIVOT, value);
        }
        double offset = (value - get(words, at + PIVOT)) + Event.residual(event, from);
        double step = offset - get(words, at + MEAN_OFFSET);
        double mean = get(words, at + MEAN_OFFSET) + step / (double) (count + 1);
        store(words, at, mean, get(words, at + SQUARED_DEVIATIONS) + step * (offset - mean));
    }

    @Override
    public void merge(Row into, Row from, int at) {
        long[] words = into.words;
        long[] other = from.words;
        long count = into.count();
        if (count == 0) {
            System.arraycopy(other, at, words, at, words());
            return;
        }
        double mean = get(words, at + MEAN_OFFSET);
        double gap = (get(other, at + PIVOT) - get(words, at + PIVOT)) + (get(other, at + MEAN_OFFSET) - mean);
        double share = (double) from.count() / (double) (count + from.count());
        double within = get(words, at + SQUARED_DEVIATIONS) + get(other, at + SQUARED_DEVIATIONS);
        store(words, at, mean + gap * share, within + gap * (gap * share * (double) count));
    }

    /** Deviations past the range of double stay infinite, and never turn into NaN. */
    private static void store(long[] words, int at, double mean, double squaredDeviations) {
        boolean finite = Double.isFinite(squaredDeviations);
        set(words, at + MEAN_OFFSET, finite ? mean : 0);
        set(words, at + SQUARED_DEVIATIONS, finite ? squaredDeviations : Double.POSITIVE_INFINITY);
    }

    @Override
    public boolean same(Row left, Row right, int at) {
        return left.words[at + SQUARED_DEVIATIONS] == right.words[at + SQUARED_DEVIATIONS];
    }

    @Override
    public void write(Row row, int at, ByteOutput out) {
        for (int word = 0; word < words(); word++) {
            out.writeLong(row.words[at + word]);
        }
    }

    @Override
    public void read(Row row, int at, ByteInput in) {
        set(row.words, at + PIVOT, RowCodec.finite(in, "a variance's pivot"));
        set(row.words, at + MEAN_OFFSET, RowCodec.finite(in, "a variance's mean"));
        double deviations = in.readDouble();
        if (!(deviations >= 0)) {
            throw ByteInput.damaged("a sum of squares cannot be " + deviations);
        }
        set(row.words, at + SQUARED_DEVIATIONS, Values.normalized(deviations));
    }

    private static double get(long[] words, int index) {
        return Double.longBitsToDouble(words[index]);
    }

    private static void set(long[] words, int index, double value) {
        words[index] = Double.doubleToRawLongBits(value);
    }
}
