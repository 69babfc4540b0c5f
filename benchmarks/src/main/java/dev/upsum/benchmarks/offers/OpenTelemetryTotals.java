package dev.upsum.benchmarks.offers;

import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.incubator.metrics.BoundLongHistogram;
import io.opentelemetry.api.incubator.metrics.ExtendedLongHistogram;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.metrics.ExemplarFilter;
import io.opentelemetry.sdk.metrics.SdkMeterProvider;
import io.opentelemetry.sdk.testing.exporter.InMemoryMetricReader;
import java.util.List;

/** A histogram without buckets or exemplars, through a cached bound instrument per key: the SDK's fastest path. */
final class OpenTelemetryTotals extends MapTotals<BoundLongHistogram> {
    private static final AttributeKey<String> KEY = AttributeKey.stringKey("key");

    private final InMemoryMetricReader reader = InMemoryMetricReader.create();
    private final ExtendedLongHistogram histogram = (ExtendedLongHistogram) SdkMeterProvider.builder()
            .registerMetricReader(reader, instrumentType -> Integer.MAX_VALUE)
            .setExemplarFilter(ExemplarFilter.alwaysOff())
            .build()
            .get("benchmark")
            .histogramBuilder("events")
            .ofLongs()
            .setExplicitBucketBoundariesAdvice(List.of())
            .build();

    OpenTelemetryTotals(Cap cap) {
        super(cap);
    }

    @Override
    BoundLongHistogram newCell(Object key) {
        return histogram.bind(Attributes.of(KEY, key.toString()));
    }

    @Override
    void add(BoundLongHistogram instrument, long value) {
        instrument.record(value, Context.root());
    }

    @Override
    public Tally tally() {
        return reader.collectAllMetrics().stream()
                .filter(metric -> metric.getName().equals("events"))
                .flatMap(metric -> metric.getHistogramData().getPoints().stream())
                .map(point -> new Tally(point.getCount(), point.getSum()))
                .reduce(Tally.NOTHING, Tally::plus);
    }
}
