package dev.upsum.benchmarks.offers;

import dev.upsum.Aggregator;
import dev.upsum.LongAggregator;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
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
    private static final int VALUES_PER_KEY = 4;

    private interface Sink {
        void offer(long key, int value);
    }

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

    @State(Scope.Benchmark)
    public static class WithMeasures {
        @Param
        public Meters.Kind kind;
    }

    @Benchmark
    public void totals(Plain plain, Heap heap) {
        Workload workload = Workload.UNIFORM;
        long before = liveBytes();
        Totals totals = plain.contender.create(workload, Cap.NONE);
        Tally offered = offerToEveryKey(workload, totals::offer);
        heap.bytesPerKey = (double) (liveBytes() - before) / workload.keys;
        totals.tally().mustEqual(offered);
    }

    @Benchmark
    public void fractions(Heap heap) {
        Workload workload = Workload.UNIFORM;
        long before = liveBytes();
        LongAggregator amounts = Aggregator.builder().buildForLongKeys();
        Tally cents = offerToEveryKey(workload, (key, value) -> amounts.offer(key, value / 100.0));
        heap.bytesPerKey = (double) (liveBytes() - before) / workload.keys;
        Tally.of(amounts.snapshot().total()).mustEqual(new Tally(cents.count(), cents.sum() / 100));
    }

    @Benchmark
    public void distinct(WithIds withIds, Heap heap) {
        long before = liveBytes();
        DistinctCounts counts = DistinctCounts.withEveryId(withIds.kind);
        heap.bytesPerKey = (double) (liveBytes() - before) / DistinctCounts.GROUPS.keys;
        counts.check(Tally.NOTHING);
    }

    /** The keys are made beforehand, and so are not counted. */
    @Benchmark
    public void measures(WithMeasures withMeasures, Heap heap) {
        Workload workload = Workload.UNIFORM;
        Route[] routes = IntStream.range(0, workload.keys)
                .mapToObj(key -> new Route(Long.toHexString(Keys.randomLong(key)), "/"))
                .toArray(Route[]::new);
        long before = liveBytes();
        Meters.Meter meter = Meters.create(withMeasures.kind, Meters.Row.SUMS);
        Tally offered = offerToEveryKey(
                workload, (key, value) -> meter.offer(routes[(int) key], MeasuresBenchmark.call(value)));
        try {
            heap.bytesPerKey = (double) (liveBytes() - before) / workload.keys;
        } finally {
            Reference.reachabilityFence(routes);
        }
        meter.drain().mustEqual(offered);
    }

    // In its own frame, so that the array of keys is garbage by the time the heap is measured.
    private static Tally offerToEveryKey(Workload workload, Sink sink) {
        SplittableRandom random = new SplittableRandom(1);
        long sum = 0;
        for (int key : workload.everyKey()) {
            for (int i = 0; i < VALUES_PER_KEY; i++) {
                int value = random.nextInt(1, Events.MAX_VALUE + 1);
                sink.offer(key, value);
                sum += value;
            }
        }
        return new Tally((long) workload.keys * VALUES_PER_KEY, (double) sum);
    }

    private static long liveBytes() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
