package dev.upsum.benchmarks;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.Summary;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;

/** Running totals for a million keys. Each fork starts a new durable server, and fills the table before it measures, which also warms up the long benchmarks. */
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
@OutputTimeUnit(TimeUnit.SECONDS)
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 4, time = 1)
public class PostgresBenchmark {
    private static final int KEYS = 1_000_000;
    private static final int LARGEST_VALUE = 100_000_000;
    private static final int STREAM_EVENTS = 50_000_000;
    private static final int BATCH = 100;
    private static final int CONNECTIONS = 8;
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private static final String MERGE =
            "DO UPDATE SET count = totals.count + excluded.count, sum = totals.sum + excluded.sum,"
                    + " min = least(totals.min, excluded.min), max = greatest(totals.max, excluded.max)";
    private static final String EVERY_KEY = "INSERT INTO totals (key, count, sum, min, max)"
            + " SELECT i, 1, i, i, i FROM generate_series(0::bigint, " + (KEYS - 1) + ") AS i";

    /** A server, and the number of events that its table must hold in the end. */
    static final class Server {
        final ThrowawayPostgres cluster = ThrowawayPostgres.create("shared_buffers = 1GB", "max_wal_size = 8GB");
        final DataSource dataSource = ThrowawayPostgres.dataSource(cluster.url("postgres"));
        final LongAdder events = new LongAdder();

        void execute(String sql) throws SQLException {
            try (Connection connection = dataSource.getConnection();
                    Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        }

        void checkAndStop() throws SQLException {
            try (cluster;
                    Connection connection = dataSource.getConnection();
                    Statement statement = connection.createStatement();
                    ResultSet stored = statement.executeQuery("SELECT sum(count) FROM totals")) {
                if (!stored.next() || stored.getLong(1) != events.sum()) {
                    throw new IllegalStateException("stored " + stored.getLong(1) + " of " + events + " events");
                }
            }
        }
    }

    /** The leanest table that a team would write for itself. */
    @State(Scope.Benchmark)
    public static class OwnTable {
        Server server;

        @Setup
        public void create() throws SQLException {
            server = new Server();
            server.execute(
                    "CREATE TABLE totals (key bigint PRIMARY KEY, count bigint, sum bigint, min bigint, max bigint)"
                            + " WITH (fillfactor = 70); " + EVERY_KEY);
            server.events.add(KEYS);
        }

        @TearDown
        public void stop() throws SQLException {
            server.checkAndStop();
        }
    }

    @State(Scope.Thread)
    public static class Client {
        final SplittableRandom random = new SplittableRandom();
        Connection connection;
        PreparedStatement upsert;

        @Setup
        public void connect(OwnTable table) throws SQLException {
            connection = table.server.dataSource.getConnection();
            upsert =
                    connection.prepareStatement("INSERT INTO totals VALUES (?, 1, ?, ?, ?) ON CONFLICT (key) " + MERGE);
        }

        void bind(long key) throws SQLException {
            long value = 1L + random.nextInt(LARGEST_VALUE);
            upsert.setLong(1, key);
            for (int parameter = 2; parameter <= 4; parameter++) {
                upsert.setLong(parameter, value);
            }
        }

        @TearDown
        public void disconnect() throws SQLException {
            connection.close();
        }
    }

    @State(Scope.Benchmark)
    public static class UpsumTable {
        final LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        final SplittableRandom random = new SplittableRandom(1);
        Server server;
        PostgresStore<Long> store;

        @Setup
        public void create() {
            server = new Server();
            store = PostgresStore.builder(server.dataSource, "totals", KeyCodec.longs())
                    .createTable()
                    .open(aggregator);
            offerEveryKey();
            store.write(Batch.of(aggregator.drain()));
        }

        void offerEveryKey() {
            for (long key = 0; key < KEYS; key++) {
                aggregator.offer(key, key);
            }
            server.events.add(KEYS);
        }

        Flusher<Long, Summary> flushEvery(Duration period) {
            return Flusher.builder(aggregator, store)
                    .every(period)
                    .closeWithin(PATIENCE)
                    .start();
        }

        @TearDown
        public void stop() throws SQLException {
            server.checkAndStop();
        }
    }

    @State(Scope.Benchmark)
    public static class FullAggregator {
        @Setup(Level.Iteration)
        public void fill(UpsumTable table) {
            table.offerEveryKey();
        }
    }

    @State(Scope.Benchmark)
    public static class Offers {
        @Param({"false", "true"})
        public boolean flushing;

        final SplittableRandom random = new SplittableRandom(2);
        LongAggregator aggregator;
        long offered;
        private UpsumTable table;
        private Flusher<Long, Summary> flusher;

        @Setup
        public void start() {
            table = new UpsumTable();
            aggregator = table.aggregator;
            if (flushing) {
                table.create();
                table.offerEveryKey();
                flusher = table.flushEvery(Duration.ofMillis(1));
            }
        }

        @TearDown
        public void stop() throws SQLException {
            if (flushing) {
                flusher.close();
                table.server.events.add(offered);
                table.stop();
            }
        }
    }

    @Benchmark
    @Threads(CONNECTIONS)
    @Measurement(iterations = 5, time = 2)
    public void upsertEachEvent(OwnTable table, Client client) throws SQLException {
        client.bind(client.random.nextInt(KEYS));
        client.upsert.executeUpdate();
        table.server.events.increment();
    }

    /** One round trip and one commit. Sorted, or the connections would deadlock. */
    @Benchmark
    @Threads(CONNECTIONS)
    @OperationsPerInvocation(BATCH)
    public void upsertInBatches(OwnTable table, Client client) throws SQLException {
        long[] keys = client.random.longs(BATCH, 0, KEYS).toArray();
        Arrays.sort(keys);
        for (long key : keys) {
            client.bind(key);
            client.upsert.addBatch();
        }
        client.upsert.executeBatch();
        table.server.events.add(BATCH);
    }

    /** From the first offer until the last event is committed. One call outlasts the iteration's time. */
    @Benchmark
    @Warmup(iterations = 0)
    @Measurement(iterations = 3, time = 1)
    @OperationsPerInvocation(STREAM_EVENTS)
    public void offerAndStore(UpsumTable table) {
        Flusher<Long, Summary> flusher = table.flushEvery(Duration.ofSeconds(5));
        try (flusher) {
            for (int event = 0; event < STREAM_EVENTS; event++) {
                table.aggregator.offer(table.random.nextInt(KEYS), 1L + table.random.nextInt(LARGEST_VALUE));
            }
        }
        table.server.events.add(STREAM_EVENTS);
    }

    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    @Warmup(iterations = 0)
    @Measurement(iterations = 3)
    public void flushEveryKey(UpsumTable table, FullAggregator filled) {
        table.flushEvery(PATIENCE).close();
    }

    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    @Warmup(iterations = 0)
    @Measurement(iterations = 3)
    public void upsertEveryKeyInTheServer(UpsumTable table) throws SQLException {
        table.server.execute(EVERY_KEY + " ON CONFLICT (key, sha256(decode(escaped_key, 'escape'))) " + MERGE);
        table.server.events.add(KEYS);
    }

    @Benchmark
    @Measurement(iterations = 4, time = 2)
    public void offer(Offers offers) {
        offers.aggregator.offer(offers.random.nextInt(KEYS), 1L + offers.random.nextInt(LARGEST_VALUE));
        offers.offered++;
    }
}
