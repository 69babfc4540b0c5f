package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.JmhSource;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.offers.Contender;
import java.util.List;

/** Upsum against the map peers. Their forks are interleaved, so that a slow spell of the machine falls on all of them. */
record OfferRace(OfferForks forks, int rounds) {
    static final List<Contender> MAP_PEERS = List.of(Contender.SYNCHRONIZED, Contender.ADDERS);

    private static final int ROUNDS = 3;

    /** A peer whose first fork reaches this share of the best peer's might be the best. */
    private static final double IN_CONTENTION = 2.0 / 3;

    OfferRace(JmhSource source, Writers writers) {
        this(new OfferForks(source, writers), ROUNDS);
    }

    /** Measures these rows, and adds their ratios. */
    void addTo(Scorecard ratios, Report report, List<OfferCase> rows, String labelSuffix) throws Exception {
        runSelected(report, rows, labelSuffix);
        for (OfferCase row : rows) {
            ratios.ratio(row.label() + labelSuffix, row.targetOn(forks.writers()), () -> compare(row));
        }
    }

    void runSelected(Report report, List<OfferCase> rows, String labelSuffix) {
        run(rows.stream()
                .filter(row -> report.selects(row.label() + labelSuffix))
                .toList());
    }

    /** Each round goes through all the rows, which also spreads a row's forks over time. */
    void run(List<OfferCase> rows) {
        for (int round = 1; round <= rounds; round++) {
            for (OfferCase row : rows) {
                forks.score(row, Contender.UPSUM, round);
                for (Contender peer : MAP_PEERS) {
                    forks.score(row, peer, round == 1 || inContention(row, peer) ? round : 1);
                }
            }
        }
    }

    /** For a row that has been run. A contender that could not be the best peer has one fork. */
    Score score(OfferCase row, Contender contender) {
        boolean raced = contender == Contender.UPSUM || (MAP_PEERS.contains(contender) && inContention(row, contender));
        return forks.score(row, contender, raced ? rounds : 1);
    }

    Comparison compare(OfferCase row) {
        return Comparison.of(
                score(row, Contender.UPSUM),
                MAP_PEERS.stream().map(peer -> score(row, peer)).toArray(Score[]::new));
    }

    private boolean inContention(OfferCase row, Contender peer) {
        Score best = Comparison.best(
                MAP_PEERS.stream().map(any -> forks.score(row, any, 1)).toList());
        return forks.score(row, peer, 1).value() >= IN_CONTENTION * best.value();
    }
}
