package dev.upsum.benchmarks;

import dev.upsum.Aggregator;
import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.quantiles.Day;
import dev.upsum.benchmarks.quantiles.DuckTable;
import dev.upsum.benchmarks.quantiles.Histograms;
import dev.upsum.benchmarks.quantiles.QuantileOfferBenchmark;
import dev.upsum.benchmarks.quantiles.RangeQueryBenchmark;
import dev.upsum.benchmarks.quantiles.RankingBenchmark;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.function.Supplier;

/** Quantile queries over a day, offers that keep quantiles, and the memory of both modes. */
public final class QuantilesSection implements Section {
    private static final int VALUES = 10_000_000;
    private static final String DUCK_EXACT = "DuckDB `quantile_cont`";
    private static final String DUCK_APPROXIMATE = "DuckDB `approx_quantile`";

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "Exact, 10,000,000 values",
                        Target.atLeast(50).withFloor(20),
                        () -> Comparison.of(
                                query(report, "exactFour"),
                                query(report, "duckExact").named(DUCK_EXACT)))
                .ratio(
                        "Exact and interpolated, one call for each quantile",
                        Target.NONE,
                        () -> Comparison.of(
                                query(report, "exactFourInterpolatedInTurn"),
                                query(report, "duckExact").named(DUCK_EXACT)))
                .ratio(
                        "Exact, time to ingest the 10,000,000 values",
                        Target.NONE,
                        () -> ingestion(report, "exactFour", "duckExact"))
                .ratio(
                        "Exact, four quantiles against one",
                        Target.atMost(1.3),
                        () -> Comparison.cost(
                                query(report, "exactFour"),
                                query(report, "exactOne").named("p99 alone")))
                .figure("Exact, 100,000,000 values", Target.NONE, () -> query(report, "exactFour", 10 * VALUES))
                .figure(
                        "Exact, time to ingest the 100,000,000 values",
                        Target.NONE,
                        () -> ingestion(range(report, "exactFour", 10 * VALUES)))
                .ratio(
                        "Sketches, 10,000,000 values",
                        Target.atLeast(200),
                        () -> Comparison.of(
                                query(report, "sketchFour"),
                                query(report, "duckApproximate").named(DUCK_APPROXIMATE)))
                .ratio(
                        "Sketches, time to ingest the 10,000,000 values",
                        Target.NONE,
                        () -> ingestion(report, "sketchFour", "duckApproximate"))
                .ratio("Sketches, error at p99.99", Target.NONE, QuantilesSection::errors)
                .figure(
                        "Sketches, top 10 by p99 of 800 keys × 1,440 buckets × 100 values",
                        Target.NONE,
                        () -> report.jmh(RankingBenchmark.class, "topTen")
                                .score()
                                .times(1, "ms"))
                .figure(
                        "Sketches, time to ingest the 115,200,000 values of the top 10",
                        Target.NONE,
                        () -> ingestion(report.jmh(RankingBenchmark.class, "topTen")))
                .ratio("`offer` with a sketch, 1 key, 2 threads", Target.atLeast(1.3), () -> offers(report, 1))
                .ratio("`offer` with a sketch, 1,000 keys, 2 threads", Target.atLeast(1.3), () -> offers(report, 1_000))
                .figure("Memory, exact, 10,000,000 values", Target.atMost(14), () -> exactMemory(VALUES))
                .figure("Memory, exact, about 300 values a bucket", Target.atMost(14), () -> exactMemory(300 * 1_440))
                .figure(
                        "Memory, sketches, 800 keys × 1,440 buckets × 100 values",
                        Target.NONE,
                        () -> Score.exact("Upsum", heapTakenBy(RankingBenchmark::services) / 1e6, "MB"));
    }

    private static Score query(Report report, String method) {
        return query(report, method, VALUES);
    }

    private static Score query(Report report, String method, int values) {
        return range(report, method, values).score().times(1, "ms");
    }

    private static Jmh range(Report report, String method, int values) {
        return report.jmh(RangeQueryBenchmark.class, method).param("values", values);
    }

    private static Comparison ingestion(Report report, String upsumQuery, String duckQuery) {
        return Comparison.of(
                ingestion(range(report, upsumQuery, VALUES)),
                ingestion(range(report, duckQuery, VALUES)).named("DuckDB appender"));
    }

    // Every iteration reports the same fill, so there is no error to give.
    private static Score ingestion(Jmh query) {
        return Score.exact("Upsum", query.medianOf("ingestMillis"), "ms");
    }

    private static Comparison offers(Report report, int keys) {
        return Comparison.of(
                offers(report, keys, Histograms.UPSUM),
                offers(report, keys, Histograms.HDR_RECORDER),
                offers(report, keys, Histograms.DDSKETCH),
                offers(report, keys, Histograms.MICROMETER));
    }

    private static Score offers(Report report, int keys, Histograms contender) {
        return report.jmh(QuantileOfferBenchmark.class, "offer")
                .param("keys", keys)
                .param("contender", contender)
                .score()
                .times(1, "M events/s")
                .named(contender.label());
    }

    private static Comparison errors() throws SQLException {
        Day day = new Day(VALUES);
        double[] sorted = day.toArray();
        Arrays.parallelSort(sorted);
        double truth = sorted[VALUES - VALUES / 10_000 - 1];
        double upsum = day.offeredTo(Aggregator.builder().quantiles())
                .get(Day.KEY, Day.START, Day.END)
                .quantile(0.9999);
        try (DuckTable table = new DuckTable(day)) {
            double duck = table.approximate(Day.START, Day.END).highestQuantile();
            return Comparison.of(error("Upsum", upsum, truth), error(DUCK_APPROXIMATE, duck, truth));
        }
    }

    private static Score error(String name, double estimate, double truth) {
        return Score.exact(name, 100 * Math.abs(estimate - truth) / truth, "%");
    }

    private static Score exactMemory(int values) {
        long bytes =
                heapTakenBy(() -> new Day(values).offeredTo(Aggregator.builder().exactQuantiles(values)));
        return Score.exact("Upsum", (double) bytes / values, "bytes a value");
    }

    @SuppressWarnings("ReachabilityFenceUsage") // Nothing is measured if this throws.
    private static long heapTakenBy(Supplier<?> build) {
        long before = liveHeap();
        Object built = build.get();
        long after = liveHeap();
        Reference.reachabilityFence(built);
        return after - before;
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
