package dev.upsum.benchmarks.flink;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import dev.upsum.flink.FlinkAggregate;
import dev.upsum.flink.LocalGlobal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.MersenneTwister;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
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
import org.openjdk.jmh.annotations.Warmup;

/** One bounded job per iteration, from submission to its end, on a cluster that is already up. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(FlinkBenchmark.EVENTS)
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms3g", "-Xmx3g", "-XX:+UseParallelGC"})
@Warmup(iterations = 3)
@Measurement(iterations = 4)
public class FlinkBenchmark {
    static final int EVENTS = 8_000_000;

    private static final int PARALLELISM = 2;
    private static final int EVENTS_PER_TASK = EVENTS / PARALLELISM;
    private static final Duration WINDOW = Duration.ofMinutes(1);
    private static final long INPUT_MILLIS = WINDOW.multipliedBy(2).toMillis();

    // The tasks run in this JVM, and reach the input and the check through these.
    private static final int[] KEYS = new int[EVENTS];
    private static final int[] VALUES =
            new SplittableRandom(1).ints(EVENTS, 1, 100_000_001).toArray();
    private static final LongAdder SUM_OF_ROWS = new LongAdder();

    @Param("1000000")
    int keys;

    /** Otherwise all keys are equally likely. */
    @Param("true")
    boolean skewed;

    private MiniCluster cluster;

    @Setup
    public void start() throws Exception {
        ZipfDistribution ranks = new ZipfDistribution(new MersenneTwister(2), keys, 1.1);
        SplittableRandom even = new SplittableRandom(2);
        Arrays.setAll(KEYS, i -> skewed ? ranks.sample() : even.nextInt(keys));
        Configuration config = new Configuration();
        for (String address : List.of(
                "rest.address",
                "rest.bind-address",
                "jobmanager.rpc.address",
                "jobmanager.bind-host",
                "taskmanager.host",
                "taskmanager.bind-host")) {
            config.setString(address, "127.0.0.1");
        }
        config.setString("rest.bind-port", "0");
        cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setNumTaskManagers(PARALLELISM)
                .setNumSlotsPerTaskManager(1)
                .build());
        cluster.start();
    }

    @Benchmark
    public void localGlobal() throws Exception {
        FlinkAggregate<Tuple2<Long, Long>, Summary> summary =
                FlinkAggregate.summarizing(Aggregator.builder(), event -> event.f1);
        run(
                LocalGlobal.of("totals", events(), event -> event.f0, Types.LONG)
                        .inWindows(TumblingEventTimeWindows.of(WINDOW), summary),
                row -> tally(row.f3.sumAsLong()));
    }

    @Benchmark
    public void keyByAggregate() throws Exception {
        run(
                events().keyBy(event -> event.f0, Types.LONG)
                        .window(TumblingEventTimeWindows.of(WINDOW))
                        .aggregate(new PlainStatistics(), new PlainStatistics.Rows()),
                row -> tally(row.f3.sum));
    }

    /** What reading the input costs, which no aggregation can beat. */
    @Benchmark
    public void sourceAlone() throws Exception {
        run(events(), event -> tally(event.f1));
    }

    @TearDown(Level.Iteration)
    public void checkNoEventWasLost() {
        long expected = IntStream.of(VALUES).asLongStream().sum();
        long actual = SUM_OF_ROWS.sumThenReset();
        if (actual != expected) {
            throw new IllegalStateException("the rows should add up to " + expected + ", but came to " + actual);
        }
    }

    @TearDown
    public void stop() throws Exception {
        cluster.close();
    }

    /** Each task reads its own share, and they go through the same minutes side by side, as readers of a queue do. */
    private static DataStream<Tuple2<Long, Long>> events() {
        Configuration config = new Configuration();
        config.setString("pipeline.generic-types", "false");
        config.setString("pipeline.object-reuse", "true");
        return new StreamExecutionEnvironment(config)
                .setParallelism(PARALLELISM)
                .fromSequence(0, EVENTS - 1)
                .assignTimestampsAndWatermarks(WatermarkStrategy.<Long>forMonotonousTimestamps()
                        .withTimestampAssigner((i, previous) -> i % EVENTS_PER_TASK * INPUT_MILLIS / EVENTS_PER_TASK))
                .map(
                        i -> Tuple2.of((long) KEYS[i.intValue()], (long) VALUES[i.intValue()]),
                        Types.TUPLE(Types.LONG, Types.LONG));
    }

    private <T> void run(DataStream<T> rows, FilterFunction<T> tally) throws Exception {
        rows.filter(tally).sinkTo(new DiscardingSink<>());
        cluster.executeJobBlocking(
                rows.getExecutionEnvironment().getStreamGraph().getJobGraph());
    }

    private static boolean tally(long sum) {
        SUM_OF_ROWS.add(sum);
        return false;
    }
}
