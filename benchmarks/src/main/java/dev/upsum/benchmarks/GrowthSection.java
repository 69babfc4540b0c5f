package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.Contender;
import dev.upsum.benchmarks.offers.GrowthBenchmark;

/** The slowest offer while a table grows. The map of adders is left out, as it gives the collector more to move. */
public final class GrowthSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "Slowest offer during growth to 1,000,000 keys",
                        Target.NONE,
                        () -> Comparison.of(
                                slowestOffer(report, Contender.UPSUM), slowestOffer(report, Contender.SYNCHRONIZED)));
    }

    private static Score slowestOffer(Report report, Contender contender) {
        return report.jmh(GrowthBenchmark.class, "grow")
                .param("contender", contender)
                .secondary("slowestNanos")
                .times(1e-6, "ms")
                .named(contender.label());
    }
}
