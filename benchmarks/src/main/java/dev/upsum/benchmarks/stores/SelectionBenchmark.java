package dev.upsum.benchmarks.stores;

import dev.upsum.Bucket;
import dev.upsum.Totals;
import dev.upsum.benchmarks.stores.UsageTable.Usage;
import dev.upsum.store.Selection;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A selection, and the SQL that one would write for it. Both read every column of every row of the answer. */
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
// A query runs most of its code once, and the compiler waits for thousands of calls.
@Warmup(iterations = 4, time = 5)
@Measurement(iterations = 8, time = 1)
@State(Scope.Benchmark)
public class SelectionBenchmark {
    private static final String TENANT = "tenant1042";
    private static final String ONE_TENANT = "tenant = '" + TENANT + "'";
    private static final Instant FROM = Instant.parse("2030-01-02T00:00:00Z");
    private static final String TWO_DAYS = "bucket >= '2030-01-02Z' AND bucket < '2030-01-04Z'";
    private static final String SUMS = "sum(tokens), sum(count), sum(errors), sum(cost)";

    public enum Question {
        TOTAL,
        SERIES,
        ROWS,
        GROUPS
    }

    record Tenant(String tenant) {}

    @Param
    public Question question;

    @Param({"false", "true"})
    public boolean sketches;

    private UsageTable table;

    @Setup
    public void fill() throws SQLException {
        table = new UsageTable(sketches);
        table.offer(sketches ? 100 : 1_000, UsageTable.HOURS, sketches ? 10 : 1);
        table.flush();
        table.execute("VACUUM ANALYZE usage");
        table.execute("CHECKPOINT");
    }

    @TearDown
    public void stop() {
        table.close();
    }

    @Benchmark
    public void ask(Turns turns) throws SQLException {
        turns.take(this::select, this::queryByHand);
    }

    private long select() {
        Selection<Bucket<Usage>, Totals> all = table.store.select();
        Selection<Bucket<Usage>, Totals> tenant = all.where("tenant", TENANT);
        Collection<Totals> answer = switch (question) {
            case TOTAL -> List.of(tenant.total());
            case SERIES -> tenant.series().values();
            case ROWS -> tenant.snapshot().asMap().values();
            case GROUPS ->
                all.between(FROM, FROM.plus(Duration.ofDays(2)))
                        .groupBy(Tenant.class)
                        .asMap()
                        .values();
        };
        return answer.stream()
                .mapToLong(totals -> totals.get(UsageTable.TOKENS))
                .sum();
    }

    private long queryByHand() throws SQLException {
        String sql = switch (question) {
            case TOTAL -> grouped("tenant", ONE_TENANT);
            case SERIES -> grouped("bucket", ONE_TENANT);
            case ROWS -> "SELECT tokens, * FROM usage WHERE " + ONE_TENANT;
            case GROUPS -> grouped("tenant", TWO_DAYS);
        };
        long tokens = 0;
        try (Connection connection = table.pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql);
                ResultSet rows = statement.executeQuery()) {
            List<Object> cells = new ArrayList<>();
            int columns = rows.getMetaData().getColumnCount();
            while (rows.next()) {
                tokens += rows.getLong(1);
                cells.clear();
                for (int column = 2; column <= columns; column++) {
                    Object cell = rows.getObject(column);
                    cells.add(cell instanceof Array array ? array.getArray() : cell);
                }
            }
            return cells.isEmpty() ? -1 : tokens;
        }
    }

    private String grouped(String group, String condition) {
        if (!sketches) {
            return "SELECT %s, %s FROM usage WHERE %s GROUP BY %2$s".formatted(SUMS, group, condition);
        }
        return """
                SELECT * FROM (
                    SELECT %1$s, sum(size_count), sum(size_sum), min(size_min), max(size_max), hll_union_agg(users), %2$s
                    FROM usage WHERE %3$s GROUP BY %2$s) AS sums
                JOIN (
                    SELECT %2$s, array_agg(bin), array_agg(events) FROM (
                        SELECT %2$s, bin, sum(events)::bigint AS events
                        FROM usage, unnest(size_bins, size_bin_counts) AS each (bin, events) WHERE %3$s GROUP BY %2$s, bin) AS summed
                    GROUP BY %2$s) AS bins ON sums.%2$s = bins.%2$s""".formatted(SUMS, group, condition);
    }
}
