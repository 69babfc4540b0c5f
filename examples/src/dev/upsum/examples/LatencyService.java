package dev.upsum.examples;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Measure;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.Totals;
import dev.upsum.WhenFull;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * An HTTP service that keeps several measures of its own requests. It sends itself some requests, prints a table and
 * exits. With {@code --dashboard} it keeps running and serves a live page.
 */
public final class LatencyService implements AutoCloseable {
    static final String VISITOR_HEADER = "X-Visitor";
    static final String ALL_ROUTES = "all";
    static final int REQUESTS = 2_000;
    private static final int LONGEST_ROUTE = 80;

    record Request(String visitor, int status, BigDecimal revenue, double millis) {}

    static final Measure<Request, Long> VISITORS = Measure.distinctText("visitors", Request::visitor);
    static final Measure<Request, Long> ERRORS = Measure.countIf("errors", request -> request.status() >= 400);
    static final Measure<Request, BigDecimal> REVENUE = Measure.sumDecimal("revenue", 2, Request::revenue);
    static final Measure<Request, Summary> MILLIS =
            Measure.summary("millis", Aggregator.builder().quantiles(), Request::millis);

    // Clients choose the paths, so the number of keys needs a cap.
    private final CustomAggregator<String, Request, Totals> byRoute = Aggregator.builder()
            .maxKeys(1_000, WhenFull.FOLD)
            .buildCustom(Aggregates.allOf(VISITORS, ERRORS, REVENUE, MILLIS));
    private final TimeSeriesAggregator<String> bySecond = Aggregator.builder()
            .quantiles()
            .buildTimeSeries(TimeBuckets.of(Duration.ofSeconds(1)).retain(Duration.ofMinutes(2)));

    private final ExecutorService handlers = Executors.newFixedThreadPool(16);
    private final HttpServer server;

    @SuppressWarnings("AddressSelection") // A literal address has no alternatives.
    LatencyService() throws IOException {
        // Without this, the JDK's server holds small responses back for 40 ms.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", this::handle);
        server.createContext(Dashboard.PATH, new Dashboard(byRoute, bySecond));
        server.setExecutor(handlers);
        server.start();
    }

    public static void main(String[] args) throws Exception {
        boolean live = List.of(args).equals(List.of("--dashboard"));
        if (!live && args.length > 0) {
            System.err.println("unknown arguments " + List.of(args) + "; pass --dashboard or nothing");
            System.exit(2);
        }
        try (LatencyService service = new LatencyService()) {
            Visitors visitors = new Visitors(service.address());
            if (live) {
                System.out.println("Open " + service.address().resolve(Dashboard.PATH) + " (Ctrl-C stops the service)");
                visitors.browseForever();
            } else {
                visitors.browse(REQUESTS);
                System.out.print(service.table());
            }
        }
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            String route = path.substring(0, Math.min(path.length(), LONGEST_ROUTE));
            String visitor = exchange.getRequestHeaders().getFirst(VISITOR_HEADER);

            long start = System.nanoTime();
            int status = Shop.serve(route);
            double millis = (System.nanoTime() - start) / 1e6;

            byRoute.offer(route, new Request(visitor, status, Shop.revenueOf(route), millis));
            bySecond.offer(ALL_ROUTES, millis);
            exchange.sendResponseHeaders(status, -1);
        }
    }

    URI address() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    String table() {
        Snapshot<String, Totals> snapshot = byRoute.snapshot();
        StringBuilder table = new StringBuilder(
                "route       requests  visitors  errors   revenue  mean ms   p50 ms   p99 ms   max ms\n");
        for (var entry : snapshot.top(10, Totals::count)) {
            table.append(row(entry.getKey(), entry.getValue()));
        }
        return table.append(row(ALL_ROUTES, snapshot.total())).toString();
    }

    private static String row(String route, Totals totals) {
        Summary latency = totals.get(MILLIS);
        return String.format(
                Locale.ROOT,
                "%-11s %8d %9d %7d %9s %8.2f %8.2f %8.2f %8.2f\n",
                route,
                totals.count(),
                totals.get(VISITORS),
                totals.get(ERRORS),
                totals.get(REVENUE),
                latency.mean(),
                latency.quantile(0.5),
                latency.quantile(0.99),
                latency.max());
    }

    @Override
    public void close() {
        server.stop(0);
        handlers.shutdown();
    }
}
