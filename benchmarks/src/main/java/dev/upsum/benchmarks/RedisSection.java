package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.stores.RedisBenchmark;
import java.util.List;
import java.util.Map;

/** Flushing to Redis, beside increments. */
public final class RedisSection implements Section {
    private static final int FORKS = 3;
    private static final String STORED = "offerAndStore";

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio(
                        "Events stored, against a command each",
                        Target.atLeast(100),
                        () -> stored(report, "incrementEachEvent", "One `HINCRBY` per event"))
                .ratio(
                        "Events stored, against pipelines",
                        Target.NONE,
                        () -> stored(report, "incrementInPipelines", "Pipelines of 100"))
                .figure(
                        "The longest script in a flush of 100,000 keys",
                        Target.NONE,
                        () -> report.jmh(RedisBenchmark.class, "longestScript")
                                .secondary("millis")
                                .times(1, "ms"));
    }

    private static Comparison stored(Report report, String peer, String name) {
        Map<String, Score> rates = Jmh.inTurns(
                FORKS,
                List.of(STORED, "incrementEachEvent", "incrementInPipelines"),
                method -> report.jmh(RedisBenchmark.class, method));
        return Comparison.of(
                rates.get(STORED).times(1e-3, "k events/s"),
                rates.get(peer).times(1e-3, "k events/s").named(name));
    }
}
