package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Table;
import dev.upsum.benchmarks.offers.Contender;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The headline: offers at 2 threads against every contender, and the chart of them. */
public final class OffersSection implements Section {
    // With a million keys they take long to fill, and are far behind the maps.
    private static final List<OfferCase> WITH_METRICS_LIBRARIES =
            List.of(OfferCase.THOUSAND, OfferCase.HOT, OfferCase.STRINGS);

    @Override
    public void measure(Report report) throws Exception {
        OfferRace race = new OfferRace(report, Writers.platform(2));
        Scorecard ratios = report.scorecard();
        race.addTo(ratios, report, OfferCase.MAIN, "");
        Writers one = Writers.platform(1);
        new OfferRace(report, one).addTo(ratios, report, List.of(OfferCase.THOUSAND), ", " + one.label());

        List<Contender> contenders = List.of(Contender.values());
        Table everyone = report.table(Stream.concat(
                        Stream.of("Millions of events a second"),
                        contenders.stream().map(Contender::label))
                .toArray(String[]::new));
        for (OfferCase row : OfferCase.MAIN) {
            everyone.row(
                    row.label(),
                    () -> contenders.stream()
                            .map(contender -> takesPart(contender, row)
                                    ? race.score(row, contender).figure()
                                    : "")
                            .toList());
        }
        List<String> charted = OfferCase.HEADLINE.stream().map(OfferCase::label).toList();
        report.file(Path.of("docs", "benchmarks.svg"), OffersChart.draw(everyone, charted, report.platform()));
    }

    private static boolean takesPart(Contender contender, OfferCase row) {
        return switch (contender) {
            case UPSUM, SYNCHRONIZED, ADDERS -> true;
            case MICROMETER, OPEN_TELEMETRY -> WITH_METRICS_LIBRARIES.contains(row);
            // Private maps can neither be read nor share a cap.
            case PER_THREAD -> !row.equals(OfferCase.QUOTA) && !row.equals(OfferCase.CAPPED);
            case FLAT_ARRAY -> OfferCase.HEADLINE.contains(row);
        };
    }
}
