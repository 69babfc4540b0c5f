package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Table;
import dev.upsum.benchmarks.offers.Contender;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The headline: offers at 2 threads against every peer, and the chart of them. */
public final class OffersSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        OfferRuns runs = new OfferRuns(report, 2);
        Scorecard ratios = report.scorecard();

        List<String> headers = new ArrayList<>(List.of("Millions of events a second", Contender.UPSUM.label()));
        OfferRuns.PEERS.forEach(peer -> headers.add(peer.label()));
        headers.add(Contender.FLAT_ARRAY.label());
        Table everyone = report.table(headers.toArray(String[]::new));

        for (OfferCase row : OfferCase.HEADLINE) {
            ratios.ratio(row.label(), row.target(), () -> runs.compareThoroughly(row));
            everyone.row(row.label(), () -> {
                List<Score> scores = new ArrayList<>(List.of(runs.thorough().score(row, Contender.UPSUM)));
                scores.addAll(runs.peersThoroughly(row));
                scores.add(runs.score(row, Contender.FLAT_ARRAY));
                return scores.stream().map(Score::figure).toList();
            });
        }
        report.file(Path.of("docs", "benchmarks.svg"), OffersChart.draw(everyone, report.platform()));
    }
}
