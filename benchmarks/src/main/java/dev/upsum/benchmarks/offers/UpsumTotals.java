package dev.upsum.benchmarks.offers;

import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.AnyAggregator;
import dev.upsum.LongAggregator;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;

final class UpsumTotals implements Totals {
    private final LongAggregator byLong;
    private final Aggregator<String> byString;
    private final Aggregator<Route> byRoute;
    private final TimeSeriesAggregator<Route> series;
    private final AnyAggregator<?, Summary> inUse;

    UpsumTotals(Workload workload, Cap cap) {
        AggregatorBuilder builder =
                cap.applies() ? Aggregator.builder().maxKeys(cap.maxKeys(), cap.whenFull()) : Aggregator.builder();
        byLong = builder.buildForLongKeys();
        byString = builder.build();
        byRoute = builder.build();
        series = builder.buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Route.RETENTION));
        inUse = switch (workload.keyType) {
            case DENSE_LONG, RANDOM_LONG -> byLong;
            case STRING -> byString;
            case RECORD -> byRoute;
            case TIMED_RECORD -> series;
        };
    }

    @Override
    public void offer(long key, long value) {
        byLong.offer(key, value);
    }

    @Override
    public void offer(String key, long value) {
        byString.offer(key, value);
    }

    @Override
    public void offer(String service, String endpoint, long value) {
        byRoute.offer(new Route(service, endpoint), value);
    }

    @Override
    public void offerNow(String service, String endpoint, long value) {
        series.offer(new Route(service, endpoint), value);
    }

    @Override
    public void offerAll(long[] keys, double[] values, int from, int to) {
        byLong.offerAll(keys, values, from, to);
    }

    @Override
    public double sumOf(long key) {
        return byLong.get(key).sum();
    }

    @Override
    public Tally tally() {
        return Tally.of(inUse.snapshot().total());
    }

    @Override
    public Tally drain() {
        return Tally.of(inUse.drain().total());
    }
}
