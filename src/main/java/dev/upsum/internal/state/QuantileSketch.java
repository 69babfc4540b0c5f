package dev.upsum.internal.state;

/** A sketch that can say what value lies at a rank. */
public interface QuantileSketch extends Sketch {
    /** The values at these ranks, counted from 1 and in any order, of a state that no longer changes. */
    double[] valuesAt(Object sketch, long[] ranks);
}
