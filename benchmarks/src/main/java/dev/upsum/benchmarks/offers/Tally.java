package dev.upsum.benchmarks.offers;

import dev.upsum.Summary;

/** A count and a sum over all keys, by which a benchmark checks that no event was lost. */
record Tally(long count, double sum) {
    static final Tally NOTHING = new Tally(0, 0);

    // Some peers add up doubles, which round past 2^53.
    private static final double SUM_TOLERANCE = 1e-8;

    static Tally of(Summary summary) {
        return new Tally(summary.count(), summary.sum());
    }

    /** So many events of the value 1. */
    static Tally ones(long count) {
        return new Tally(count, (double) count);
    }

    Tally plus(Tally other) {
        return new Tally(count + other.count, sum + other.sum);
    }

    void mustEqual(Tally offered) {
        if (count != offered.count || Math.abs(sum - offered.sum) > SUM_TOLERANCE * offered.sum) {
            throw new IllegalStateException("offered " + offered + ", but found " + this);
        }
    }
}
