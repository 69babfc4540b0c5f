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
import java.util.stream.Stream;

/** The headline: offers at 2 threads against every contender, and the chart of them. */
public final class OffersSection implements Section {
    // With a million keys they take long to fill, and are far behind the maps.
    private static final List<OfferCase> WITH_METRICS_LIBRARIES =
            List.of(OfferCase.THOUSAND, OfferCase.HOT, OfferCase.STRINGS);

    @Override
    public void measure(Report report) throws Exception {
        OfferRace race = new OfferRace(report, Writers.platform(2));
        race.runSelected(report, OfferCase.MAIN, "");

        List<String> headers = new ArrayList<>(List.of("Millions of events a second"));
        Stream.of(Contender.values()).map(Contender::label).forEach(headers::add);
        headers.add("Upsum to the best peer");
        Table everyone = report.table(headers.toArray(String[]::new));
        for (OfferCase row : OfferCase.MAIN) {
            everyone.row(row.label(), () -> cellsOf(row, race));
        }
        List<String> charted = OfferCase.CHARTED.stream().map(OfferCase::label).toList();
        report.file(Path.of("docs", "benchmarks.svg"), OffersChart.draw(everyone, charted, report.platform()));
    }

    private static List<Object> cellsOf(OfferCase row, OfferRace race) {
        List<Object> cells = new ArrayList<>();
        for (Contender contender : Contender.values()) {
            cells.add(takesPart(contender, row) ? race.score(row, contender).figure() : "");
        }
        Score ratio = race.compare(row).ratio();
        Scorecard.judge(row.label(), row.target(), ratio);
        cells.add(ratio);
        return cells;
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
