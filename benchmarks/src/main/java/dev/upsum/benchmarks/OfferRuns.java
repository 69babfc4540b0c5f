package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.offers.Contender;
import dev.upsum.benchmarks.offers.OfferBenchmark;
import dev.upsum.benchmarks.offers.Workload;
import java.util.ArrayList;
import java.util.List;

/** Runs of {@link OfferBenchmark} that share a number of threads and other JMH arguments. */
record OfferRuns(Report report, int threads, List<String> arguments) {
    static final List<Contender> PEERS =
            List.of(Contender.SYNCHRONIZED, Contender.ADDERS, Contender.MICROMETER, Contender.OPEN_TELEMETRY);
    static final List<Contender> MAP_PEERS = List.of(Contender.SYNCHRONIZED, Contender.ADDERS);

    /** A peer whose first fork comes this close to the best might be the best. */
    private static final double CLOSE_BEHIND = 0.8;

    OfferRuns(Report report, int threads) {
        this(report, threads, List.of());
    }

    OfferRuns with(String... more) {
        List<String> all = new ArrayList<>(arguments);
        all.addAll(List.of(more));
        return new OfferRuns(report, threads, all);
    }

    /** More forks, with allocation counted. */
    OfferRuns thorough() {
        return with("-f", "3", "-prof", "gc");
    }

    Jmh jmh(OfferCase row, Contender contender) {
        return report.jmh(OfferBenchmark.class, contender == Contender.UPSUM ? row.method() : "offer")
                .param("contender", contender)
                .param("workload", row.workload())
                .threads(threads)
                .with("-w", row.workload() == Workload.STRINGS || threads > 2 ? "500ms" : "250ms")
                .with(arguments.toArray(String[]::new));
    }

    Score score(OfferCase row, Contender contender) {
        return jmh(row, contender).score().named(contender.label()).times(1, "M/s");
    }

    Comparison compare(OfferCase row, List<Contender> peers) {
        return Comparison.of(score(row, Contender.UPSUM), scores(row, peers).toArray(Score[]::new));
    }

    /** Leaves out Micrometer and OpenTelemetry where they take long to fill and are far behind. */
    Comparison compare(OfferCase row) {
        return compare(row, row.workload().hasManyKeys() ? MAP_PEERS : PEERS);
    }

    /** Every peer's score: from one fork, and from a thorough run for those that might be the fastest. */
    List<Score> peersThoroughly(OfferCase row) {
        double best = Comparison.best(scores(row, PEERS)).value();
        return PEERS.stream()
                .map(peer -> (score(row, peer).value() >= CLOSE_BEHIND * best ? thorough() : this).score(row, peer))
                .toList();
    }

    Comparison compareThoroughly(OfferCase row) {
        return Comparison.of(thorough().score(row, Contender.UPSUM), Comparison.best(peersThoroughly(row)));
    }

    private List<Score> scores(OfferCase row, List<Contender> contenders) {
        return contenders.stream().map(contender -> score(row, contender)).toList();
    }
}
