package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;

/** Flushing to PostgreSQL, beside upserts. */
public final class PostgresSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "Events stored, against an upsert each",
                        Target.atLeast(100),
                        () -> Comparison.of(
                                rate(run(report, "offerAndStore")),
                                rate(run(report, "upsertEachEvent")).named("One upsert per event")))
                .ratio(
                        "Events stored, against batched upserts",
                        Target.NONE,
                        () -> Comparison.of(
                                rate(run(report, "offerAndStore")),
                                rate(run(report, "upsertInBatches")).named("Batches of 100")))
                .ratio(
                        "Time to flush 1,000,000 keys",
                        Target.atMost(1.5),
                        () -> Comparison.cost(
                                seconds(run(report, "flushEveryKey")),
                                seconds(run(report, "upsertEveryKeyInTheServer"))
                                        .named("`generate_series` upsert")))
                .ratio(
                        "Cost of `offer` during a flush",
                        Target.NONE,
                        () -> Comparison.cost(
                                rate(run(report, "offer").param("flushing", true)),
                                rate(run(report, "offer").param("flushing", false))
                                        .named("No flusher")));
    }

    private static Jmh run(Report report, String method) {
        return report.jmh(PostgresBenchmark.class, method);
    }

    private static Score rate(Jmh run) {
        return run.score().times(1e-3, "k events/s");
    }

    private static Score seconds(Jmh run) {
        return run.score().times(1, "s");
    }
}
