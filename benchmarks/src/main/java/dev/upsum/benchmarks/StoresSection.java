package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.stores.CacheBenchmark;
import dev.upsum.benchmarks.stores.MeasuresFlushBenchmark;
import dev.upsum.benchmarks.stores.SelectionBenchmark;
import dev.upsum.benchmarks.stores.SelectionBenchmark.Question;
import java.util.List;
import java.util.Map;

/** Tables of measures beside hand-written SQL, and the cache beside the aggregator. */
public final class StoresSection implements Section {
    private static final Target TWICE = Target.atMost(2);

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "Time to flush 1,000,000 rows of measures",
                        Target.atMost(1.5),
                        () -> turns(report.jmh(MeasuresFlushBenchmark.class, "flush"), "`generate_series` upsert"))
                .ratio("One tenant's `total`", TWICE, () -> ask(report, Question.TOTAL, false))
                .ratio("Its `series`", TWICE, () -> ask(report, Question.SERIES, false))
                .ratio("Its `snapshot`", TWICE, () -> ask(report, Question.ROWS, false))
                .ratio("Two days, `groupBy` tenant", TWICE, () -> ask(report, Question.GROUPS, false))
                .ratio("One tenant's `total`, with sketches", TWICE, () -> ask(report, Question.TOTAL, true))
                .ratio("Two days by tenant, with sketches", TWICE, () -> ask(report, Question.GROUPS, true))
                .ratio("`TotalsCache.get`", Target.atMost(3), () -> cached(report, false))
                .ratio("The same, with sketches", Target.atMost(3), () -> cached(report, true));
    }

    private static Comparison ask(Report report, Question question, boolean sketches) {
        return turns(
                report.jmh(SelectionBenchmark.class, "ask")
                        .param("question", question)
                        .param("sketches", sketches),
                "SQL");
    }

    private static Comparison turns(Jmh run, String peer) {
        return Comparison.cost(
                run.secondary("upsumMillis").times(1, "ms"),
                run.secondary("sqlMillis").times(1, "ms").named(peer));
    }

    private static Comparison cached(Report report, boolean sketches) {
        Map<String, Score> scores = Jmh.inTurns(
                3,
                List.of("fromTheCache", "fromTheAggregator"),
                method -> report.jmh(CacheBenchmark.class, method).param("sketches", sketches));
        return Comparison.cost(
                scores.get("fromTheCache").times(1, "ns"),
                scores.get("fromTheAggregator").times(1, "ns").named("the aggregator's `get`"));
    }
}
