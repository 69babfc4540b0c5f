package dev.upsum.benchmarks;

import dev.upsum.Aggregator;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.UpsumCollectors;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Groups a sequential stream of 10,000,000 events by 1,000,000 keys. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@Fork(
        value = 1,
        jvmArgs = {"-Xms4g", "-Xmx4g"})
@Warmup(iterations = 1)
@Measurement(iterations = 3)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class CollectorBenchmark {
    private static final int EVENTS = 10_000_000;
    private static final int KEYS = 1_000_000;

    private record Event(long key, long value) {}

    private List<Event> events;
    private LongSupplier collectedCount;

    @Setup
    public void generate() {
        SplittableRandom random = new SplittableRandom(1);
        events = Stream.generate(() -> new Event(random.nextInt(KEYS), random.nextInt(1, 100_000_001)))
                .limit(EVENTS)
                .toList();
        System.gc();
    }

    @Benchmark
    public void longKeys() {
        Snapshot<Long, Summary> groups = events.stream()
                .collect(UpsumCollectors.groupingByLong(
                        Aggregator.builder(), (to, event) -> to.offer(event.key(), event.value())));
        collectedCount = () -> groups.total().count();
    }

    @Benchmark
    public void boxedKeys() {
        Snapshot<Long, Summary> groups = events.stream()
                .collect(UpsumCollectors.grouping(
                        Aggregator.builder(), (to, event) -> to.offer(event.key(), event.value())));
        collectedCount = () -> groups.total().count();
    }

    @Benchmark
    public void jdk() {
        Map<Long, LongSummaryStatistics> groups =
                events.stream().collect(Collectors.groupingBy(Event::key, Collectors.summarizingLong(Event::value)));
        collectedCount = () -> groups.values().stream()
                .mapToLong(LongSummaryStatistics::getCount)
                .sum();
    }

    @TearDown(Level.Iteration)
    public void checkNothingWasLost() {
        long count = collectedCount.getAsLong();
        if (count != EVENTS) {
            throw new IllegalStateException("collected " + count + " of " + EVENTS + " events");
        }
        collectedCount = () -> 0;
    }
}
