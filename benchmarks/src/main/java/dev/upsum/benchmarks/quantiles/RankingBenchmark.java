package dev.upsum.benchmarks.quantiles;

import dev.upsum.Aggregator;
import dev.upsum.Recorder;
import dev.upsum.Summary;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The ten slowest of 800 services by p99, over a day of minute buckets with a sketch each. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
public class RankingBenchmark {
    private static final int SERVICES = 800;
    private static final int VALUES_PER_BUCKET = 100;

    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Filled {
        private TimeSeriesAggregator<String> series;
        private double ingestMillis;

        @Setup
        public void fill() {
            Stopwatch watch = new Stopwatch();
            series = services();
            ingestMillis = watch.millis();
        }

        public double ingestMillis() {
            return ingestMillis;
        }

        @TearDown
        public void checkNothingWasLost() {
            long minutes = Duration.between(Day.START, Day.END).toMinutes();
            long count = series.snapshot(Day.START, Day.END).total().count();
            if (count != minutes * SERVICES * VALUES_PER_BUCKET) {
                throw new AssertionError("found only " + count + " events");
            }
        }
    }

    public static TimeSeriesAggregator<String> services() {
        TimeSeriesAggregator<String> series = Aggregator.builder().quantiles().buildTimeSeries(Day.MINUTES);
        List<String> names =
                IntStream.range(0, SERVICES).mapToObj(i -> "service-" + i).toList();
        SplittableRandom random = new SplittableRandom(1);
        double[] values = new Day(1 << 16).toArray();
        for (Instant minute = Day.START; minute.isBefore(Day.END); minute = minute.plusSeconds(60)) {
            Recorder<String> bucket = series.at(minute);
            for (String name : names) {
                int first = random.nextInt(values.length - VALUES_PER_BUCKET);
                for (int i = 0; i < VALUES_PER_BUCKET; i++) {
                    bucket.offer(name, values[first + i]);
                }
            }
        }
        return series;
    }

    @Benchmark
    public List<Map.Entry<String, Summary>> topTen(Filled filled) {
        return filled.series.snapshot(Day.randomFrom(), Day.randomTo()).top(10, summary -> summary.quantile(0.99));
    }
}
