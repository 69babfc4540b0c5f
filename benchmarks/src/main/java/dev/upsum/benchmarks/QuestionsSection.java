package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.questions.FrequentBenchmark;
import dev.upsum.benchmarks.questions.FrequentBenchmark.Kind;
import dev.upsum.benchmarks.questions.SliceBenchmark;
import dev.upsum.benchmarks.questions.TopBenchmark;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Heavy hitters against DataSketches, and rankings and slices against the long way round. */
public final class QuestionsSection implements Section {
    private static final int FORKS = 3;

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "`mostFrequent`, 2 threads",
                        Target.atLeast(1.5),
                        () -> frequent(report, Kind.LOCKED, "DataSketches, locked"))
                .ratio(
                        "The same, to a sketch for each thread",
                        Target.NONE,
                        () -> frequent(report, Kind.PER_THREAD, "DataSketches"))
                .ratio(
                        "`top(100)` of 1,000,000 keys",
                        Target.atLeast(5),
                        () -> times(
                                "live",
                                "throughASnapshot",
                                "through a snapshot",
                                method -> report.jmh(TopBenchmark.class, method)))
                .ratio("One country of a hundred", Target.atLeast(10), () -> slice(report, false))
                .ratio("The same, with quantiles", Target.atLeast(10), () -> slice(report, true));
    }

    private static Comparison frequent(Report report, Kind peer, String name) {
        Map<Kind, Score> scores = Jmh.inTurns(
                FORKS,
                List.of(Kind.values()),
                kind -> report.jmh(FrequentBenchmark.class, "offer")
                        .param("kind", kind)
                        .threads(2));
        return Comparison.of(
                scores.get(Kind.UPSUM).times(1, "M/s"),
                scores.get(peer).times(1, "M/s").named(name));
    }

    private static Comparison slice(Report report, boolean quantiles) {
        return times(
                "oneCountry",
                "wholeRange",
                "the whole range",
                method -> report.jmh(SliceBenchmark.class, method).param("quantiles", quantiles));
    }

    private static Comparison times(String method, String peer, String name, Function<String, Jmh> runOf) {
        Map<String, Score> scores = Jmh.inTurns(FORKS, List.of(method, peer), runOf);
        return Comparison.of(
                scores.get(method).times(1, "ms"),
                scores.get(peer).times(1, "ms").named(name));
    }
}
