package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.Contender;
import dev.upsum.benchmarks.offers.GrowthBenchmark;
import java.util.List;

/** Offers in harder conditions: beside other aggregators, during drains, during growth and on a huge table. */
public final class ConditionsSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        Scorecard ratios = report.scorecard();
        OfferRuns quiet = new OfferRuns(report, 2);
        OfferRuns mixed = quiet.with("-p", "surroundings=OTHER_AGGREGATORS");
        for (OfferCase row : List.of(OfferCase.UNIFORM, OfferCase.THOUSAND, OfferCase.STRINGS)) {
            ratios.ratio(
                    row.label() + ", after other kinds of aggregator",
                    Target.NONE,
                    () -> Comparison.of(
                            mixed.score(row, Contender.UPSUM),
                            quiet.compare(row).peer()));
        }

        OfferRuns drained = new OfferRuns(report, 1).with("-p", "surroundings=DRAINS", "-r", "300ms");
        for (OfferCase row : List.of(OfferCase.UNIFORM, OfferCase.THOUSAND)) {
            ratios.ratio(
                    row.label() + ", 1 thread, 10 drains a second",
                    Target.NONE,
                    () -> drained.compare(row, List.of(Contender.RESETTABLE, Contender.ADDERS)));
        }

        ratios.ratio(OfferCase.TEN_MILLION.label(), Target.NONE, () -> quiet.compare(OfferCase.TEN_MILLION));
        ratios.ratio(
                "Slowest offer during growth to 1,000,000 keys",
                Target.NONE,
                () -> Comparison.of(
                        slowestOffer(report, Contender.UPSUM),
                        slowestOffer(report, Contender.SYNCHRONIZED),
                        slowestOffer(report, Contender.ADDERS)));
    }

    private static Score slowestOffer(Report report, Contender contender) {
        return report.jmh(GrowthBenchmark.class, "grow")
                .param("contender", contender)
                .secondary("slowestNanos")
                .times(1e-6, "ms")
                .named(contender.label());
    }
}
