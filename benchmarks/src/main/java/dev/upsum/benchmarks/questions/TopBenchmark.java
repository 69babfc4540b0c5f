package dev.upsum.benchmarks.questions;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The best 100 of 1,000,000 players. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class TopBenchmark {
    private final Aggregator<String> points = Aggregator.builder().build();

    @Setup
    public void fill() {
        SplittableRandom random = new SplittableRandom(1);
        for (int player = 0; player < 1_000_000; player++) {
            points.offer("player" + player, random.nextLong(1_000_000));
        }
        if (!live().equals(throughASnapshot())) {
            throw new IllegalStateException("the two rankings differ");
        }
    }

    @Benchmark
    public List<Map.Entry<String, Summary>> live() {
        return points.top(100, Summary::sum);
    }

    @Benchmark
    public List<Map.Entry<String, Summary>> throughASnapshot() {
        return points.snapshot().top(100, Summary::sum);
    }
}
