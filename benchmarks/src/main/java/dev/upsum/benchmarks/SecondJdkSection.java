package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;

/** The headline rows on another JDK. */
public final class SecondJdkSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        if (report.secondJava().isEmpty()) {
            System.out.println("This section needs --second-jdk DIR or SECOND_JDK=DIR.");
            return;
        }
        OfferRuns runs =
                new OfferRuns(report, 2).with("-jvm", report.secondJava().get().toString());
        Scorecard ratios = report.scorecard();
        for (OfferCase row : OfferCase.HEADLINE) {
            ratios.ratio(row.label(), row.target(), () -> runs.compare(row));
        }
    }
}
