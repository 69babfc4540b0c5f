package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.Contender;
import dev.upsum.benchmarks.offers.MemoryBenchmark;

/** Heap held per key, and heap allocated per offer. */
public final class MemorySection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        Scorecard sizes = report.scorecard();
        sizes.figureBesidePeer(
                "Heap a key, at 1,000,000 long keys",
                Target.atMost(64).withFloor(80),
                () -> Comparison.of(
                        bytesPerKey(report, Contender.UPSUM),
                        OfferRuns.PEERS.stream()
                                .map(peer -> bytesPerKey(report, peer))
                                .toArray(Score[]::new)));
        for (OfferCase row : OfferCase.HEADLINE) {
            sizes.figure("Allocation an offer: " + row.label(), Target.atMost(0), () -> allocation(report, row));
        }
    }

    private static Score bytesPerKey(Report report, Contender contender) {
        return report.jmh(MemoryBenchmark.class, "totals")
                .param("contender", contender)
                .secondary("bytesPerKey")
                .times(1, "bytes")
                .named(contender.label());
    }

    // JMH itself allocates a few kilobytes an iteration, which rounding to a tenth of a byte removes.
    private static Score allocation(Report report, OfferCase row) {
        OfferRuns runs = new OfferRuns(report, 2).thorough();
        double bytes = runs.jmh(row, Contender.UPSUM).medianOf("gc.alloc.rate.norm");
        return Score.exact("Upsum", Math.rint(bytes * 10) / 10, "bytes");
    }
}
