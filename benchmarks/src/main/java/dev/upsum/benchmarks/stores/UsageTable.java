package dev.upsum.benchmarks.stores;

import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Batch;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** A new durable server with a table {@code usage}: tenants, ten models and a hundred hours. */
final class UsageTable implements AutoCloseable {
    static final int MODELS = 10;
    static final int HOURS = 100;
    static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    static final Measure<Request, Long> TOKENS = Measure.sumLong("tokens", Request::tokens);

    private static final BigDecimal COST = new BigDecimal("0.000125");

    record Usage(String tenant, String model) {}

    record Request(long tokens, long user) {}

    final HikariDataSource pool = new HikariDataSource();
    final Aggregate<Request, ?, Totals> aggregate;
    final CustomTimeSeries<Usage, Request, Totals> hourly;
    final PostgresTable<Bucket<Usage>, Totals> store;

    private final ThrowawayPostgres cluster = ThrowawayPostgres.create("shared_buffers = 1GB", "max_wal_size = 8GB");
    private final SplittableRandom random = new SplittableRandom(1);

    UsageTable(boolean sketches) throws SQLException {
        pool.setJdbcUrl(cluster.url("postgres"));
        pool.setMaximumPoolSize(3);
        List<Measure<Request, ?>> measures = new ArrayList<>(List.of(
                Measure.countIf("errors", request -> request.tokens % 16 == 0),
                TOKENS,
                Measure.sumDecimal("cost", 9, request -> COST)));
        if (sketches) {
            execute("CREATE EXTENSION hll");
            measures.add(Measure.summary("size", Aggregator.builder().quantiles(), Request::tokens));
            measures.add(Measure.distinctLong("users", Request::user));
        }
        aggregate = Aggregates.allOf(measures);
        hourly = Aggregator.builder().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC), aggregate);
        store = PostgresStore.builder(pool, "usage", KeyCodec.bucketed(KeyCodec.ofRecord(Usage.class)))
                .createTable()
                .openFor(hourly);
    }

    static List<Usage> keys(int tenants) {
        return IntStream.range(0, tenants * MODELS)
                .mapToObj(i -> new Usage("tenant" + (1_000 + i / MODELS), "model" + i % MODELS))
                .toList();
    }

    void offer(int tenants, int hours, int eventsEach) {
        List<Usage> keys = keys(tenants);
        for (int hour = 0; hour < hours; hour++) {
            for (Usage key : keys) {
                for (int event = 0; event < eventsEach; event++) {
                    hourly.offer(key, nextRequest(), START.plusSeconds(3_600L * hour));
                }
            }
        }
    }

    Request nextRequest() {
        return new Request(random.nextInt(1, 4_000), random.nextInt(100_000));
    }

    void flush() {
        store.write(Batch.of(hourly.drain()));
    }

    void execute(String sql) throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    public void close() {
        pool.close();
        cluster.close();
    }
}
