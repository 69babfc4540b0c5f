package dev.upsum.benchmarks.offers;

import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;

/** A cached meter per key, which spares the registry's lookup by tags. It keeps no minimum. */
final class MicrometerTotals extends MapTotals<DistributionSummary> {
    private final MeterRegistry registry = new SimpleMeterRegistry();

    MicrometerTotals(Cap cap) {
        super(cap);
    }

    @Override
    DistributionSummary newCell(Object key) {
        return registry.summary("events", "key", key.toString());
    }

    @Override
    void add(DistributionSummary meter, long value) {
        meter.record((double) value);
    }

    @Override
    public Tally tally() {
        return sumOverCells(meter -> new Tally(meter.count(), meter.totalAmount()));
    }
}
