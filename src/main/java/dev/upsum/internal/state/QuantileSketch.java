package dev.upsum.internal.state;

/** A sketch that can say what value lies at a rank, and the reverse. */
public interface QuantileSketch extends Sketch {
    /** The values at these ranks, counted from 1 and in any order, of a state that no longer changes. */
    double[] valuesAt(Object sketch, long[] ranks);

    /** How many values are no greater than a finite bound, which is not negative zero. */
    long countAtMost(Object sketch, double bound);

    /** Whether it keeps every value. */
    boolean isExact();
}
