package dev.upsum.benchmarks.offers;

import dev.upsum.LongAggregator;
import java.util.Arrays;
import java.util.Optional;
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

/** Offers on known keys. One operation is one event, so ops/us is millions of events a second. */
@State(Scope.Benchmark)
@Fork(
        value = 1,
        jvmArgs = {"-Xms6g", "-Xmx6g", "-Xmn256m"})
@Warmup(iterations = 4, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 6, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(Events.BATCH)
public class OfferBenchmark {
    /** What else happens in the JVM. */
    public enum Surroundings {
        QUIET,
        DRAINS,
        OTHER_AGGREGATORS
    }

    @Param("UPSUM")
    public Contender contender;

    @Param({"UNIFORM", "ZIPF", "THOUSAND", "HOT", "STRINGS"})
    public Workload workload;

    @Param("QUIET")
    public Surroundings surroundings;

    private final Inputs inputs = new Inputs();
    private Totals totals;
    private String @Nullable [] names;
    private @Nullable Drainer drainer;

    @State(Scope.Thread)
    public static class Writer {
        private Events events;
        private Totals totals;

        @Setup
        public void generate(OfferBenchmark benchmark, ThreadParams thread) {
            events = benchmark.inputs.generate(benchmark.workload, thread);
            totals = benchmark.totals.forThread();
        }

        @TearDown
        public void check(OfferBenchmark benchmark) throws InterruptedException, ExecutionException {
            benchmark.checkNothingWasLost();
        }
    }

    @State(Scope.Thread)
    public static class BatchWriter {
        private Events events;
        private LongAggregator aggregator;
        private long[] keys;
        private double[] values;

        @Setup
        public void generate(OfferBenchmark benchmark, ThreadParams thread) {
            if (!(benchmark.totals instanceof UpsumTotals upsum) || benchmark.names != null) {
                throw new IllegalArgumentException("offerAll is measured for UPSUM on long keys only");
            }
            aggregator = upsum.byLong;
            events = benchmark.inputs.generate(benchmark.workload, thread);
            keys = Arrays.stream(events.keys).asLongStream().toArray();
            values = Arrays.stream(events.values).asDoubleStream().toArray();
        }

        @TearDown
        public void check(OfferBenchmark benchmark) throws InterruptedException, ExecutionException {
            benchmark.checkNothingWasLost();
        }
    }

    @Setup
    public void offerEveryKeyOnce() {
        if (surroundings == Surroundings.OTHER_AGGREGATORS) {
            OtherAggregators.exercise();
        }
        totals = contender.create(workload);
        if (workload == Workload.STRINGS) {
            names = IntStream.range(0, workload.keys)
                    .mapToObj(key -> "/customers/" + key + "/orders")
                    .toArray(String[]::new);
        }
        for (int key : workload.everyKey()) {
            if (names == null) {
                totals.offer(key, 1);
            } else {
                totals.offer(names[key], 1);
            }
        }
        // Otherwise the first collections of the measurement would still be moving the new cells.
        System.gc();
        if (surroundings == Surroundings.DRAINS) {
            drainer = new Drainer(totals);
        }
    }

    @Benchmark
    public void offer(Writer writer) {
        Totals target = writer.totals;
        String[] strings = names;
        int[] keys = writer.events.keys;
        int[] values = writer.events.values;
        int from = writer.events.nextBatch();
        if (strings == null) {
            for (int i = from; i < from + Events.BATCH; i++) {
                target.offer(keys[i], values[i]);
            }
        } else {
            for (int i = from; i < from + Events.BATCH; i++) {
                target.offer(strings[keys[i]], values[i]);
            }
        }
    }

    @Benchmark
    public void offerAll(BatchWriter writer) {
        int from = writer.events.nextBatch();
        writer.aggregator.offerAll(writer.keys, writer.values, from, from + Events.BATCH);
    }

    private void checkNothingWasLost() throws InterruptedException, ExecutionException {
        Optional<Tally> offered = inputs.finish();
        if (offered.isPresent()) {
            Tally drained = drainer == null ? Tally.NOTHING : drainer.stop();
            drained.plus(totals.tally()).mustEqual(offered.get().plus(Tally.ones(workload.keys)));
        }
    }
}
