package dev.upsum.benchmarks.quantiles;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import dev.upsum.TimeSeriesAggregator;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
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
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Count, mean and quantiles of nearly a whole day, over a new range each time, and the time of the one fill. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 4, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 8, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
public class RangeQueryBenchmark {
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Exact {
        @Param("10000000")
        int values;

        TimeSeriesAggregator<String> series;
        private double ingestMillis;

        @Setup
        public void fill() {
            Stopwatch watch = new Stopwatch();
            series = new Day(values).offeredTo(Aggregator.builder().exactQuantiles(values), watch);
            ingestMillis = watch.millis();
        }

        public double ingestMillis() {
            return ingestMillis;
        }

        Summary range() {
            return series.get(Day.KEY, Day.randomFrom(), Day.randomTo());
        }
    }

    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Sketched {
        @Param("10000000")
        int values;

        TimeSeriesAggregator<String> series;
        private double ingestMillis;

        @Setup
        public void fill() {
            Stopwatch watch = new Stopwatch();
            series = new Day(values).offeredTo(Aggregator.builder().quantiles(), watch);
            ingestMillis = watch.millis();
        }

        public double ingestMillis() {
            return ingestMillis;
        }
    }

    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Duck {
        @Param("10000000")
        int values;

        DuckTable table;

        @Setup
        public void fill() throws SQLException {
            table = new DuckTable(new Day(values));
        }

        public double ingestMillis() {
            return table.ingestMillis();
        }

        @TearDown
        public void close() throws SQLException {
            table.close();
        }
    }

    @Benchmark
    public Answer exactOne(Exact exact) {
        Summary range = exact.range();
        return Answer.of(range, range.quantile(0.99));
    }

    @Benchmark
    public Answer exactFour(Exact exact) {
        Summary range = exact.range();
        return Answer.of(range, range.quantiles(0.9, 0.95, 0.99, 0.9999));
    }

    @Benchmark
    public Answer exactFourInterpolatedInTurn(Exact exact) {
        Summary range = exact.range();
        return Answer.of(
                range,
                range.interpolatedQuantile(0.9),
                range.interpolatedQuantile(0.95),
                range.interpolatedQuantile(0.99),
                range.interpolatedQuantile(0.9999));
    }

    @Benchmark
    public Answer sketchFour(Sketched sketched) {
        Summary range = sketched.series.get(Day.KEY, Day.randomFrom(), Day.randomTo());
        return Answer.of(range, range.quantiles(0.9, 0.95, 0.99, 0.9999));
    }

    @Benchmark
    @Warmup(iterations = 1, time = 1)
    public Answer duckExact(Duck duck) throws SQLException {
        return duck.table.exact(Day.randomFrom(), Day.randomTo());
    }

    @Benchmark
    @Warmup(iterations = 1, time = 1)
    public Answer duckApproximate(Duck duck) throws SQLException {
        return duck.table.approximate(Day.randomFrom(), Day.randomTo());
    }
}
