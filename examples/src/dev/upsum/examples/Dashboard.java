package dev.upsum.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import dev.upsum.CustomAggregator;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.Totals;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Serves the live page, and the figures that it asks for each second. */
final class Dashboard implements HttpHandler {
    static final String PATH = "/dashboard/";
    private static final Duration CHARTED = Duration.ofMinutes(1);
    private static final int TOP_ROUTES = 8;

    private final CustomAggregator<String, ?, Totals> byRoute;
    private final TimeSeriesAggregator<String> bySecond;

    Dashboard(CustomAggregator<String, ?, Totals> byRoute, TimeSeriesAggregator<String> bySecond) {
        this.byRoute = byRoute;
        this.bySecond = bySecond;
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            switch (exchange.getRequestURI().getPath().substring(PATH.length())) {
                case "" -> send(exchange, "text/html", resource("dashboard.html"));
                case "dashboard.css" -> send(exchange, "text/css", resource("dashboard.css"));
                case "dashboard.js" -> send(exchange, "text/javascript", resource("dashboard.js"));
                case "figures" -> send(exchange, "application/json", figures().getBytes(UTF_8));
                default -> exchange.sendResponseHeaders(HttpURLConnection.HTTP_NOT_FOUND, -1);
            }
        }
    }

    private String figures() {
        // The current second is left out: it is still filling, and would look like a drop in traffic.
        Instant end = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        String seconds = bySecond.series(LatencyService.ALL_ROUTES, end.minus(CHARTED), end).values().stream()
                .map(second -> "{" + latency(second) + "}")
                .collect(joining(","));

        Snapshot<String, Totals> snapshot = byRoute.snapshot();
        String routes = snapshot.top(TOP_ROUTES, Totals::count).stream()
                .map(entry -> route(entry.getKey(), entry.getValue()))
                .collect(joining(","));
        return "{\"total\":%s,\"routes\":[%s],\"seconds\":[%s]}"
                .formatted(route(LatencyService.ALL_ROUTES, snapshot.total()), routes, seconds);
    }

    private static String route(String name, Totals totals) {
        return "{\"name\":%s,\"visitors\":%s,%s}"
                .formatted(
                        quoted(name), totals.get(LatencyService.VISITORS), latency(totals.get(LatencyService.MILLIS)));
    }

    private static String latency(Summary summary) {
        return summary.count() == 0
                ? "\"requests\":0,\"p50\":null,\"p99\":null"
                : "\"requests\":%s,\"p50\":%s,\"p99\":%s"
                        .formatted(summary.count(), summary.quantile(0.5), summary.quantile(0.99));
    }

    /** A JSON string with every character escaped, which is right whatever the text holds. */
    private static String quoted(String text) {
        return text.chars().mapToObj("\\u%04x"::formatted).collect(joining("", "\"", "\""));
    }

    private static byte[] resource(String name) throws IOException {
        try (InputStream in = Dashboard.class.getResourceAsStream(name)) {
            return in.readAllBytes();
        }
    }

    private static void send(HttpExchange exchange, String type, byte[] body) throws IOException {
        exchange.getResponseHeaders().set("Content-Type", type + "; charset=utf-8");
        exchange.getResponseHeaders().set("Content-Security-Policy", "default-src 'self'; img-src data:");
        exchange.getResponseHeaders().set("Cache-Control", "no-store");
        exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, body.length);
        exchange.getResponseBody().write(body);
    }
}
