package dev.upsum.micrometer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The bytes that a Prometheus server would fetch, parsed by the rules of its text format. */
final class Scrape {
    private static final String LABEL = "(\\w+)=\"((?:[^\"\\\\]|\\\\[\\\\\"n])*+)\",?";
    private static final Pattern SAMPLE =
            Pattern.compile("(?<metric>\\w+)\\{(?<labels>(?:" + LABEL + ")*)} (?<value>\\S+)");

    private record Series(String metric, Map<String, String> labels) {}

    private final Map<Series, Double> samples = new HashMap<>();

    Scrape(PrometheusMeterRegistry registry) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try {
            registry.scrape(body);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Pattern.compile("\n")
                .splitAsStream(body.toString(UTF_8))
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .forEach(this::parse);
    }

    /** The samples of a metric, by the value of one label. */
    Map<String, Double> by(String label, String metric) {
        Map<String, Double> values = new HashMap<>();
        samples.forEach((series, value) -> {
            if (series.metric().equals(metric)) {
                assertThat(values.put(series.labels().get(label), value)).isNull();
            }
        });
        return values;
    }

    /** The samples with the given {@code name} label, by metric and quantile. */
    Map<String, Double> named(String name) {
        Map<String, Double> values = new HashMap<>();
        samples.forEach((series, value) -> {
            if (name.equals(series.labels().get("name"))) {
                String quantile = series.labels().get("quantile");
                values.put(quantile == null ? series.metric() : series.metric() + " " + quantile, value);
            }
        });
        return values;
    }

    int size() {
        return samples.size();
    }

    private void parse(String line) {
        Matcher sample = SAMPLE.matcher(line);
        assertThat(sample.matches()).as("a well-formed sample: %s", line).isTrue();
        Map<String, String> labels = new HashMap<>();
        Pattern.compile(LABEL)
                .matcher(sample.group("labels"))
                .results()
                .forEach(label -> labels.put(label.group(1), label.group(2).translateEscapes()));
        Double twin = samples.put(new Series(sample.group("metric"), labels), Double.valueOf(sample.group("value")));
        assertThat(twin).as("an earlier sample of the series %s", line).isNull();
    }
}
