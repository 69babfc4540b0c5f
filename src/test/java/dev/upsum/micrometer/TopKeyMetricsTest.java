package dev.upsum.micrometer;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.Summary;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class TopKeyMetricsTest {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Aggregator<String> plain = Aggregator.builder().build();

    @Test
    void everyStatisticThatIsKeptIsPublished() {
        Aggregator<String> rich = Aggregator.builder()
                .variance()
                .last()
                .distinct(Distinct.longIds())
                .exactQuantiles(100)
                .build();
        rich.offerWithId("a", 10, 1);
        rich.offerWithId("a", 30, 2);
        rich.offerWithId("a", 20, 2);
        plain.offer("a", 5);

        TopKeyMetrics.builder("rich", rich::snapshot).build().bindTo(registry);
        TopKeyMetrics.builder("plain", plain::snapshot).build().bindTo(registry);

        assertThat(new Scrape(registry).named("rich"))
                .containsOnly(
                        entry("upsum_top_count", 3.0),
                        entry("upsum_top_sum", 60.0),
                        entry("upsum_top_min", 10.0),
                        entry("upsum_top_max", 30.0),
                        entry("upsum_top_mean", 20.0),
                        entry("upsum_top_stddev", 10.0),
                        entry("upsum_top_last", 20.0),
                        entry("upsum_top_distinct", 2.0),
                        entry("upsum_top_quantile 0.5", 20.0),
                        entry("upsum_top_quantile 0.9", 30.0),
                        entry("upsum_top_quantile 0.99", 30.0));
        assertThat(new Scrape(registry).named("plain")).hasSize(5);
    }

    @Test
    void keysThatDropOutOfTheTopLeaveTheRegistry() {
        TopKeyMetrics top = TopKeyMetrics.builder("orders", plain::snapshot)
                .top(3, Summary::sum)
                .build();
        top.bindTo(registry);

        for (int key = 1; key <= 300; key++) {
            plain.offer("key " + key, key);
            top.refresh();
            assertThat(registry.getMeters()).hasSize(5 * Math.min(key, 3));
        }
        plain.offer("key 299", 1_000);
        top.refresh();
        assertThat(sums()).isEqualTo(Map.of("key 298", 298.0, "key 299", 1_299.0, "key 300", 300.0));

        plain.drain();
        top.refresh();
        assertThat(new Scrape(registry).size()).isZero();
    }

    @Test
    void awkwardKeysAreScrapedAsWritten() {
        List<String> keys = List.of(
                "",
                " ",
                "a\"b",
                "back\\slash\\",
                "line\nbreak",
                "\r\t\0",
                "x\"} 1\nforged{a=\"b",
                "# HELP",
                "naïve 日本 😀");
        Map<String, Double> expected = new HashMap<>();
        for (String key : keys) {
            expected.put(key, expected.size() + 1.0);
            plain.offer(key, expected.get(key));
        }

        bindAll();

        assertThat(sums()).isEqualTo(expected);
        assertThat(new Scrape(registry).size()).isEqualTo(5 * keys.size());
    }

    @Test
    void keysThatUtf8CannotTellApartKeepTheirOwnSeries() {
        plain.offer("\uD800", 4);
        plain.offer("\uD801", 3);
        plain.offer("?", 2);
        plain.offer("\\uD800", 1);

        bindAll();

        assertThat(sums()).isEqualTo(Map.of("\\uD800", 4.0, "\\uD801", 3.0, "?", 2.0, "\\uD800 #2", 1.0));
    }

    @Test
    void longKeysAreCutButStayApart() {
        plain.offer("😀".repeat(5_000) + "a", 1);
        plain.offer("😀".repeat(5_000) + "b", 2);

        bindAll();

        assertThat(sums().values()).containsExactlyInAnyOrder(1.0, 2.0);
        assertThat(sums().keySet()).allMatch(label -> label.matches("(😀){200}\\.\\.\\.[0-9a-f]{8}"));
    }

    @Test
    void keysWithOneLabelAreNotAddedTogether() {
        plain.offer("/a?x", 3);
        plain.offer("/a?y", 2);
        plain.offer("/a?z", 1);

        TopKeyMetrics.builder("routes", plain::snapshot)
                .top(5, Summary::sum)
                .label(key -> key.substring(0, 2))
                .build()
                .bindTo(registry);

        assertThat(sums()).isEqualTo(Map.of("/a", 3.0, "/a #2", 2.0, "/a #3", 1.0));
    }

    @Test
    void aKeysGaugesFollowItsStatisticsWhenTheSourceIsReplaced() {
        Aggregator<String> sketched = Aggregator.builder().quantiles().build();
        sketched.offer("a", 1);
        plain.offer("a", 2);
        AtomicReference<Aggregator<String>> source = new AtomicReference<>(sketched);
        TopKeyMetrics top =
                TopKeyMetrics.builder("x", () -> source.get().snapshot()).build();
        top.bindTo(registry);

        source.set(plain);
        top.refresh();

        assertThat(new Scrape(registry).named("x")).hasSize(5).containsEntry("upsum_top_sum", 2.0);
    }

    @Test
    @Timeout(30)
    void theTimerWithdrawsKeysWhileTheSourceFailsAndStopsAtClose() throws InterruptedException {
        AtomicBoolean broken = new AtomicBoolean();
        AtomicReference<Thread> refresher = new AtomicReference<>();
        TopKeyMetrics top = TopKeyMetrics.builder("orders", () -> {
                    refresher.set(Thread.currentThread());
                    if (broken.get()) {
                        throw new IllegalStateException("planted by the test");
                    }
                    return plain.snapshot();
                })
                .refreshEvery(Duration.ofMillis(50))
                .build();
        top.bindTo(registry);

        plain.offer("a", 1);
        awaitSums(Map.of("a", 1.0));
        broken.set(true);
        awaitSums(Map.of());
        broken.set(false);
        awaitSums(Map.of("a", 1.0));
        top.close();

        refresher.get().join();
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void mistakesAreRefusedAndPublishNothing() {
        plain.offer("a", 1);
        TopKeyMetricsBuilder<String> builder = TopKeyMetrics.builder("orders", plain::snapshot);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.quantiles(99))
                .withMessageContaining("pass 0.99");
        assertThatIllegalArgumentException().isThrownBy(() -> builder.top(0, Summary::sum));
        assertThatIllegalArgumentException().isThrownBy(() -> builder.refreshEvery(Duration.ZERO));
        assertThatIllegalStateException()
                .isThrownBy(() -> builder.quantiles(0.5).build().bindTo(registry));
        assertThat(registry.getMeters()).isEmpty();
    }

    private void bindAll() {
        TopKeyMetrics.builder("all", plain::snapshot)
                .top(100, Summary::sum)
                .build()
                .bindTo(registry);
    }

    private Map<String, Double> sums() {
        return new Scrape(registry).by("key", "upsum_top_sum");
    }

    private void awaitSums(Map<String, Double> expected) throws InterruptedException {
        while (!sums().equals(expected)) {
            Thread.sleep(5);
        }
    }
}
