package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.Contender;

/** The headline rows at 1 and 8 threads, and how a hot key scales. */
public final class ThreadsSection implements Section {
    private static final Target NEVER_BEHIND = Target.atLeast(1);

    @Override
    public void measure(Report report) throws Exception {
        OfferRuns one = new OfferRuns(report, 1);
        // With more threads than cores the compiler gets a small share of the time, so it needs longer.
        OfferRuns eight = new OfferRuns(report, 8);
        Scorecard ratios = report.scorecard();
        for (OfferCase row : OfferCase.HEADLINE) {
            ratios.ratio(row.label() + ", 1 thread", NEVER_BEHIND, () -> one.compare(row));
        }
        for (OfferCase row : OfferCase.HEADLINE) {
            ratios.ratio(row.label() + ", 8 threads", NEVER_BEHIND, () -> eight.compare(row));
        }
        ratios.ratio(
                "One hot key, 2 threads against 1",
                Target.atLeast(1.6),
                () -> Comparison.of(
                        new OfferRuns(report, 2).thorough().score(OfferCase.HOT, Contender.UPSUM),
                        one.score(OfferCase.HOT, Contender.UPSUM).named("Upsum, 1 thread")));
    }
}
