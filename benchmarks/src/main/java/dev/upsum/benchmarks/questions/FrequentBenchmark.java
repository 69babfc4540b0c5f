package dev.upsum.benchmarks.questions;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Frequent;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.Well19937c;
import org.apache.datasketches.frequencies.ItemsSketch;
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

/** The most frequent of 1,000,000 URLs, with the same bound on the error for each contender. */
@State(Scope.Benchmark)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 4, time = 1)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
public class FrequentBenchmark {
    private static final int URLS = 1_000_000;
    private static final int EVENTS = 1 << 21;
    private static final int BATCH = 1024;
    private static final int MAP_SIZE = 1 << 14;
    private static final int CAPACITY = (int) Math.ceil(2 / ItemsSketch.getEpsilon(MAP_SIZE));

    public enum Kind {
        UPSUM,
        LOCKED,
        PER_THREAD
    }

    @Param
    public Kind kind;

    private final CustomAggregator<String, String, List<Frequent<String>>> upsum =
            Aggregator.builder().buildCustom(Aggregates.mostFrequent(CAPACITY));
    private final ItemsSketch<String> shared = new ItemsSketch<>(MAP_SIZE);
    private final List<ItemsSketch<String>> perThread = new CopyOnWriteArrayList<>();
    private final LongAdder offersOfTheFirst = new LongAdder();
    private String first;
    private String[] events;
    private int[] firstsInBatch;

    @Setup
    public void draw() {
        String[] urls = IntStream.rangeClosed(0, URLS)
                .mapToObj(i -> "https://example.com/articles/" + i)
                .toArray(String[]::new);
        first = urls[1];
        events = Arrays.stream(new ZipfDistribution(new Well19937c(1), URLS, 1).sample(EVENTS))
                .mapToObj(rank -> urls[rank])
                .toArray(String[]::new);
        firstsInBatch = new int[EVENTS / BATCH];
        IntStream.range(0, EVENTS).filter(i -> events[i].equals(first)).forEach(i -> firstsInBatch[i / BATCH]++);
    }

    @State(Scope.Thread)
    public static class Writer {
        private Consumer<String> counter;
        private int batch;

        @Setup
        public void start(FrequentBenchmark benchmark, ThreadParams thread) {
            batch = EVENTS / BATCH / thread.getThreadCount() * thread.getThreadIndex();
            counter = benchmark.newCounter();
        }
    }

    private Consumer<String> newCounter() {
        return switch (kind) {
            case UPSUM -> url -> upsum.offer("site", url);
            case LOCKED ->
                url -> {
                    synchronized (shared) {
                        shared.update(url);
                    }
                };
            case PER_THREAD -> {
                ItemsSketch<String> own = new ItemsSketch<>(MAP_SIZE);
                perThread.add(own);
                yield own::update;
            }
        };
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void offer(Writer writer) {
        int batch = writer.batch++ % firstsInBatch.length;
        for (int i = batch * BATCH; i < (batch + 1) * BATCH; i++) {
            writer.counter.accept(events[i]);
        }
        offersOfTheFirst.add(firstsInBatch[batch]);
    }

    @TearDown
    public void checkTheBoundsOfTheFirst() {
        perThread.forEach(shared::merge);
        long atLeast = kind == Kind.UPSUM ? upsum.get("site").get(0).atLeast() : shared.getLowerBound(first);
        long atMost = kind == Kind.UPSUM ? upsum.get("site").get(0).atMost() : shared.getUpperBound(first);
        if (offersOfTheFirst.sum() < atLeast || offersOfTheFirst.sum() > atMost) {
            throw new IllegalStateException(offersOfTheFirst + " is not from " + atLeast + " to " + atMost);
        }
    }
}
