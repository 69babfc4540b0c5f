package dev.upsum.examples;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.Rank;
import dev.upsum.postgres.StoredSeries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.sql.DataSource;

/**
 * Meters calls, bytes and users per customer and day. The database goes down, the service restarts while it is down, and the
 * bill still has every call once. Starts a PostgreSQL of its own, from the installed programs.
 */
public final class UsageMetering {
    private static final int CALLS_PER_SHIFT = 500_000;
    private static final KeyCodec<Bucket<Usage>> KEYS = KeyCodec.bucketed(KeyCodec.ofRecord(Usage.class));
    private static final Logger LIBRARY_LOG = Logger.getLogger("dev.upsum");

    record Usage(String customer, String api) {}

    private final SplittableRandom random = new SplittableRandom(1);
    private long bytesServed;

    private UsageMetering() {}

    public static void main(String[] arguments) throws IOException {
        LIBRARY_LOG.setLevel(Level.SEVERE); // the outage below is meant
        Path spool = Files.createTempDirectory("upsum-metering-");
        try (ThrowawayPostgres postgres = ThrowawayPostgres.create()) {
            new UsageMetering().run(postgres, spool);
        } finally {
            LIBRARY_LOG.setLevel(null);
        }
        Files.delete(spool.resolve("lock"));
        Files.delete(spool);
    }

    private void run(ThrowawayPostgres postgres, Path spool) {
        DataSource dataSource = ThrowawayPostgres.dataSource(postgres.url("postgres"));

        Service first = Service.start(dataSource, spool, Duration.ofSeconds(1));
        serve(first);
        first.flusher.flush();
        System.out.println("The database goes down. Calls go on, and then the service stops.");
        postgres.crash();
        serve(first);
        first.flusher.close();
        System.out.println("Batches left in the spool: "
                + first.flusher.health().pendingBatches().size());

        System.out.println("The database and the service start again.");
        postgres.start();
        Service second = Service.start(dataSource, spool, Duration.ofSeconds(20));
        serve(second);
        second.flusher.close();

        printBill(StoredSeries.of(second.store));
    }

    private record Service(
            TimeSeriesAggregator<Usage> meter,
            PostgresStore<Bucket<Usage>> store,
            Flusher<Bucket<Usage>, Summary> flusher) {
        static Service start(DataSource dataSource, Path spool, Duration closeDeadline) {
            TimeSeriesAggregator<Usage> meter =
                    Aggregator.builder().distinct(Distinct.longIds()).buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
            PostgresStore<Bucket<Usage>> store = PostgresStore.builder(dataSource, "usage", KEYS)
                    .createTable()
                    .open(meter);
            Flusher<Bucket<Usage>, Summary> flusher = Flusher.builder(meter, store)
                    .every(Duration.ofSeconds(1))
                    .spoolTo(spool, SnapshotCodec.of(KEYS))
                    .closeWithin(closeDeadline)
                    .start();
            return new Service(meter, store, flusher);
        }
    }

    private void serve(Service service) {
        for (int call = 0; call < CALLS_PER_SHIFT; call++) {
            int customer = random.nextInt(1 + random.nextInt(20));
            Usage usage = new Usage("customer-" + customer, random.nextInt(4) == 0 ? "export" : "search");
            int bytes = 200 + random.nextInt(5_000);
            long user = random.nextInt(2_000 / (1 + customer));
            service.meter.offerWithId(usage, bytes, user);
            bytesServed += bytes;
        }
    }

    private void printBill(StoredSeries<Usage> days) {
        System.out.printf("%n%-12s %-7s %9s %15s %6s%n", "customer", "api", "calls", "bytes", "users");
        for (Map.Entry<Usage, Summary> row : days.top(5, Rank.SUM, Instant.MIN, Instant.MAX)) {
            Summary used = row.getValue();
            System.out.printf(
                    "%-12s %-7s %,9d %,15d %,6d%n",
                    row.getKey().customer(),
                    row.getKey().api(),
                    used.count(),
                    used.sumAsLong(),
                    used.distinctEstimate());
        }
        Summary billed = days.snapshot(Instant.MIN, Instant.MAX).total();
        System.out.printf("%nServed %,d calls and %,d bytes.%n", 3 * CALLS_PER_SHIFT, bytesServed);
        System.out.printf("Billed %,d calls and %,d bytes.%n", billed.count(), billed.sumAsLong());
        if (billed.count() != 3 * CALLS_PER_SHIFT || billed.sumAsLong() != bytesServed) {
            throw new IllegalStateException("the bill is wrong");
        }
    }
}
