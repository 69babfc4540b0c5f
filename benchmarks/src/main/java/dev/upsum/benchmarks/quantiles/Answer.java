package dev.upsum.benchmarks.quantiles;

import dev.upsum.Summary;

/** What a query returns. */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Answer(long count, double mean, double... quantiles) {
    static Answer of(Summary summary, double... quantiles) {
        return new Answer(summary.count(), summary.mean(), quantiles);
    }

    public double highestQuantile() {
        return quantiles[quantiles.length - 1];
    }
}
