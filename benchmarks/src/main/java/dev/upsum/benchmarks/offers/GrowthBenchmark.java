package dev.upsum.benchmarks.offers;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Times each offer while an empty table grows to a million keys. Collections count, as they do for a caller. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-Xmn256m", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 2)
@Measurement(iterations = 6)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class GrowthBenchmark {
    private static final Workload WORKLOAD = Workload.UNIFORM;

    @Param("UPSUM")
    public Contender contender;

    private final int[] keys = WORKLOAD.everyKey();
    private Totals totals;

    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Stall {
        public long slowestNanos;
    }

    @Setup(Level.Iteration)
    public void startEmpty() {
        totals = contender.create(WORKLOAD, Cap.NONE);
        System.gc();
    }

    @Benchmark
    public void grow(Stall stall) {
        long slowest = 0;
        long before = System.nanoTime();
        for (int key : keys) {
            totals.offer(key, 1);
            long after = System.nanoTime();
            slowest = Math.max(slowest, after - before);
            before = after;
        }
        stall.slowestNanos = slowest;
    }

    @TearDown(Level.Iteration)
    public void checkNothingWasLost() {
        totals.tally().mustEqual(Tally.ones(keys.length));
    }
}
