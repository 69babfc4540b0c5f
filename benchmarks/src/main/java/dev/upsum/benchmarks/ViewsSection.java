package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;

/** The grouping collectors against the JDK's, and a fan-out against offers written by hand. */
public final class ViewsSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio("Speed of `groupingByLong`", Target.atLeast(1.5), () -> againstJdk(report, "longKeys"))
                .ratio("Speed of `grouping`, on boxed keys", Target.atLeast(1.5), () -> againstJdk(report, "boxedKeys"))
                .ratio(
                        "Cost of a fan-out into two views",
                        Target.atMost(1.2),
                        () -> Comparison.cost(
                                orders(report, "fanout"),
                                orders(report, "byHand").named("two offers by hand")));
    }

    private static Comparison againstJdk(Report report, String method) {
        return Comparison.of(
                report.jmh(CollectorBenchmark.class, method).score().times(1, "ms"),
                report.jmh(CollectorBenchmark.class, "jdk")
                        .score()
                        .times(1, "ms")
                        .named("`groupingBy`"));
    }

    private static Score orders(Report report, String method) {
        return report.jmh(FanoutBenchmark.class, method).score().times(1, "M/s");
    }
}
