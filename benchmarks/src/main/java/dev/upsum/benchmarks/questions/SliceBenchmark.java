package dev.upsum.benchmarks.questions;

import dev.upsum.Aggregator;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** An hour of minutes, each with 100 pages in 100 countries. Every offer has a new key object, as in a service. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class SliceBenchmark {
    private static final int ROWS_IN_A_MINUTE = 10_000;
    private static final Instant FROM = Instant.parse("2025-01-01T00:00:00Z");
    private static final Instant TO = FROM.plus(Duration.ofHours(1));

    public record Visit(String country, int page) {
        boolean isWanted() {
            return country.equals("c42");
        }
    }

    @Param({"false", "true"})
    public boolean quantiles;

    private TimeSeriesAggregator<Visit> visits;

    @Setup
    public void fill() {
        visits = (quantiles ? Aggregator.builder().quantiles() : Aggregator.builder())
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        String[] countries = IntStream.range(0, 100).mapToObj(i -> "c" + i).toArray(String[]::new);
        SplittableRandom random = new SplittableRandom(1);
        for (Instant minute = FROM; minute.isBefore(TO); minute = minute.plusSeconds(60)) {
            for (int i = 0; i < 5 * ROWS_IN_A_MINUTE; i++) {
                Visit visit = new Visit(countries[random.nextInt(100)], random.nextInt(100));
                visits.at(minute).offer(visit, random.nextLong(1, 1000));
            }
        }
        if (!oneCountry().equals(wholeRange().filter(Visit::isWanted))) {
            throw new IllegalStateException("the slice is not that of the whole range");
        }
    }

    @Benchmark
    public Snapshot<Visit, Summary> oneCountry() {
        return visits.snapshot(FROM, TO, Visit::isWanted);
    }

    @Benchmark
    public Snapshot<Visit, Summary> wholeRange() {
        return visits.snapshot(FROM, TO);
    }
}
