package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.MeasuresBenchmark;
import dev.upsum.benchmarks.offers.MemoryBenchmark;
import dev.upsum.benchmarks.offers.Meters.Kind;
import dev.upsum.benchmarks.offers.Meters.Row;
import java.util.List;
import java.util.Map;

/** Several measures in one row, against a map of hand-written objects. */
public final class MeasuresSection implements Section {
    private static final String PEER = "map of objects";
    private static final int FORKS = 4;

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio("Four sums", Target.atLeast(1.3), () -> speed(report, Row.SUMS))
                .ratio("Usage by the hour, drained every second", Target.atLeast(2), () -> speed(report, Row.USAGE))
                .ratio(
                        "Heap a key, for four sums at 1,000,000 keys",
                        Target.atLeast(1),
                        () -> Comparison.of(
                                size(report, Kind.UPSUM), size(report, Kind.MAP).named(PEER)))
                .figure("Allocation an offer of four sums", Target.atMost(0), () -> allocation(report));
    }

    private static Jmh offers(Report report, Kind kind, Row row) {
        return report.jmh(MeasuresBenchmark.class, "offer")
                .param("kind", kind)
                .param("row", row)
                .threads(2);
    }

    private static Comparison speed(Report report, Row row) {
        Map<Kind, Score> scores = Jmh.inTurns(FORKS, List.of(Kind.UPSUM, Kind.MAP), kind -> offers(report, kind, row));
        return Comparison.of(
                scores.get(Kind.UPSUM).times(1, "M/s"),
                scores.get(Kind.MAP).times(1, "M/s").named(PEER));
    }

    private static Score size(Report report, Kind kind) {
        return report.jmh(MemoryBenchmark.class, "measures")
                .param("kind", kind)
                .secondary("bytesPerKey")
                .times(1, "bytes");
    }

    private static Score allocation(Report report) {
        double bytes = offers(report, Kind.UPSUM, Row.SUMS)
                .param("fresh", false)
                .with("-prof", "gc")
                .medianOf("gc.alloc.rate.norm");
        return Score.exact("Upsum", Math.rint(bytes * 10) / 10, "bytes");
    }
}
