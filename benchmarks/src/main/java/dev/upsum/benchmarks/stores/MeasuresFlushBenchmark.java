package dev.upsum.benchmarks.stores;

import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A million rows of measures with record keys and buckets, flushed and upserted by the server itself in turn. */
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 16, time = 1)
@State(Scope.Benchmark)
public class MeasuresFlushBenchmark {
    private static final int TENANTS = 1_000;
    private static final String EVERY_ROW = """
            INSERT INTO usage (tenant, model, bucket, count, errors, tokens, cost)
            SELECT 'tenant' || (1000 + i / 1000), 'model' || i / 100 % 10, timestamptz '2030-01-01Z' + i % 100 * interval '1 hour',
                   1, 0, i % 4000, 0.000125000
            FROM generate_series(0, 999999) AS i
            ON CONFLICT (tenant, model, bucket, sha256(decode(escaped_key, 'escape'))) DO UPDATE SET count = usage.count + excluded.count,
                errors = usage.errors + excluded.errors, tokens = usage.tokens + excluded.tokens, cost = usage.cost + excluded.cost""";

    private UsageTable table;
    private long events;

    @Setup
    public void fill() throws SQLException {
        table = new UsageTable(false);
        offerEveryRow();
        table.flush();
    }

    @Setup(Level.Invocation)
    public void offerEveryRow() {
        table.offer(TENANTS, UsageTable.HOURS, 1);
        events += TENANTS * UsageTable.MODELS * UsageTable.HOURS;
    }

    @Benchmark
    public void flush(Turns turns) throws SQLException {
        turns.take(
                () -> {
                    table.flush();
                    return 0;
                },
                () -> {
                    table.execute(EVERY_ROW);
                    return 0;
                });
        events += TENANTS * UsageTable.MODELS * UsageTable.HOURS;
    }

    @TearDown
    public void checkAndStop() {
        try (UsageTable own = table) {
            long stored = own.store
                    .select()
                    .between(UsageTable.START, UsageTable.START.plusSeconds(3_600L * UsageTable.HOURS))
                    .total()
                    .count();
            if (stored != events) {
                throw new IllegalStateException("stored " + stored + " of " + events + " events");
            }
        }
    }
}
