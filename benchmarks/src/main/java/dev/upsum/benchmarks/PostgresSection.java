package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import java.util.List;
import java.util.Map;

/** Flushing to PostgreSQL, beside upserts. */
public final class PostgresSection implements Section {
    private static final int FORKS = 6;
    private static final String STORED = "offerAndStore";

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "Events stored, against an upsert each",
                        Target.atLeast(100),
                        () -> stored(report, "upsertEachEvent", "One upsert per event"))
                .ratio(
                        "Events stored, against batched upserts",
                        Target.NONE,
                        () -> stored(report, "upsertInBatches", "Batches of 100"))
                .ratio("Time to flush 1,000,000 keys", Target.atMost(1.5), () -> {
                    Map<String, Score> times = inTurns(report, "flushEveryKey", "upsertEveryKeyInTheServer");
                    return Comparison.cost(
                            times.get("flushEveryKey").times(1, "s"),
                            times.get("upsertEveryKeyInTheServer").times(1, "s").named("`generate_series` upsert"));
                })
                .ratio("Cost of `offer` during a flush", Target.NONE, () -> offers(report));
    }

    private static Comparison stored(Report report, String peer, String name) {
        Map<String, Score> rates = inTurns(report, STORED, "upsertEachEvent", "upsertInBatches");
        return Comparison.of(
                inThousands(rates.get(STORED)), inThousands(rates.get(peer)).named(name));
    }

    private static Map<String, Score> inTurns(Report report, String... methods) {
        return Jmh.inTurns(FORKS, List.of(methods), method -> report.jmh(PostgresBenchmark.class, method));
    }

    private static Comparison offers(Report report) {
        Map<Boolean, Score> rates = Jmh.inTurns(
                FORKS,
                List.of(true, false),
                flushing -> report.jmh(PostgresBenchmark.class, "offer").param("flushing", flushing));
        return Comparison.cost(
                inThousands(rates.get(true)), inThousands(rates.get(false)).named("No flusher"));
    }

    private static Score inThousands(Score rate) {
        return rate.times(1e-3, "k events/s");
    }
}
