package dev.upsum.internal.state.hll;

import java.util.Arrays;

/**
 * The improved estimator of Otmar Ertl, "New cardinality estimation algorithms for HyperLogLog sketches" (2017). One formula serves
 * every count, where the original changes from one to another and is biased around that point.
 */
final class ErtlEstimator {
    private static final double ALPHA = 1 / (2 * StrictMath.log(2));

    // The formula is the limit for many registers. With m of them it is high by about these shares of 1 / m.
    private static final double BIAS_WHILE_EMPTY = 0.5;
    private static final double BIAS_WHEN_FULL = 1.079;

    private ErtlEstimator() {}

    /** From the number of registers that have each value. Infinite if all are saturated. */
    static double of(int[] histogram) {
        double registers = Arrays.stream(histogram).sum();
        int saturated = histogram.length - 1;
        double sum = registers * tau(1 - histogram[saturated] / registers);
        for (int value = saturated - 1; value >= 1; value--) {
            sum = (sum + histogram[value]) / 2;
        }
        double empty = histogram[0] / registers;
        sum += registers * sigma(empty);
        double filled = 1 - empty;
        double bias = BIAS_WHILE_EMPTY + (BIAS_WHEN_FULL - BIAS_WHILE_EMPTY) * filled * filled;
        return ALPHA * registers * registers / sum / (1 + bias / registers);
    }

    /** What the empty registers stand for: x, plus 2^(k-1) x^(2^k) for each k from 1. */
    private static double sigma(double x) {
        double sum = x;
        double weight = 1;
        // With every register empty the weight overflows, and the estimate is zero.
        for (double power = x * x; sum + power * weight > sum; power *= power, weight *= 2) {
            sum += power * weight;
        }
        return sum;
    }

    /** What the saturated ones stand for: a third of 1 - x, less 2^-k (1 - x^(2^-k))^2 for each k from 1. */
    private static double tau(double x) {
        double sum = 1 - x;
        double root = x;
        for (double weight = 0.5; weight > 0x1p-64; weight /= 2) {
            root = Math.sqrt(root);
            sum -= weight * (1 - root) * (1 - root);
        }
        return x == 0 ? 0 : sum / 3;
    }
}
