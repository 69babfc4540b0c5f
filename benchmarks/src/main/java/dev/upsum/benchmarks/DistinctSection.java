package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.DistinctBenchmark;
import dev.upsum.benchmarks.offers.DistinctCounts.Kind;
import dev.upsum.benchmarks.offers.MemoryBenchmark;
import java.util.function.Function;

/** Distinct ids in a million groups, against a map of java-hll sketches. */
public final class DistinctSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "Offers with an id, 1,000,000 groups",
                        Target.atLeast(2),
                        () -> compare(kind -> speed(report, kind)))
                .ratio("Heap a group, at 10 ids a group", Target.atLeast(2), () -> compare(kind -> size(report, kind)));
    }

    private static Comparison compare(Function<Kind, Score> measure) {
        return Comparison.of(
                measure.apply(Kind.UPSUM), measure.apply(Kind.JAVA_HLL).named("map of java-hll sketches"));
    }

    private static Score speed(Report report, Kind kind) {
        return report.jmh(DistinctBenchmark.class, "offerWithId")
                .param("kind", kind)
                .threads(2)
                .score()
                .times(1, "M/s");
    }

    private static Score size(Report report, Kind kind) {
        return report.jmh(MemoryBenchmark.class, "distinct")
                .param("kind", kind)
                .secondary("bytesPerKey")
                .times(1, "bytes");
    }
}
