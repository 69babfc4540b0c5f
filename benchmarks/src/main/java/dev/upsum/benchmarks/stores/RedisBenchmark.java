package dev.upsum.benchmarks.stores;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.fixtures.ThrowawayServer;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.redis.RedisStore;
import java.io.IOException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.UnifiedJedis;

/** Sums of 10,000 keys. Each fork starts a new server that syncs its log every second, and ends by checking the sum. */
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"})
@OutputTimeUnit(TimeUnit.SECONDS)
@Warmup(iterations = 2, time = 2)
@Measurement(iterations = 3, time = 2)
@State(Scope.Benchmark)
public class RedisBenchmark {
    private static final String[] KEYS =
            IntStream.range(0, 10_000).mapToObj(i -> "key" + i).toArray(String[]::new);
    private static final int STREAM_EVENTS = 200_000_000;
    private static final int PIPELINE = 100;
    private static final int CONNECTIONS = 8;
    private static final String OWN_HASH = "sums";

    private final Aggregator<String> sums = Aggregator.builder().build();
    private final LongAdder offered = new LongAdder();
    private ThrowawayServer server;
    private UnifiedJedis redis;
    private RedisStore<String, Summary> store;

    @Setup
    public void start() throws IOException {
        server = ThrowawayServer.redis("appendonly yes", "slowlog-log-slower-than 100", "slowlog-max-len 100000");
        redis = RedisClient.create("127.0.0.1", server.port, "default", server.password);
        store = RedisStore.builder(redis, "sums", KeyCodec.strings(), sums)
                .rankBy("sum", Summary::sum)
                .open();
    }

    /** From the first offer until the last event is stored. One call outlasts the iteration's time. */
    @Benchmark
    @Warmup(iterations = 1, time = 1)
    @Measurement(iterations = 3, time = 1)
    @OperationsPerInvocation(STREAM_EVENTS)
    public void offerAndStore() {
        SplittableRandom random = new SplittableRandom(1);
        Flusher<String, Summary> flusher =
                Flusher.builder(sums, store).every(Duration.ofSeconds(1)).start();
        try (flusher) {
            for (int event = 0; event < STREAM_EVENTS; event++) {
                sums.offer(KEYS[random.nextInt(KEYS.length)], 3);
            }
        }
        offered.add(3L * STREAM_EVENTS);
    }

    @Benchmark
    @Threads(CONNECTIONS)
    public void incrementEachEvent() {
        redis.hincrBy(OWN_HASH, KEYS[ThreadLocalRandom.current().nextInt(KEYS.length)], 3);
        offered.add(3);
    }

    @Benchmark
    @Threads(CONNECTIONS)
    @OperationsPerInvocation(PIPELINE)
    public void incrementInPipelines() {
        try (AbstractPipeline pipeline = redis.pipelined()) {
            for (int event = 0; event < PIPELINE; event++) {
                pipeline.hincrBy(OWN_HASH, KEYS[ThreadLocalRandom.current().nextInt(KEYS.length)], 3);
            }
        }
        offered.add(3L * PIPELINE);
    }

    /** By the server's own log. */
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Longest {
        public double millis;
    }

    /** One call outlasts the iteration's time. */
    @Benchmark
    @Warmup(iterations = 1, time = 1, timeUnit = TimeUnit.MILLISECONDS)
    @Measurement(iterations = 10, time = 1, timeUnit = TimeUnit.MILLISECONDS)
    public void longestScript(Longest longest) {
        try (Jedis admin = new Jedis("127.0.0.1", server.port)) {
            admin.auth(server.password);
            admin.slowlogReset();
            IntStream.range(0, 100_000).forEach(i -> sums.offer("key" + i, 1));
            store.write(Batch.of(sums.drain()));
            offered.add(100_000);
            longest.millis = admin.slowlogGet(100_000).stream()
                            .mapToLong(entry -> entry.getExecutionTime())
                            .max()
                            .orElseThrow()
                    / 1e3;
        }
    }

    @TearDown
    public void checkAndStop() {
        long stored = store.select().total().sumAsLong()
                + redis.hvals(OWN_HASH).stream().mapToLong(Long::parseLong).sum();
        redis.close();
        server.close();
        if (stored != offered.sum()) {
            throw new IllegalStateException("stored " + stored + " of " + offered);
        }
    }
}
