package dev.upsum.micrometer;

import static java.util.Objects.requireNonNull;

import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.micrometer.KeyGauges.Reading;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link TopKeyMetrics}. Not thread-safe.
 *
 * @param <K> the type of the keys
 */
public final class TopKeyMetricsBuilder<K> {
    private final String name;
    private final Supplier<Snapshot<K, Summary>> source;
    private int n = 10;
    private ToDoubleFunction<? super Summary> score = summary -> (double) summary.count();
    private Function<? super K, String> label = String::valueOf;
    private double[] quantiles = {};
    private GaugeNames names = GaugeNames.DEFAULT;
    private @Nullable Duration period;

    TopKeyMetricsBuilder(String name, Supplier<Snapshot<K, Summary>> source) {
        this.name = name;
        this.source = source;
    }

    /**
     * Publishes the n keys of the highest score. The default is the 10 with the most events.
     *
     * @throws IllegalArgumentException if {@code n} is below 1
     */
    public TopKeyMetricsBuilder<K> top(int n, ToDoubleFunction<? super Summary> score) {
        if (n < 1) {
            throw new IllegalArgumentException("n must be at least 1, but was " + n + "; the default is 10");
        }
        this.score = requireNonNull(score, "score");
        this.n = n;
        return this;
    }

    /**
     * Gives the value of a key's tag; the default is its {@code toString()}. Keys with one label are never added
     * together: the lower ranks get {@code " #2"}, {@code " #3"} and so on. A label is cut after 200 characters.
     */
    public TopKeyMetricsBuilder<K> label(Function<? super K, String> label) {
        this.label = requireNonNull(label, "label");
        return this;
    }

    /**
     * The quantiles to publish. The default is 0.5, 0.9 and 0.99, if the summaries keep quantiles.
     *
     * @throws IllegalArgumentException if there is none, or one is outside 0..1
     */
    public TopKeyMetricsBuilder<K> quantiles(double... qs) {
        if (qs.length == 0 || !Arrays.stream(qs).allMatch(q -> q >= 0 && q <= 1)) {
            throw new IllegalArgumentException("quantiles must be one or more numbers between 0 and 1, but were "
                    + Arrays.toString(qs) + "; for the 99th percentile pass 0.99");
        }
        this.quantiles = Arrays.stream(qs).distinct().toArray();
        return this;
    }

    /**
     * Uses names that {@code promtool check metrics} accepts. Prometheus keeps the suffixes {@code _count} and {@code
     * _sum} and the label {@code quantile} for its histograms and summaries, so those gauges become {@code
     * upsum.top.events}, {@code upsum.top.sum.of.values} and {@code upsum.top.quantile.value}, tagged {@code q}.
     */
    public TopKeyMetricsBuilder<K> prometheusNames() {
        this.names = GaugeNames.PROMETHEUS;
        return this;
    }

    /**
     * Refreshes on a daemon thread, from the first {@code bindTo} until {@code close}. Without this no thread starts,
     * and you call {@link TopKeyMetrics#refresh()}.
     *
     * @throws IllegalArgumentException if the period is below a millisecond
     */
    public TopKeyMetricsBuilder<K> refreshEvery(Duration period) {
        if (period.toMillis() < 1) {
            throw new IllegalArgumentException("the period must be at least a millisecond, but was " + period
                    + "; the interval of your scrapes is a good choice");
        }
        this.period = period;
        return this;
    }

    /** A binder with these settings. Later changes to this builder do not reach it. */
    public TopKeyMetrics build() {
        return new TopKeyMetrics(name, ranking(source, n, score, label, quantiles, names), period);
    }

    private static <K> Supplier<Map<String, List<Reading>>> ranking(
            Supplier<Snapshot<K, Summary>> source,
            int n,
            ToDoubleFunction<? super Summary> score,
            Function<? super K, String> label,
            double[] quantiles,
            GaugeNames names) {
        return () -> {
            Map<String, List<Reading>> top = new HashMap<>();
            Map<String, Integer> uses = new HashMap<>();
            for (Map.Entry<K, Summary> entry : source.get().top(n, score)) {
                String text = Labels.printable(requireNonNull(label.apply(entry.getKey()), "a key's label was null"));
                String unique = text;
                while (top.containsKey(unique)) {
                    unique = text + " #" + (1 + uses.merge(text, 1, Integer::sum));
                }
                top.put(unique, KeyGauges.read(entry.getValue(), quantiles, names));
            }
            return top;
        };
    }
}
