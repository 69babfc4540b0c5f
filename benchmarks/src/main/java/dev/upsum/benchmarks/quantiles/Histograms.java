package dev.upsum.benchmarks.quantiles;

import com.datadoghq.sketch.ddsketch.DDSketch;
import com.datadoghq.sketch.ddsketch.DDSketches;
import dev.upsum.Aggregator;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ObjLongConsumer;
import java.util.function.ToLongFunction;
import org.HdrHistogram.Recorder;

/** Ways to keep a histogram for each key, safe for many threads and accurate to about 1%. */
public enum Histograms {
    UPSUM("Upsum") {
        @Override
        Subject create() {
            Aggregator<String> aggregator = Aggregator.builder().quantiles().build();
            return new Subject(
                    aggregator::offer, () -> aggregator.snapshot().total().count());
        }
    },
    HDR_RECORDER("HdrHistogram `Recorder`") {
        @Override
        Subject create() {
            // A fixed range lets the recorder use its fastest histogram, which never resizes.
            return perKey(
                    key -> new Recorder(HIGHEST_VALUE, 2),
                    Recorder::recordValue,
                    recorder -> recorder.getIntervalHistogram().getTotalCount());
        }
    },
    DDSKETCH("synchronized DDSketch") {
        @Override
        Subject create() {
            return perKey(
                    key -> DDSketches.unboundedDense(0.01),
                    (DDSketch sketch, long value) -> {
                        synchronized (sketch) {
                            sketch.accept((double) value);
                        }
                    },
                    sketch -> (long) sketch.getCount());
        }
    },
    MICROMETER("Micrometer percentiles") {
        @Override
        Subject create() {
            MeterRegistry registry = new SimpleMeterRegistry();
            return perKey(
                    key -> DistributionSummary.builder("latency")
                            .tag("key", key)
                            .publishPercentiles(0.9, 0.95, 0.99, 0.9999)
                            .percentilePrecision(2)
                            .register(registry),
                    (summary, value) -> summary.record((double) value),
                    DistributionSummary::count);
        }
    };

    private static final long HIGHEST_VALUE = 100_000_000;

    private final String label;

    record Subject(ObjLongConsumer<String> offer, LongSupplier count) {}

    Histograms(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    abstract Subject create();

    private static <H> Subject perKey(Function<String, H> create, ObjLongConsumer<H> record, ToLongFunction<H> count) {
        Map<String, H> histograms = new ConcurrentHashMap<>();
        return new Subject(
                (key, value) -> {
                    H known = histograms.get(key);
                    record.accept(known != null ? known : histograms.computeIfAbsent(key, create), value);
                },
                () -> histograms.values().stream().mapToLong(count).sum());
    }
}
