package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Scorecard;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.Contender;
import dev.upsum.benchmarks.offers.MemoryBenchmark;

/** Heap held per key, and heap allocated per offer. */
public final class MemorySection implements Section {
    private static final Target BYTES_PER_KEY = Target.atMost(64);

    @Override
    public void measure(Report report) throws Exception {
        Scorecard sizes = report.scorecard();
        sizes.figureBesidePeer(
                "Heap a key, at 1,000,000 long keys, whole values",
                BYTES_PER_KEY,
                () -> Comparison.of(
                        withWholeValues(report, Contender.UPSUM),
                        OfferRace.MAP_PEERS.stream()
                                .map(peer -> withWholeValues(report, peer))
                                .toArray(Score[]::new)));
        sizes.figure(
                "Heap a key, at 1,000,000 long keys, fractional values",
                BYTES_PER_KEY,
                () -> bytesPerKey(report.jmh(MemoryBenchmark.class, "fractions")));
        for (OfferCase row : OfferCase.HEADLINE) {
            sizes.figure("Allocation an offer: " + row.label(), Target.atMost(0), () -> allocation(report, row));
        }
    }

    private static Score withWholeValues(Report report, Contender contender) {
        return bytesPerKey(report.jmh(MemoryBenchmark.class, "totals").param("contender", contender))
                .named(contender.label());
    }

    private static Score bytesPerKey(Jmh run) {
        return run.secondary("bytesPerKey").times(1, "bytes");
    }

    // JMH itself allocates a few kilobytes an iteration, which rounding to a tenth of a byte removes.
    private static Score allocation(Report report, OfferCase row) {
        double bytes = new OfferForks(report, Writers.platform(2))
                .fork(row, Contender.UPSUM)
                .medianOf("gc.alloc.rate.norm");
        return Score.exact("Upsum", Math.rint(bytes * 10) / 10, "bytes");
    }
}
