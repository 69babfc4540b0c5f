package dev.upsum.examples.metering;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reports calls around the start of a month, one at a time for each tenant and model, and keeps books of its own. */
final class Gateway {
    private static final Map<String, ZoneId> ZONES =
            Map.of("acme", ZoneId.of("America/New_York"), "himal", ZoneId.of("Asia/Kathmandu"));
    private static final Map<String, BigDecimal> PRICES =
            Map.of("small", new BigDecimal("0.00000015"), "large", new BigDecimal("0.000003"));
    private static final int MOST_CALLS = 20_000;

    private record Sent(Instant time, long tokens, boolean acknowledged) {}

    private record Line(long calls, long tokens) {}

    private record Connection(String tenant, String model, Random random, List<Sent> sent) {}

    private final YearMonth month =
            YearMonth.from(Instant.now().minus(Duration.ofDays(1)).atZone(ZoneOffset.UTC));
    private final List<Connection> connections = new ArrayList<>();
    private final Semaphore acknowledged = new Semaphore(0);

    Gateway() {
        for (String tenant : List.of("acme", "himal")) {
            for (String model : List.of("small", "large")) {
                connections.add(new Connection(tenant, model, new Random(connections.size()), new ArrayList<>()));
            }
        }
    }

    /** Completes once the service has gone. */
    CompletableFuture<Void> reportTo(Service service) {
        return CompletableFuture.allOf(connections.stream()
                .map(connection ->
                        CompletableFuture.runAsync(() -> report(connection, service), task -> new Thread(task).start()))
                .toArray(CompletableFuture<?>[]::new));
    }

    private void report(Connection connection, Service service) {
        Instant start =
                month.atDay(1).atStartOfDay(ZONES.get(connection.tenant)).toInstant();
        String path = "/tenants/" + connection.tenant + "/models/" + connection.model + "/calls";
        for (int call = 0; call < MOST_CALLS; call++) {
            // Many fall on the month's first millisecond, or on the one before it.
            Instant time = start.plusSeconds(600L * connection.random.nextInt(-6, 7))
                    .minusMillis(connection.random.nextInt(2));
            long tokens = connection.random.nextInt(1, 100_000);
            String report = """
                    {"user": "user-%d", "tokens": %d, "millis": 12.5, "failed": false, "time": "%s"}""".formatted(call % 7, tokens, time);
            try {
                assertThat(service.post(path, report).status()).isEqualTo(204);
                connection.sent.add(new Sent(time, tokens, true));
                acknowledged.release();
                Thread.sleep(2);
            } catch (UncheckedIOException | InterruptedException gone) {
                connection.sent.add(new Sent(time, tokens, false));
                return;
            }
        }
    }

    void awaitMore(int calls) throws InterruptedException {
        acknowledged.drainPermits();
        assertThat(acknowledged.tryAcquire(calls, 60, TimeUnit.SECONDS))
                .as("calls are acknowledged")
                .isTrue();
    }

    void checkInvoices(Service service) {
        for (String tenant : ZONES.keySet()) {
            for (YearMonth billed : List.of(month.minusMonths(1), month)) {
                checkInvoice(
                        tenant,
                        billed,
                        service.get("/tenants/" + tenant + "/invoices/" + billed)
                                .json());
            }
        }
    }

    private void checkInvoice(String tenant, YearMonth billed, JsonNode invoice) {
        assertThat(invoice.get("lines").values())
                .extracting(line -> line.get("model").asString())
                .containsExactly("large", "small");
        BigDecimal due = BigDecimal.ZERO;
        for (JsonNode line : invoice.get("lines")) {
            String model = line.get("model").asString();
            List<Sent> sent = connections.stream()
                    .filter(connection -> connection.tenant.equals(tenant) && connection.model.equals(model))
                    .flatMap(connection -> connection.sent.stream())
                    .filter(call ->
                            YearMonth.from(call.time.atZone(ZONES.get(tenant))).equals(billed))
                    .toList();
            Line found = new Line(line.get("calls").asLong(), line.get("tokens").asLong());
            assertThat(found).as("%s of %s in %s", model, tenant, billed).isIn(rightLines(sent));
            BigDecimal cost = PRICES.get(model).multiply(BigDecimal.valueOf(found.tokens));
            assertThat(line.get("cost").asDecimal()).isEqualByComparingTo(cost);
            due = due.add(cost);
        }
        assertThat(invoice.get("due").asDecimal()).isEqualByComparingTo(due.setScale(2, RoundingMode.HALF_UP));
    }

    /** Each acknowledged call once. The one that a connection had under way as a service ended is wholly in or out. */
    private static List<Line> rightLines(List<Sent> sent) {
        List<Line> lines = List.of(new Line(0, 0));
        for (Sent call : sent) {
            Stream<Line> with = lines.stream().map(line -> new Line(line.calls + 1, line.tokens + call.tokens));
            lines = (call.acknowledged ? with : Stream.concat(with, lines.stream())).toList();
        }
        return lines;
    }
}
