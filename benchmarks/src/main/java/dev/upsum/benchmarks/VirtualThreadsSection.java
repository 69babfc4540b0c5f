package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Section;

/** Some rows on virtual threads, which the second JDK must have. */
public final class VirtualThreadsSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        if (report.secondJava().isEmpty()) {
            System.out.println("This section needs --second-jdk DIR or SECOND_JDK=DIR.");
            return;
        }
        Writers writers = new Writers(200, true, report.secondJava());
        new OfferRace(report, writers)
                .addTo(report.scorecard(), report, OfferCase.ACROSS_THREADS, ", " + writers.label());
    }
}
