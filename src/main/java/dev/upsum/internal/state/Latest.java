package dev.upsum.internal.state;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat.Order;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The last value in four words. Events are ordered by their time, then by a stamp taken at the call, so the later of two
 * calls wins a tie even when they went to different lanes, drains or aggregators.
 */
public final class Latest implements Statistic {
    public static final Latest INSTANCE = new Latest();

    public static final int VALUE = 0;
    public static final int MILLIS = 1;
    public static final int NANOS_OF_MILLI = 2;
    private static final int STAMP = 3;

    /** Makes stamps roughly nanoseconds since the epoch, so that those of different processes compare sensibly. */
    private static final long STAMP_ORIGIN = System.currentTimeMillis() * 1_000_000 - System.nanoTime();

    private Latest() {}

    public static long stampNow() {
        return STAMP_ORIGIN + System.nanoTime();
    }

    @Override
    public int words() {
        return STAMP + 1;
    }

    @Override
    public int eventWords() {
        return Event.STAMP + 1;
    }

    @Override
    public Order order() {
        return Order.SPLITTABLE;
    }

    @Override
    public void add(long[] words, @Nullable Object[] refs, int at, long count, long[] event, int from) {
        long millis = event[from + Event.MILLIS];
        long nanos = Event.nanos(event, from);
        long stamp = event[from + Event.STAMP];
        // By the clock, the later call wins even if the clock has stepped back. A stamp from the future was merged in.
        boolean byCall = Event.has(event, from, Event.UNTIMED) && !Event.has(event, from, Event.STRIPED);
        if (count == 0
                || (byCall
                        ? stamp >= words[at + STAMP] || words[at + STAMP] > stampNow()
                        : isLater(millis, nanos, stamp, words, at))) {
            words[at + VALUE] = Event.valueBits(event, from);
            words[at + MILLIS] = millis;
            words[at + NANOS_OF_MILLI] = nanos;
            words[at + STAMP] = stamp;
        }
    }

    private static boolean isLater(long millis, long nanos, long stamp, long[] words, int at) {
        if (millis != words[at + MILLIS]) {
            return millis > words[at + MILLIS];
        }
        return nanos != words[at + NANOS_OF_MILLI] ? nanos > words[at + NANOS_OF_MILLI] : stamp >= words[at + STAMP];
    }

    @Override
    public void merge(Row into, Row from, int at) {
        long[] other = from.words;
        if (into.count() == 0
                || isLater(other[at + MILLIS], other[at + NANOS_OF_MILLI], other[at + STAMP], into.words, at)) {
            System.arraycopy(other, at, into.words, at, words());
        }
    }

    @Override
    public boolean same(Row left, Row right, int at) {
        return Arrays.equals(left.words, at, at + STAMP, right.words, at, at + STAMP);
    }

    @Override
    public void write(Row row, int at, ByteOutput out) {
        out.writeLong(row.words[at + VALUE]);
        out.writeSigned(row.words[at + MILLIS]);
        out.writeUnsigned(row.words[at + NANOS_OF_MILLI]);
        out.writeSigned(row.words[at + STAMP]);
    }

    @Override
    public void read(Row row, int at, ByteInput in) {
        double value = Values.normalized(RowCodec.finite(in, "a last value"));
        if (value < Readings.min(row) || value > Readings.max(row)) {
            throw ByteInput.damaged("the last value " + value + " is outside the extremes");
        }
        row.words[at + VALUE] = Double.doubleToRawLongBits(value);
        row.words[at + MILLIS] = in.readSigned();
        row.words[at + NANOS_OF_MILLI] = in.readAtMost(999_999, "the nanoseconds of a millisecond");
        row.words[at + STAMP] = in.readSigned();
    }
}
