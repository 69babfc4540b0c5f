package dev.upsum.benchmarks.offers;

import java.util.concurrent.TimeUnit;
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

/** Offers with an id, on a million groups that hold ten ids each. */
@State(Scope.Benchmark)
@Fork(
        value = 2,
        jvmArgs = {"-Xms1536m", "-Xmx1536m", "-Xmn256m", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 10, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 6, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(Events.BATCH)
public class DistinctBenchmark {
    @Param
    public DistinctCounts.Kind kind;

    private final Inputs inputs = new Inputs(DistinctCounts.GROUPS);
    private DistinctCounts counts;

    @State(Scope.Thread)
    public static class Writer {
        private Share share;

        @Setup
        public void join(DistinctBenchmark benchmark, ThreadParams thread) {
            share = benchmark.inputs.share(thread.getThreadIndex(), thread.getThreadCount());
        }

        @TearDown
        public void checkNothingWasLost(DistinctBenchmark benchmark) {
            if (benchmark.inputs.finish()) {
                benchmark.counts.check(benchmark.inputs.offered());
            }
        }
    }

    @Setup
    public void offerEveryIdOnce() {
        counts = DistinctCounts.withEveryId(kind);
        System.gc();
    }

    @Benchmark
    public void offerWithId(Writer writer) {
        DistinctCounts target = counts;
        int[] groups = inputs.events.keys;
        int[] values = inputs.events.values;
        int from = writer.share.nextBatch();
        for (int i = from; i < from + Events.BATCH; i++) {
            target.offer(groups[i], values[i], DistinctCounts.idOf(groups[i], values[i]));
        }
    }
}
