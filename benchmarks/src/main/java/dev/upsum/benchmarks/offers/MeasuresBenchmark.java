package dev.upsum.benchmarks.offers;

import dev.upsum.benchmarks.offers.Meters.ApiCall;
import dev.upsum.benchmarks.offers.Meters.Meter;
import java.math.BigDecimal;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.ThreadParams;

/** Offers of several measures on 10,000 record keys. An iteration lasts a second, and so has one drain if there are drains. */
@State(Scope.Benchmark)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-Xmn256m", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 8, time = 1)
@Measurement(iterations = 4, time = 1)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(Events.BATCH)
public class MeasuresBenchmark {
    private static final int USERS = 1_000_000;
    private static final int VARIANTS = 1024;
    private static final long DRAIN_MILLIS = 1000;

    private static final BigDecimal[] COSTS = new SplittableRandom(5)
            .longs(VARIANTS, 1, 50_000)
            .mapToObj(millionths -> BigDecimal.valueOf(millionths, 6))
            .toArray(BigDecimal[]::new);

    /** Log-normal around 80 ms. */
    private static final int[] MILLIS = latencies(new SplittableRandom(6));

    @Param
    public Meters.Kind kind;

    @Param
    public Meters.Row row;

    /** Whether the key and the event are made for each offer. If not, all that is allocated is the contender's. */
    @Param("true")
    public boolean fresh;

    private final Inputs inputs = new Inputs(Workload.RECORDS);
    private Meter meter;
    private @Nullable Drainer drainer;

    @State(Scope.Thread)
    public static class Writer {
        private final Route[] routes = IntStream.range(0, Workload.RECORDS.keys)
                .mapToObj(MeasuresBenchmark::route)
                .toArray(Route[]::new);
        private final ApiCall call = call(0);
        private Share share;

        @Setup
        public void join(MeasuresBenchmark benchmark, ThreadParams thread) {
            share = benchmark.inputs.share(thread.getThreadIndex(), thread.getThreadCount());
        }

        @TearDown
        public void checkNothingWasLost(MeasuresBenchmark benchmark) throws InterruptedException, ExecutionException {
            if (benchmark.inputs.finish()) {
                Tally drained = benchmark.drainer == null ? Tally.NOTHING : benchmark.drainer.stop();
                Tally offered = benchmark.inputs.offered();
                drained.plus(benchmark.meter.drain())
                        .mustEqual(benchmark.fresh ? offered : new Tally(offered.count(), 0));
            }
        }
    }

    private static int[] latencies(SplittableRandom random) {
        return IntStream.generate(() -> 1 + (int) (80 * Math.exp(random.nextGaussian())))
                .limit(VARIANTS)
                .toArray();
    }

    private static Route route(int key) {
        return new Route(Keys.service(key), Keys.endpoint(key));
    }

    static ApiCall call(int value) {
        int variant = value & (VARIANTS - 1);
        return new ApiCall(value, value >>> 16, value & 0xFF, MILLIS[variant], COSTS[variant], value % USERS);
    }

    @Setup
    public void start() {
        meter = Meters.create(kind, row);
        drainer = row == Meters.Row.USAGE ? new Drainer(meter::drain, DRAIN_MILLIS) : null;
    }

    @Benchmark
    public void offer(Writer writer) {
        Meter target = meter;
        int[] keys = inputs.events.keys;
        int[] values = inputs.events.values;
        int from = writer.share.nextBatch();
        for (int i = from; i < from + Events.BATCH; i++) {
            if (fresh) {
                target.offer(route(keys[i]), call(values[i]));
            } else {
                target.offer(writer.routes[keys[i]], writer.call);
            }
        }
    }
}
