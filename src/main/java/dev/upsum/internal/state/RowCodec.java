package dev.upsum.internal.state;

import static dev.upsum.internal.io.ByteInput.damaged;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;

/**
 * The stored form of a summary's row, as docs/format.md specifies it. The reader refuses numbers that contradict each
 * other, as they would spread into every total that they were merged with.
 */
public final class RowCodec {
    private static final int FORM_BITS = 0b011;
    private static final int WHOLE_EXTREMES = 0b100;
    private static final int COUNT_SHIFT = 3;
    private static final long LARGEST_WHOLE_EXTREME = 1L << 53;
    /** How far rounding may put a mean outside the extremes, relative to the larger of them. */
    private static final double MEAN_SLACK = 1e-6;

    private RowCodec() {}

    public static void write(Layout layout, Row row, ByteOutput out) {
        if (row.count() == 0) {
            out.writeUnsigned(0);
            return;
        }
        long[] words = row.words;
        int form = Header.form(words[0]);
        double min = longBitsToDouble(words[Layout.MIN]);
        double max = longBitsToDouble(words[Layout.MAX]);
        boolean wholeExtremes = isSmallWhole(min) && isSmallWhole(max);
        out.writeUnsigned((row.count() << COUNT_SHIFT) | (wholeExtremes ? WHOLE_EXTREMES : 0) | form);
        if (wholeExtremes) {
            out.writeSigned((long) min);
            out.writeUnsigned((long) max - (long) min);
        } else {
            out.writeDouble(min);
            out.writeDouble(max);
        }
        writeSum(form, words[Layout.SUM], words[layout.spareAt], out);
        for (int i = 0; i < layout.statistics.length; i++) {
            layout.statistics[i].write(row, layout.places[i], out);
        }
    }

    private static boolean isSmallWhole(double value) {
        return Math.abs(value) <= LARGEST_WHOLE_EXTREME && value == Math.rint(value);
    }

    private static void writeSum(int form, long sum, long spare, ByteOutput out) {
        if (form > Sums.WIDE) {
            out.writeLong(sum);
            out.writeLong(spare);
            return;
        }
        out.writeSigned(sum);
        if (form == Sums.WIDE) {
            out.writeSigned(spare);
        }
    }

    public static Row read(Layout layout, ByteInput in) {
        Row row = layout.newRow();
        long head = in.readUnsigned();
        if (head == 0) {
            return row;
        }
        long count = head >>> COUNT_SHIFT;
        if (count == 0 || count > Header.MAX_COUNT) {
            throw damaged("a summary with values must count from 1 to 2^56 events, but counts " + count);
        }
        row.words[0] = Header.withForm(Header.plusEvents(0, count), (int) head & FORM_BITS);
        readExtremes(row, (head & WHOLE_EXTREMES) != 0, in);
        readSum(layout, row, in);
        for (int i = 0; i < layout.statistics.length; i++) {
            layout.statistics[i].read(row, layout.places[i], in);
        }
        return row;
    }

    /** A row of any other format with only its number of events, which is stored as a varint. */
    public static Row readCount(RowFormat format, ByteInput in) {
        return withCount(format, in.readUnsigned());
    }

    /** A row of any other format with only its number of events. */
    public static Row withCount(RowFormat format, long count) {
        if (count < 0 || count > Header.MAX_COUNT) {
            throw damaged("a state holds at most 2^56 values, not " + Long.toUnsignedString(count));
        }
        Row row = format.newRow();
        row.words[0] = Header.plusEvents(0, count);
        return row;
    }

    private static void readExtremes(Row row, boolean whole, ByteInput in) {
        double min;
        double max;
        if (whole) {
            long least = in.readSigned();
            long span = in.readUnsigned();
            if (least < -LARGEST_WHOLE_EXTREME || span < 0 || span > LARGEST_WHOLE_EXTREME - least) {
                throw damaged(
                        "whole extremes must lie within 2^53 of zero, but start at " + least + " and span " + span);
            }
            min = (double) least;
            max = (double) (least + span);
        } else {
            min = Values.normalized(finite(in, "a minimum"));
            max = Values.normalized(finite(in, "a maximum"));
        }
        if (min > max || (row.count() == 1 && min < max)) {
            throw damaged(row.count() + " events cannot have the minimum " + min + " and the maximum " + max);
        }
        row.words[Layout.MIN] = doubleToRawLongBits(min);
        row.words[Layout.MAX] = doubleToRawLongBits(max);
    }

    private static void readSum(Layout layout, Row row, ByteInput in) {
        int form = Header.form(row.words[0]);
        if (form <= Sums.WIDE) {
            long sum = in.readSigned();
            long carry = form == Sums.WIDE ? in.readSigned() : 0;
            if (form == Sums.WIDE && carry == 0) {
                throw damaged("a sum that fits in a long is stored as one that does not");
            }
            requireMeanInRange(row, (double) sum + (double) carry * 0x1p64, 1);
            row.words[Layout.SUM] = sum;
            row.words[layout.spareAt] = carry;
        } else {
            double sum = finite(in, "a sum");
            double error = in.readDouble();
            if (!(Math.abs(error) < Sums.SCALE_FROM)) {
                throw damaged("a sum's rounding error must be below 2^1000, but was " + error);
            }
            requireMeanInRange(row, sum + error, form == Sums.SCALED ? 0x1p-64 : 1);
            row.words[Layout.SUM] = doubleToRawLongBits(sum);
            row.words[layout.spareAt] = doubleToRawLongBits(error);
        }
    }

    private static void requireMeanInRange(Row row, double scaledSum, double scale) {
        double min = Readings.min(row) * scale;
        double max = Readings.max(row) * scale;
        double slack = (max > -min ? max : -min) * MEAN_SLACK;
        double mean = scaledSum / (double) row.count();
        if (!(min - mean <= slack && mean - max <= slack)) {
            throw damaged(row.count() + " values from " + Readings.min(row) + " to " + Readings.max(row)
                    + " cannot have the sum " + scaledSum / scale);
        }
    }

    static double finite(ByteInput in, String what) {
        double value = in.readDouble();
        if (!Double.isFinite(value)) {
            throw damaged(what + " must be finite, but was " + value);
        }
        return value;
    }
}
