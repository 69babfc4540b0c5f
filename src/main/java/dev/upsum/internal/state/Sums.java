package dev.upsum.internal.state;

import dev.upsum.internal.table.Header;
import java.math.BigDecimal;
import java.math.BigInteger;

/**
 * A sum in two words, whose meaning is the form in the row's header. Whole numbers stay exact in 128 bits, so
 * their sum cannot depend on how lanes split them.
 *
 * <p>Methods take the row's start {@code at}, and the index {@code spare} of the second word.
 */
public final class Sums {
    /** A long. The spare word is not used. */
    public static final int LONG = 0;
    /** A signed long, plus the spare word times 2^64. The spare word is never zero. */
    public static final int WIDE = 1;
    /** A double, plus its accumulated rounding error in the spare word. */
    public static final int COMPENSATED = 2;
    /** As compensated, times 2^64: a total can leave the range of double and come back, and is never NaN. */
    public static final int SCALED = 3;

    static final double SCALE_FROM = 0x1p1000;

    private static final double SCALE = 0x1p64;
    private static final int SUM = Layout.SUM;

    private Sums() {}

    static boolean overflows(long left, long right) {
        long sum = left + right;
        return ((left ^ sum) & (right ^ sum)) < 0;
    }

    /** What rounding took from {@code sum}, which is {@code left + right} (Knuth's two-sum). */
    static double roundingError(double left, double right, double sum) {
        double rightPart = sum - left;
        return (left - (sum - rightPart)) + (right - rightPart);
    }

    /** Adds the sum of another row, or one value, given as its form and its two words. */
    static void add(long[] words, int at, int spare, int addedForm, long added, long addedSpare) {
        int form = Header.form(words[at]);
        if (form <= WIDE && addedForm <= WIDE) {
            addWhole(words, at, spare, added, addedForm == WIDE ? addedSpare : 0);
        } else if (addedForm <= WIDE) {
            addAsDoubles(words, at, spare, added, addedForm == WIDE ? addedSpare : 0);
        } else {
            if (form <= WIDE) {
                long whole = words[at + SUM];
                long carry = form == WIDE ? words[spare] : 0;
                set(words, at, spare, COMPENSATED, 0, 0);
                addAsDoubles(words, at, spare, whole, carry);
            }
            addDouble(words, at, spare, Double.longBitsToDouble(added), addedForm == SCALED);
            addDouble(words, at, spare, Double.longBitsToDouble(addedSpare), addedForm == SCALED);
        }
    }

    private static void addWhole(long[] words, int at, int spare, long added, long addedCarry) {
        long sum = words[at + SUM];
        long carry = addedCarry + (Header.form(words[at]) == WIDE ? words[spare] : 0);
        if (overflows(sum, added)) {
            carry += added < 0 ? -1 : 1;
        }
        words[at + SUM] = sum + added;
        if (carry != 0) {
            words[spare] = carry;
        }
        words[at] = Header.withForm(words[at], carry == 0 ? LONG : WIDE);
    }

    private static void addAsDoubles(long[] words, int at, int spare, long whole, long carry) {
        if (carry != 0) {
            addDouble(words, at, spare, (double) carry * SCALE, false);
        }
        // Each half is exact as a double.
        addDouble(words, at, spare, (double) (whole & ~0xFFFFFFFFL), false);
        addDouble(words, at, spare, (double) (whole & 0xFFFFFFFFL), false);
    }

    private static void addDouble(long[] words, int at, int spare, double added, boolean addedScaled) {
        double sum = Double.longBitsToDouble(words[at + SUM]);
        double error = Double.longBitsToDouble(words[spare]);
        boolean scaled = Header.form(words[at]) == SCALED;
        if (!scaled && (addedScaled || !(Math.abs(sum + added) < SCALE_FROM))) {
            scaled = true;
            sum /= SCALE;
            error /= SCALE;
        }
        double term = scaled && !addedScaled ? added / SCALE : added;
        double total = sum + term;
        set(words, at, spare, scaled ? SCALED : COMPENSATED, total, error + roundingError(sum, term, total));
    }

    private static void set(long[] words, int at, int spare, int form, double sum, double error) {
        words[at + SUM] = Double.doubleToRawLongBits(sum);
        words[spare] = Double.doubleToRawLongBits(error);
        words[at] = Header.withForm(words[at], form);
    }

    /** The sum of a detached row, divided before it can overflow. */
    public static double dividedBy(long header, long sum, long spare, long divisor) {
        int form = Header.form(header);
        if (form == LONG) {
            return (double) sum / (double) divisor;
        }
        if (form == WIDE) {
            return wide(sum, spare).doubleValue() / (double) divisor;
        }
        double both = Double.longBitsToDouble(sum) + Double.longBitsToDouble(spare);
        return both / (double) divisor * (form == SCALED ? SCALE : 1);
    }

    private static BigDecimal wide(long sum, long spare) {
        return new BigDecimal(BigInteger.valueOf(spare).shiftLeft(64).add(BigInteger.valueOf(sum)));
    }

    /** All that the two words of a detached row hold. */
    public static BigDecimal exact(long[] words) {
        int form = Header.form(words[0]);
        long spare = words[words.length - 1];
        if (form == LONG) {
            return BigDecimal.valueOf(words[SUM]);
        }
        if (form == WIDE) {
            return wide(words[SUM], spare);
        }
        BigDecimal sum =
                new BigDecimal(Double.longBitsToDouble(words[SUM])).add(new BigDecimal(Double.longBitsToDouble(spare)));
        return form == SCALED ? sum.multiply(new BigDecimal(SCALE)) : sum;
    }
}
