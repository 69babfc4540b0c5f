package dev.upsum.internal.state;

/**
 * An offered value travels as a pair: the nearest double, and a long. It is a whole number, exactly that long, when the
 * long rounds to the double; otherwise it is the double.
 */
public final class Values {
    /** The long of every value that no long holds, and of -2^63. Any other long tells the whole pair. */
    static final long SEE_DOUBLE = Long.MIN_VALUE;

    private Values() {}

    /** The long that goes with a finite double. */
    public static long wholeOf(double value) {
        long whole = (long) value;
        // The cast turns 2^63 into Long.MAX_VALUE, which rounds back to it and is off by one.
        return isWhole(whole, value) && whole != Long.MAX_VALUE ? whole : SEE_DOUBLE;
    }

    /** Turns -0.0 into 0.0, so that extremes do not depend on which came first. */
    public static double normalized(double value) {
        return value + 0.0;
    }

    public static boolean isWhole(long whole, double value) {
        return (double) whole == value;
    }

    /** What the double lacks of a whole number past 2^53. */
    public static int residual(long whole, double value) {
        return isWhole(whole, value) ? (int) (whole - wrapped(value)) : 0;
    }

    /** The inverse of {@link #residual}. */
    public static long wholeOf(double value, int residual) {
        return residual == 0 ? wholeOf(value) : wrapped(value) + residual;
    }

    private static long wrapped(double value) {
        return value < 0x1p63 ? (long) value : Long.MIN_VALUE;
    }
}
