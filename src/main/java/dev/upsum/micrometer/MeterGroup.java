package dev.upsum.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Meters in one registry that share tags and leave together. */
final class MeterGroup {
    private final MeterRegistry registry;
    private final Tags tags;
    private final List<Meter> meters = new ArrayList<>();

    MeterGroup(MeterRegistry registry, Tags tags) {
        this.registry = registry;
        this.tags = tags;
    }

    void gauge(String name, String description, Supplier<Number> value) {
        gauge(name, description, value, Tags.empty());
    }

    void gauge(String name, String description, Supplier<Number> value, Tags moreTags) {
        meters.add(Gauge.builder(name, value)
                .description(description)
                .tags(tags.and(moreTags))
                .register(registry));
    }

    void millis(String name, String description, Supplier<Number> value) {
        meters.add(TimeGauge.builder(name, value, TimeUnit.MILLISECONDS)
                .description(description)
                .tags(tags)
                .register(registry));
    }

    // A function counter holds its object weakly and its function strongly, so the function must keep the object.
    void counter(String name, String description, Supplier<Number> value) {
        meters.add(FunctionCounter.builder(name, value, ignored -> value.get().doubleValue())
                .description(description)
                .tags(tags)
                .register(registry));
    }

    void remove() {
        meters.forEach(registry::remove);
    }
}
