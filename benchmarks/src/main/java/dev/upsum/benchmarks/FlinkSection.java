package dev.upsum.benchmarks;

import dev.upsum.benchmarks.flink.FlinkBenchmark;
import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;

/** Local-then-global aggregation beside plain {@code keyBy} and {@code aggregate}. */
public final class FlinkSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio("Zipf 1.1 over 1,000,000 keys", Target.atLeast(3), () -> compare(report, 1_000_000))
                .ratio("Zipf 1.1 over 10,000 keys", Target.atLeast(3), () -> compare(report, 10_000))
                .figure("Reading the input and nothing else", Target.NONE, () -> timeOf(report, "sourceAlone", 10_000));
    }

    private static Comparison compare(Report report, int keys) {
        return Comparison.of(
                timeOf(report, "localGlobal", keys),
                timeOf(report, "keyByAggregate", keys).named("`keyBy` and `aggregate`"));
    }

    private static Score timeOf(Report report, String job, int keys) {
        return report.jmh(FlinkBenchmark.class, job).param("keys", keys).score();
    }
}
