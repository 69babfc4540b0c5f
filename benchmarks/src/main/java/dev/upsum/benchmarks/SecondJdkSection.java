package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Section;

/** The headline rows on another JDK. */
public final class SecondJdkSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        if (report.secondJava().isEmpty()) {
            System.out.println("This section needs --second-jdk DIR or SECOND_JDK=DIR.");
            return;
        }
        new OfferRace(report, new Writers(2, false, report.secondJava()))
                .addTo(report.scorecard(), report, OfferCase.HEADLINE, "");
    }
}
