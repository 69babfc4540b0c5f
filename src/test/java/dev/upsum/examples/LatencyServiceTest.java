package dev.upsum.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LatencyServiceTest {
    @Test
    void printsEveryRequestOnceAndExitsByItself() throws Exception {
        Process service = start();
        try {
            assertThat(service.waitFor(60, TimeUnit.SECONDS)).isTrue();
            assertThat(service.exitValue()).isZero();
            List<List<String>> rows = rowsOf(service.inputReader().lines().toList());

            assertThat(rows)
                    .extracting(row -> row.get(0))
                    .containsExactlyInAnyOrder("/", "/products", "/search", "/cart", "/login", "/checkout", "all");
            assertThat(rows.get(6)).startsWith("all", "2000");
            assertThat(rows.stream()
                            .limit(6)
                            .mapToInt(row -> Integer.parseInt(row.get(1)))
                            .sum())
                    .isEqualTo(2000);
            for (List<String> row : rows) {
                List<Double> p50P99Max =
                        row.subList(6, 9).stream().map(Double::valueOf).toList();
                assertThat(p50P99Max).isSorted().allMatch(millis -> millis > 0);
            }
        } finally {
            service.destroyForcibly();
        }
    }

    @Test
    void keepsEveryMeasureByRoute() throws Exception {
        try (LatencyService service = new LatencyService()) {
            Visitors visitors = new Visitors(service.address());
            for (String visitor : List.of("a", "b", "a")) {
                assertThat(visitors.visit("/checkout", visitor)).isEqualTo(204);
            }
            assertThat(visitors.visit("/missing", "c")).isEqualTo(404);

            assertThat(rowsOf(service.table().lines().toList()))
                    .extracting(row -> String.join(" ", row.subList(0, 5)))
                    .containsExactly("/checkout 3 2 0 59.97", "/missing 1 1 1 0.00", "all 4 3 1 59.97");
        }
    }

    @Test
    void theDashboardFlagServesALivePageThatShowsKeysAsText(@TempDir Path directory) throws Exception {
        Chromium chromium = Chromium.onPath();
        Process service = start("--dashboard");
        try {
            Matcher address = Pattern.compile("http://127\\.0\\.0\\.1:\\S+")
                    .matcher(service.inputReader().readLine());
            assertThat(address.find()).isTrue();
            URI page = URI.create(address.group());
            Visitors visitors = new Visitors(page);
            for (String visitor : List.of("a", "b", "a")) {
                visitors.visit("/%3Cb%3E%22bold%22%5C%20%C3%A9%3C/b%3E", visitor);
            }
            Thread.sleep(1_000); // The charts show only seconds that have ended.

            String dom = chromium.domAfterThreeSeconds(page, directory);

            assertThat(dom)
                    .containsPattern("data-updates=\"[2-9]\">Live<")
                    .containsPattern("id=\"visitors\">[1-9]")
                    .contains(
                            "<td>/products</td>", "class=\"line requests\"", "class=\"line p50\"", "class=\"line p99\"")
                    .containsPattern(Pattern.quote("<td>/&lt;b&gt;\"bold\"\\ é&lt;/b&gt;</td>")
                            + "<td><div[^>]*></div></td><td>3</td><td>2</td>")
                    .doesNotContain("<b>", "NaN", "http://", "https://");
        } finally {
            service.destroyForcibly();
        }
    }

    private static Process start(String... arguments) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(
                List.of(java, "-cp", System.getProperty("java.class.path"), LatencyService.class.getName()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static List<List<String>> rowsOf(List<String> table) {
        assertThat(table.get(0)).startsWith("route").contains("p99");
        return table.stream().skip(1).map(line -> List.of(line.split(" +"))).toList();
    }
}
