package dev.upsum.benchmarks.harness;

import java.util.List;
import java.util.concurrent.Callable;

/** The usual table: Upsum, what it is compared with, the ratio, the target and the verdict. */
public final class Scorecard {
    static final List<String> HEADERS = List.of("Workload", "Upsum", "Compared with", "Ratio", "Target", "Result");

    private final Table table;

    Scorecard(Table table) {
        this.table = table;
    }

    /** A row whose target is for the ratio. */
    public Scorecard ratio(String label, Target target, Callable<Comparison> measurement) throws Exception {
        table.row(label, () -> {
            Comparison comparison = measurement.call();
            return cells(comparison, target, comparison.ratio());
        });
        return this;
    }

    /** A row whose target is for Upsum's own figure, such as bytes a key, with a peer beside it. */
    public Scorecard figureBesidePeer(String label, Target target, Callable<Comparison> measurement) throws Exception {
        table.row(label, () -> {
            Comparison comparison = measurement.call();
            return cells(comparison, target, comparison.upsum());
        });
        return this;
    }

    /** A row with no peer. */
    public Scorecard figure(String label, Target target, Callable<Score> measurement) throws Exception {
        table.row(label, () -> {
            Score score = measurement.call();
            return List.of(score, "", "", target.describe(score.unit()), target.verdict(score));
        });
        return this;
    }

    private static List<?> cells(Comparison comparison, Target target, Score judged) {
        return List.of(
                comparison.upsum(),
                comparison.peer().name() + ": " + comparison.peer(),
                comparison.ratio(),
                target.describe(judged.unit()),
                target.verdict(judged));
    }
}
