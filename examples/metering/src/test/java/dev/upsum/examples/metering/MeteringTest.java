package dev.upsum.examples.metering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.upsum.examples.metering.Service.Answer;
import dev.upsum.fixtures.ThrowawayPostgres;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MeteringTest {
    private static final String CALLS = "/tenants/himal/models/small/calls";
    private static final String QUOTA = "/tenants/himal/models/small/quota";

    @TempDir
    Path home;

    private final Gateway gateway = new Gateway();

    @Test
    void theInvoiceHasEachAcknowledgedCallOnceAfterAnOutageAKillAndARestart() throws Exception {
        assumeTrue(
                ThrowawayPostgres.programs().isPresent() || Boolean.parseBoolean(System.getenv("CI")),
                ThrowawayPostgres.MISSING);
        try (ThrowawayPostgres postgres = ThrowawayPostgres.create()) {
            String url = "--metering.database-url=" + postgres.url("postgres");
            try (Service first = new Service(home, url)) {
                CompletableFuture<Void> reports = gateway.reportTo(first);
                await(() -> metric(first, "upsum_flusher_delivered_batches_total") >= 2);
                postgres.crash();
                await(() -> metric(first, "upsum_flusher_consecutive_failures") > 0);
                gateway.awaitMore(200);
                assertThat(first.get("/tenants/acme/invoices/2027-01").status()).isEqualTo(503);
                first.kill();
                reports.join();
            }
            try (Service second = new Service(home, url)) {
                assertThat(metric(second, "upsum_journal_recovered_batches")).isPositive();
                assertThat(metric(second, "upsum_journal_recovered_events")).isGreaterThanOrEqualTo(200);
                CompletableFuture<Void> reports = gateway.reportTo(second);
                gateway.awaitMore(200);
                postgres.start();
                await(() -> metric(second, "upsum_flusher_delivered_batches_total") >= 3);
                second.stop();
                reports.join();
            }
            // A clean stop leaves nothing behind, so an instance with a journal of its own has it all.
            try (Service other = new Service(Files.createDirectory(home.resolve("other")), url)) {
                gateway.checkInvoices(other);
                checkQuota(other);
                postgres.crash();
                checkQuotaOfARowThatCannotBeLoaded(other);
            }
        }
        assertThatIllegalStateException()
                .isThrownBy(() -> new Service(home).close())
                .withMessageContaining("set metering.database-url");
    }

    @Test
    void withNoDatabaseTheJournalAloneKeepsTheCalls() throws Exception {
        try (Service first = new Service(home)) {
            CompletableFuture<Void> reports = gateway.reportTo(first);
            gateway.awaitMore(400);
            // One that is refused the journal must not mark the directory as having a database.
            assertThatIllegalStateException()
                    .isThrownBy(() -> new Service(home, "--metering.database-url=jdbc:postgresql:never?port=0").close())
                    .withMessageContaining("in use");
            first.kill();
            reports.join();
        }
        try (Service second = new Service(home)) {
            assertThat(metric(second, "upsum_journal_recovered_from_crash")).isOne();
            checkRefusals(second);
            gateway.checkInvoices(second);
            checkQuota(second);
        }
    }

    private static void checkRefusals(Service service) {
        assertRefused(service.post(CALLS, report(-1, Instant.now())), 400, "tokens must be");
        assertRefused(service.post(CALLS, "{\"tokens\": 5}"), 400, "millis");
        assertRefused(service.post(CALLS, report(1, Instant.now()).replace("time", "timestamp")), 400, "timestamp");
        assertRefused(service.post(CALLS, report(1, Instant.EPOCH)), 400, "time must be");
        assertRefused(service.post(CALLS.replace("small", "huge"), report(1, Instant.now())), 404, "no model huge");
        assertRefused(service.get("/tenants/nobody/invoices/2027-01"), 404, "no tenant nobody");
        assertRefused(service.get("/admin/usage?from=2027-01-01T00:01:00Z"), 400, "cuts a bucket");
        assertRefused(service.get("/tenants/acme/invoices/1800-01"), 400, "cuts a bucket");
        assertRefused(service.get("/tenants/acme/invoices/+999999999-12"), 400, "Year");
    }

    private static void assertRefused(Answer answer, int status, String reason) {
        assertThat(answer.status()).isEqualTo(status);
        assertThat(answer.json().get("detail").asString()).contains(reason);
    }

    /** Also that the admin's query shows the same calls. */
    private static void checkQuota(Service service) throws InterruptedException {
        awaitRoomInTheQuarterHour();
        Instant now = Instant.now();
        Instant quarter = Instant.ofEpochSecond(now.getEpochSecond() / 900 * 900);
        service.post(CALLS, report(49_999, now));
        JsonNode rows =
                service.get("/admin/usage?tenant=himal&from=" + quarter).json().get("rows");

        assertThat(rows.values()).singleElement().satisfies(row -> {
            assertThat(row.at("/key/model").asString()).isEqualTo("small");
            assertThat(row.at("/value/tokens").asLong()).isEqualTo(49_999);
            assertThat(row.at("/value/errors").asLong()).isOne();
            assertThat(row.at("/value/users").asLong()).isOne();
            assertThat(row.at("/value/millis/max").asDouble()).isEqualTo(80);
        });
        // The query has flushed the call, so a cache must load it.
        await(() -> service.get(QUOTA).json().get("used").asLong() == 49_999);
        assertThat(service.get(QUOTA).status()).isEqualTo(200);
        service.post(CALLS, report(1, now));
        assertThat(service.get(QUOTA).status()).isEqualTo(429);
        assertThat(service.get(QUOTA.replace("small", "large")).status()).isEqualTo(200);
    }

    private static void checkQuotaOfARowThatCannotBeLoaded(Service service) throws InterruptedException {
        awaitRoomInTheQuarterHour();
        service.post("/tenants/acme/models/large/calls", report(1_000_000, Instant.now()));
        await(() -> metric(service, "upsum_flusher_pending_batches") > 0);

        assertThat(service.get("/tenants/acme/models/large/quota").status()).isEqualTo(429);
    }

    private static void awaitRoomInTheQuarterHour() throws InterruptedException {
        await(() -> Instant.now().getEpochSecond() % 900 < 880);
    }

    private static String report(long tokens, Instant time) {
        return """
                {"user": "u", "tokens": %d, "millis": 80, "failed": true, "time": "%s"}""".formatted(tokens, time);
    }

    private static double metric(Service service, String name) {
        String line = service.get("/actuator/prometheus")
                .body()
                .lines()
                .filter(each -> each.startsWith(name + "{"))
                .findFirst()
                .orElseThrow();
        return Double.parseDouble(line.substring(line.lastIndexOf(' ')));
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(100);
        }
    }
}
