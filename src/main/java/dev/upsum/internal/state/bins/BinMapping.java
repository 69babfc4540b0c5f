package dev.upsum.internal.state.bins;

import com.datadoghq.sketch.ddsketch.mapping.CubicallyInterpolatedMapping;

/**
 * Numbers the bins of a DDSketch over all finite doubles, alike in every JVM. Zero has bin 0, positive values have the
 * bins from 1 up, and a negative value has the negated bin of its magnitude.
 *
 * <p>Magnitudes below {@link #TINY} have the first bins, on a scale with half the error: among subnormal numbers,
 * rounding a bin's value to a double can double its distance from a member.
 */
final class BinMapping {
    private static final double TINY = 0x1p-1020;

    /** Tiny magnitudes are multiplied by two to this power, because the library indexes only normal numbers. */
    private static final int TINY_SHIFT = 64;

    /** Taken off the error, so that rounding at a bin's edge cannot break the bound. */
    private static final double MARGIN = 1e-10;

    // The library's cubic, which stands in for log2(1 + s) where s is in [0, 1).
    private static final double A = 6.0 / 35;
    private static final double B = -3.0 / 5;
    private static final double C = 10.0 / 7;

    private final Scale tiny;
    private final Scale normal;
    private final CubicallyInterpolatedMapping normalMapping;
    private final int tinyOffset;
    private final int lastTinyBin;
    private final int normalOffset;
    private final int lastBin;

    BinMapping(double relativeError) {
        tiny = Scale.of(relativeError / 2 - MARGIN);
        normal = Scale.of(relativeError - MARGIN);
        normalMapping = normal.mapping();
        tinyOffset = 1 - tinyIndex(Double.MIN_VALUE);
        lastTinyBin = tinyIndex(TINY) + tinyOffset;
        normalOffset = lastTinyBin + 1 - normalMapping.index(TINY);
        lastBin = normalMapping.index(Double.MAX_VALUE) + normalOffset;
    }

    /** The value must be finite. */
    int binOf(double value) {
        return value >= TINY ? normalMapping.index(value) + normalOffset : binBelowTiny(value);
    }

    private int binBelowTiny(double value) {
        if (value == 0) {
            return 0;
        }
        double magnitude = Math.abs(value);
        int bin = magnitude >= TINY ? normalMapping.index(magnitude) + normalOffset : tinyIndex(magnitude) + tinyOffset;
        return value < 0 ? -bin : bin;
    }

    private int tinyIndex(double magnitude) {
        return tiny.mapping().index(Math.scalb(magnitude, TINY_SHIFT));
    }

    boolean isBin(long bin) {
        return bin >= -lastBin && bin <= lastBin;
    }

    /** A value within the relative error of every member of the bin. */
    double valueOf(int bin) {
        if (bin <= 0) {
            return bin == 0 ? 0 : -valueOf(-bin);
        }
        if (bin <= lastTinyBin) {
            return Math.min(TINY, tiny.value(bin - tinyOffset, -TINY_SHIFT));
        }
        return Math.max(TINY, Math.min(Double.MAX_VALUE, normal.value(bin - normalOffset, 0)));
    }

    /** The library derives gamma and inverts its cubic with functions whose last bits differ between JVMs; these do not. */
    private record Scale(CubicallyInterpolatedMapping mapping, double error, double binsPerDoubling) {
        static Scale of(double error) {
            double gamma = StrictMath.pow((1 + error) / (1 - error), C * StrictMath.log(2));
            return new Scale(
                    new CubicallyInterpolatedMapping(gamma, 0), error, StrictMath.log(2) / StrictMath.log1p(gamma - 1));
        }

        /** The value of an index, times two to the power {@code shift}. */
        double value(int index, int shift) {
            double log = index / binsPerDoubling;
            double exponent = Math.floor(log);
            double fraction = log - exponent;
            double s = fraction;
            for (int newtonStep = 0; newtonStep < 4; newtonStep++) {
                s -= (((A * s + B) * s + C) * s - fraction) / ((3 * A * s + 2 * B) * s + C);
            }
            return Math.scalb((1 + s) * (1 + error), (int) exponent + shift);
        }
    }
}
