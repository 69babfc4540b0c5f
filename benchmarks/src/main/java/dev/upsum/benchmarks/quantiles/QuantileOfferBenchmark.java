package dev.upsum.benchmarks.quantiles;

import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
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
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.ThreadParams;

/**
 * Offers that keep quantiles, on uniformly random String keys. The warm-up is long because Upsum's offer is compiled again when a bin
 * first reaches 256 events, which takes some 60 million offers on 1,000 keys.
 */
@State(Scope.Benchmark)
@Threads(2)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 9, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 6, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms1g", "-Xmx1g"})
public class QuantileOfferBenchmark {
    private static final int EVENTS = 1 << 20;
    private static final int BATCH = 1 << 10;

    @Param
    Histograms contender;

    @Param({"1", "1000"})
    int keys;

    private final LongAdder offered = new LongAdder();
    private String[] names;
    private Histograms.Subject subject;

    @State(Scope.Thread)
    public static class Events {
        final String[] keys = new String[EVENTS];
        final long[] values = new long[EVENTS];
        int next;

        @Setup
        public void generate(QuantileOfferBenchmark shared, ThreadParams thread) {
            SplittableRandom random = new SplittableRandom(thread.getThreadIndex());
            for (int i = 0; i < EVENTS; i++) {
                keys[i] = shared.names[random.nextInt(shared.keys)];
                values[i] = Math.round(Day.responseTime(random));
            }
        }
    }

    @Setup
    public void create() {
        names = IntStream.range(0, keys).mapToObj(i -> "service-" + i).toArray(String[]::new);
        subject = contender.create();
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void offer(Events events) {
        ObjLongConsumer<String> offer = subject.offer();
        int first = events.next;
        for (int i = first; i < first + BATCH; i++) {
            offer.accept(events.keys[i], events.values[i]);
        }
        events.next = (first + BATCH) % EVENTS;
        offered.add(BATCH);
    }

    @TearDown
    public void checkNothingWasLost() {
        long counted = subject.count().getAsLong();
        if (counted != offered.sum()) {
            throw new AssertionError(contender + " counted " + counted + " of " + offered + " events");
        }
    }
}
