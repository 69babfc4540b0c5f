package dev.upsum;

import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.engine.Tuning.Route;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Takes a few events every way there is, once, as the first aggregator is built. A class whose initializer meets a full heap or
 * stack is lost for good, so none may be left for an offer or a drain to load.
 */
final class Rehearsal {
    private Rehearsal() {}

    static void run() {
        for (Route route : List.of(Route.OWNED, Route.RESTLESS)) {
            AggregatorBuilder builder = new AggregatorBuilder().tuning(new Tuning(route, 2, 2, 2, 2, 2, 2));
            LongAggregator longs = builder.buildForLongKeys();
            TimeSeriesAggregator<String> series = builder.buildTimeSeries(TimeBuckets.of(Duration.ofDays(1)));
            for (String key : List.of("AaAa", "AaBB", "BBBB", "a", "a", "a", "a", "a", "a")) {
                longs.offerAll(new long[] {0}, new double[] {1}, 0, 1);
                series.increment(key);
            }
            longs.remove(0);
            longs.merge(longs.drain());
            series.drainBefore(Instant.EPOCH);
            series.drain();
        }
    }
}
