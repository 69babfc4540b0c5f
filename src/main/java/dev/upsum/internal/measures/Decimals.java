package dev.upsum.internal.measures;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Turns a decimal into a whole number of its measure's last place, in the two words of a {@link SumKind}. */
final class Decimals {
    private static final int DIGITS = 38;
    static final BigInteger MOST = BigInteger.TEN.pow(DIGITS).subtract(BigInteger.ONE);

    /** A double tells any two numbers of this many digits apart, with room for two roundings. */
    private static final int DOUBLE_DIGITS = 15;

    private static final long[] POWERS_OF_TEN =
            LongStream.iterate(1, power -> power * 10).limit(19).toArray();

    private Decimals() {}

    static void requirePlaces(int places) {
        if (places < 0 || places > DIGITS) {
            throw new IllegalArgumentException("a decimal measure has from 0 to " + DIGITS + " places, but was given "
                    + places + "; for cents pass 2");
        }
    }

    static void write(@Nullable BigDecimal value, int places, long[] to, int at) {
        if (value == null || value.signum() == 0) {
            to[at] = 0;
            to[at + 1] = 0;
        } else if (!tryWriteShort(value, places, to, at)) {
            BigInteger units = units(value, places);
            to[at] = units.longValue();
            to[at + 1] = units.shiftRight(Long.SIZE).longValue() + (to[at] >>> 63);
        }
    }

    /** It goes by way of a double, since every other way to a decimal's digits allocates. */
    private static boolean tryWriteShort(BigDecimal value, int places, long[] to, int at) {
        int scale = value.scale();
        if (scale < 0
                || scale >= POWERS_OF_TEN.length
                || places - scale >= POWERS_OF_TEN.length
                || value.precision() > DOUBLE_DIGITS) {
            return false;
        }
        long digits = (long) Math.rint(value.doubleValue() * (double) POWERS_OF_TEN[scale]);
        if (scale > places) {
            to[at] = digits / POWERS_OF_TEN[scale - places];
            to[at + 1] = 0;
            return digits % POWERS_OF_TEN[scale - places] == 0;
        }
        long low = digits * POWERS_OF_TEN[places - scale];
        to[at] = low;
        to[at + 1] = Math.multiplyHigh(digits, POWERS_OF_TEN[places - scale]) + (low >>> 63);
        return true;
    }

    /** It looks at the exponent first, as 1E+999999999 is short to write and long to spell out. */
    private static BigInteger units(BigDecimal value, int places) {
        long wholeDigits = (long) value.precision() - value.scale();
        if (wholeDigits > DIGITS - places) {
            throw new Refusal(shortened(value) + " has more than " + (DIGITS - places)
                    + " digits before the point, which is what " + places + " places leave of " + DIGITS
                    + "; use fewer places, or a larger unit");
        }
        if (wholeDigits > -places) {
            BigDecimal cut = value.setScale(places, RoundingMode.DOWN);
            if (cut.compareTo(value) == 0) {
                return cut.unscaledValue();
            }
        }
        throw new Refusal(shortened(value) + " has more than " + places
                + " decimal places, and is never rounded for you; round it with setScale(" + places
                + ", mode), or use a measure with more places, under a new name if this one is stored");
    }

    private static String shortened(BigDecimal value) {
        int most = 2 * DIGITS;
        return value.precision() <= most
                ? value.toString()
                : "about " + value.round(new MathContext(most, RoundingMode.DOWN));
    }
}
