package dev.upsum.benchmarks.offers;

import java.lang.management.ManagementFactory;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The live heap that a million keys take. With these flags, the heap in use after a collection is exactly that. */
@BenchmarkMode(Mode.SingleShotTime)
@Fork(
        value = 1,
        jvmArgs = {"-Xms6g", "-Xmx6g", "-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0", "-XX:-UseTLAB"})
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class MemoryBenchmark {
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Heap {
        public double bytesPerKey;
    }

    @State(Scope.Benchmark)
    public static class Plain {
        @Param("UPSUM")
        public Contender contender;
    }

    @State(Scope.Benchmark)
    public static class WithIds {
        @Param
        public DistinctCounts.Kind kind;
    }

    @Benchmark
    public void totals(Plain plain, Heap heap) {
        Workload workload = Workload.UNIFORM;
        long before = liveBytes();
        Totals totals = plain.contender.create(workload);
        offerEveryKeyOnce(workload, totals);
        heap.bytesPerKey = (double) (liveBytes() - before) / workload.keys;
        totals.tally().mustEqual(Tally.ones(workload.keys));
    }

    @Benchmark
    public void distinct(WithIds withIds, Heap heap) {
        long before = liveBytes();
        DistinctCounts counts = DistinctCounts.withEveryId(withIds.kind);
        heap.bytesPerKey = (double) (liveBytes() - before) / DistinctCounts.GROUPS.keys;
        counts.check(Tally.NOTHING);
    }

    // In its own frame, so that the array of keys is garbage by the time the heap is measured.
    private static void offerEveryKeyOnce(Workload workload, Totals totals) {
        for (int key : workload.everyKey()) {
            totals.offer(key, 1);
        }
    }

    private static long liveBytes() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
