package integrations;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Flusher;
import dev.upsum.micrometer.HealthMetrics;
import dev.upsum.micrometer.TopKeyMetrics;
import dev.upsum.postgres.PostgresStore;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import javax.sql.DataSource;

/** Publishes to Micrometer and flushes to a real PostgreSQL, from a module. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        Aggregator<String> visits =
                Aggregator.builder().distinct(Distinct.longIds()).quantiles().build();
        for (long id = 1; id <= 100; id++) {
            visits.offerWithId("a", id, id);
        }
        publish(visits);
        if (ThrowawayPostgres.programs().isPresent() || "true".equals(System.getenv("CI"))) {
            store(visits);
        } else {
            System.out.println("Skipping the store: " + ThrowawayPostgres.MISSING);
        }
    }

    private static void publish(Aggregator<String> visits) {
        MeterRegistry registry = new SimpleMeterRegistry();
        HealthMetrics.ofAggregator("visits", visits::stats).bindTo(registry);
        TopKeyMetrics.builder("visits", visits::snapshot).build().bindTo(registry);

        expect("keys", registry.get("upsum.aggregator.keys").gauge().value(), 1);
        expect("published sum", registry.get("upsum.top.sum").gauge().value(), 5_050);
    }

    private static void store(Aggregator<String> visits) {
        try (ThrowawayPostgres server = ThrowawayPostgres.create("fsync = off")) {
            DataSource dataSource = ThrowawayPostgres.dataSource(server.url("postgres"));
            PostgresStore<String> store = PostgresStore.builder(dataSource, "visits", KeyCodec.strings())
                    .createTable()
                    .open(visits);
            Flusher.builder(visits, store).start().close();

            Summary stored = store.get("a");
            expect("stored sum", stored.sum(), 5_050);
            expect("stored distinct ids", stored.distinctCount(), 100);
        }
    }

    private static void expect(String what, double actual, double expected) {
        if (actual != expected) {
            throw new AssertionError(what + " should be " + expected + ", but was " + actual);
        }
    }
}
