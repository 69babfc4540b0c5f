package dev.upsum.micrometer;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.Prerequisites;
import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds whole scrapes to {@code promtool check metrics}. */
class PromtoolTest {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Aggregator<String> latency = Aggregator.builder()
            .variance()
            .last()
            .distinct(Distinct.longIds())
            .exactQuantiles(100)
            .retainDrained()
            .build();

    @TempDir
    Path directory;

    @BeforeEach
    void offer() {
        latency.offerWithId("a", 10, 1);
        latency.offerWithId("a", 30, 2);
        latency.offerWithId("a", 20, 2);
    }

    @Test
    void everyMeterPassesUnderPrometheusNames() throws Exception {
        latency.offerWithId("one event, so no deviation: \"\\\n", 1, 1);
        try (Flusher<String, Summary> flusher =
                Flusher.<String, Summary>builder(latency, batch -> {}).start()) {
            HealthMetrics.ofAggregator("latency", latency::stats).bindTo(registry);
            HealthMetrics.ofFlusher("latency", flusher).bindTo(registry);
            TopKeyMetrics.builder("latency", latency::snapshot)
                    .prometheusNames()
                    .build()
                    .bindTo(registry);

            assertThat(registry.scrape()).contains("upsum_aggregator_", "upsum_flusher_", "upsum_top_");
            assertThat(objections()).isEmpty();
        }
    }

    @Test
    void theDefaultNamesDrawThreeObjections() throws Exception {
        TopKeyMetrics.builder("latency", latency::snapshot).build().bindTo(registry);

        assertThat(objections())
                .extracting(line -> line.substring(0, line.indexOf(' ')))
                .containsOnly("upsum_top_count", "upsum_top_sum", "upsum_top_quantile");
    }

    @Test
    void bothSetsOfNamesShareARegistry() {
        TopKeyMetrics.builder("default", latency::snapshot).build().bindTo(registry);
        TopKeyMetrics.builder("renamed", latency::snapshot)
                .prometheusNames()
                .build()
                .bindTo(registry);

        Scrape scrape = new Scrape(registry);
        assertThat(scrape.named("renamed"))
                .hasSize(9)
                .contains(entry("upsum_top_events", 3.0), entry("upsum_top_sum_of_values", 60.0));
        assertThat(scrape.by("q", "upsum_top_quantile_value"))
                .containsOnly(entry("0.5", 20.0), entry("0.9", 30.0), entry("0.99", 30.0));
        assertThat(scrape.named("default")).hasSize(11).containsEntry("upsum_top_quantile 0.5", 20.0);
    }

    private List<String> objections() throws IOException, InterruptedException {
        Path scrape = Files.writeString(directory.resolve("scrape"), registry.scrape());
        Path output = directory.resolve("output");
        Process check = new ProcessBuilder(promtool().toString(), "check", "metrics")
                .redirectInput(scrape.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(check.waitFor(60, TimeUnit.SECONDS)).as("promtool ended").isTrue();
        } finally {
            check.destroyForcibly();
        }
        List<String> lines = Files.readAllLines(output);
        assertThat(check.exitValue() == 0)
                .as("promtool passed, saying %s", lines)
                .isEqualTo(lines.isEmpty());
        return lines;
    }

    /** On the PATH, or where scripts/install-promtool puts it. Without it a test skips, except in CI. */
    private static Path promtool() {
        Path cache = Optional.ofNullable(System.getenv("XDG_CACHE_HOME"))
                .filter(named -> !named.isEmpty())
                .map(Path::of)
                .orElseGet(() -> Path.of(System.getenv().getOrDefault("HOME", ""), ".cache"));
        Optional<Path> program = Stream.concat(
                        Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                                .map(Path::of),
                        Stream.of(cache.resolve("upsum")))
                .map(place -> place.resolve("promtool"))
                .filter(Files::isExecutable)
                .findFirst();
        String reason = "promtool is missing; put it on the PATH, or on Debian run scripts/install-promtool";
        Prerequisites.require(program.isPresent(), reason);
        return program.orElseThrow();
    }
}
