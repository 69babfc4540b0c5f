package dev.upsum.benchmarks.stores;

import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Totals;
import dev.upsum.benchmarks.stores.UsageTable.Request;
import dev.upsum.benchmarks.stores.UsageTable.Usage;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import dev.upsum.postgres.TotalsCache;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Reads of 1,000 keys, each of which has both stored and undrained events, while the cache refreshes every second. */
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms1g", "-Xmx1g"})
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 4, time = 1)
@Measurement(iterations = 4, time = 1)
@State(Scope.Benchmark)
public class CacheBenchmark {
    @Param({"false", "true"})
    public boolean sketches;

    private final List<Usage> keys = UsageTable.keys(100);
    private final SplittableRandom random = new SplittableRandom(2);
    private UsageTable server;
    private CustomAggregator<Usage, Request, Totals> aggregator;
    private Flusher<Usage, Totals> flusher;
    private TotalsCache<Usage, Totals> cache;

    @Setup
    public void fill() throws SQLException {
        server = new UsageTable(sketches);
        aggregator = Aggregator.builder().buildCustom(server.aggregate);
        PostgresTable<Usage, Totals> store = PostgresStore.builder(
                        server.pool, "quotas", KeyCodec.ofRecord(Usage.class))
                .createTable()
                .openFor(aggregator);
        flusher = Flusher.builder(aggregator, store).every(Duration.ofDays(1)).start();
        offerToEachKey(1_000);
        flusher.flush();
        offerToEachKey(20);
        cache = TotalsCache.builder(store, flusher)
                .refreshEvery(Duration.ofSeconds(1))
                .start();
        cache.load(keys);
    }

    private void offerToEachKey(int events) {
        for (int i = 0; i < events; i++) {
            keys.forEach(key -> aggregator.offer(key, server.nextRequest()));
        }
    }

    @TearDown
    public void stop() {
        cache.close();
        flusher.close();
        server.close();
    }

    @Benchmark
    public long fromTheCache() {
        return cache.get(keys.get(random.nextInt(keys.size()))).orElseThrow().get(UsageTable.TOKENS);
    }

    @Benchmark
    public long fromTheAggregator() {
        return aggregator.get(keys.get(random.nextInt(keys.size()))).get(UsageTable.TOKENS);
    }
}
