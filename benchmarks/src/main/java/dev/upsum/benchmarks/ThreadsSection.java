package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;
import java.util.List;

/** Some rows at 1, 8 and 200 threads. */
public final class ThreadsSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        Scorecard ratios = report.scorecard();
        for (int count : List.of(1, 8, 200)) {
            Writers writers = Writers.platform(count);
            new OfferRace(report, writers).addTo(ratios, report, OfferCase.ACROSS_THREADS, ", " + writers.label());
        }
    }
}
