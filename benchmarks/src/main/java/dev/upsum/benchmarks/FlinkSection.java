package dev.upsum.benchmarks;

import dev.upsum.benchmarks.flink.FlinkBenchmark;
import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import java.util.List;
import java.util.Map;

/** Local-then-global aggregation beside plain {@code keyBy} and {@code aggregate}. */
public final class FlinkSection implements Section {
    private static final int FORKS = 3;

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio("Zipf 1.1 over 1,000,000 keys", Target.atLeast(1), () -> compare(report, 1_000_000, true))
                .ratio("Zipf 1.1 over 10,000 keys", Target.atLeast(3), () -> compare(report, 10_000, true))
                .ratio("Uniform over 1,000,000 keys", Target.NONE, () -> compare(report, 1_000_000, false))
                .figure(
                        "Reading the input and nothing else",
                        Target.NONE,
                        () -> run(report, "sourceAlone", 10_000, true).score());
    }

    private static Comparison compare(Report report, int keys, boolean skewed) {
        Map<String, Score> times =
                Jmh.inTurns(FORKS, List.of("localGlobal", "keyByAggregate"), job -> run(report, job, keys, skewed));
        return Comparison.of(
                times.get("localGlobal"), times.get("keyByAggregate").named("`keyBy` and `aggregate`"));
    }

    private static Jmh run(Report report, String job, int keys, boolean skewed) {
        Jmh run = report.jmh(FlinkBenchmark.class, job).param("keys", keys).param("skewed", skewed);
        // These jobs take under a second, and the compiler is still at work in the first few.
        return keys <= 10_000 ? run.with("-wi", "8", "-i", "8") : run;
    }
}
