package dev.upsum.micrometer;

import dev.upsum.Statistics;
import dev.upsum.Summary;
import io.micrometer.core.instrument.Tags;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** The gauges of one key. They hold plain numbers, so a scrape computes nothing and no sketch is kept alive. */
final class KeyGauges {
    private static final double[] DEFAULT_QUANTILES = {0.5, 0.9, 0.99};

    /** One gauge's name and value, and the tags that it has beyond those of its key. */
    record Reading(String name, String description, Tags tags, double value) {}

    private final MeterGroup meters;
    private volatile List<Reading> readings;

    /** False unless every gauge is in the registry: an error can cut registering or removing short. */
    private boolean complete;

    KeyGauges(MeterGroup meters, List<Reading> first) {
        this.meters = meters;
        this.readings = first;
    }

    void register() {
        for (int i = 0; i < readings.size(); i++) {
            int index = i;
            Reading reading = readings.get(i);
            meters.gauge(
                    reading.name(),
                    reading.description(),
                    () -> readings.get(index).value(),
                    reading.tags());
        }
        complete = true;
    }

    /** Reads every statistic that the summary keeps. With no quantiles asked for, a few usual ones are read. */
    static List<Reading> read(Summary summary, double[] askedQuantiles, GaugeNames names) {
        Statistics kept = summary.statistics();
        List<Reading> readings = new ArrayList<>();
        readings.add(reading(names.count, "Events", (double) summary.count()));
        readings.add(reading(names.sum, "Sum of the values", summary.sum()));
        readings.add(reading("min", "Lowest value", summary.min()));
        readings.add(reading("max", "Highest value", summary.max()));
        readings.add(reading("mean", "Mean value", summary.mean()));
        if (kept.hasVariance()) {
            readings.add(reading("stddev", "Sample standard deviation", summary.sampleStdDev()));
        }
        if (kept.hasLast()) {
            readings.add(reading("last", "Latest value", summary.lastValue()));
        }
        if (kept.distinct().isPresent()) {
            readings.add(reading("distinct", "Estimated distinct ids", (double) summary.distinctCount()));
        }
        if (askedQuantiles.length > 0
                || kept.hasExactQuantiles()
                || kept.quantileError().isPresent()) {
            double[] qs = askedQuantiles.length > 0 ? askedQuantiles : DEFAULT_QUANTILES;
            double[] values = summary.quantiles(qs);
            for (int i = 0; i < qs.length; i++) {
                String q = BigDecimal.valueOf(qs[i]).stripTrailingZeros().toPlainString();
                readings.add(reading(names.quantile, "Value at a quantile", values[i], names.quantileTag, q));
            }
        }
        return readings;
    }

    /** Takes the new readings, unless a gauge is missing or they are of other statistics than these gauges stand for. */
    boolean update(List<Reading> next) {
        if (!complete || !names(next).equals(names(readings))) {
            return false;
        }
        readings = next;
        return true;
    }

    void remove() {
        complete = false;
        meters.remove();
    }

    private static List<String> names(List<Reading> readings) {
        return readings.stream().map(Reading::name).toList();
    }

    private static Reading reading(String statistic, String description, double value, String... tags) {
        return new Reading("upsum.top." + statistic, description + ", per top key", Tags.of(tags), value);
    }
}
