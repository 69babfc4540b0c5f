package dev.upsum.benchmarks.harness;

import java.util.List;
import java.util.concurrent.Callable;

/** The usual table: Upsum, what it is compared with, and the ratio. How that meets its target goes to the console. */
public final class Scorecard {
    static final List<String> HEADERS = List.of("Workload", "Upsum", "Compared with", "Ratio");

    private final Table table;

    Scorecard(Table table) {
        this.table = table;
    }

    /** A row whose target is for the ratio. */
    public Scorecard ratio(String label, Target target, Callable<Comparison> measurement) throws Exception {
        table.row(label, () -> {
            Comparison comparison = measurement.call();
            judge(label, target, comparison.ratio());
            return cells(comparison);
        });
        return this;
    }

    /** A row whose target is for Upsum's own figure, such as bytes a key, with a peer beside it. */
    public Scorecard figureBesidePeer(String label, Target target, Callable<Comparison> measurement) throws Exception {
        table.row(label, () -> {
            Comparison comparison = measurement.call();
            judge(label, target, comparison.upsum());
            return cells(comparison);
        });
        return this;
    }

    /** A row with no peer. */
    public Scorecard figure(String label, Target target, Callable<Score> measurement) throws Exception {
        table.row(label, () -> {
            Score score = measurement.call();
            judge(label, target, score);
            return List.of(score, "", "");
        });
        return this;
    }

    /** Prints whether a figure meets its target. */
    public static void judge(String label, Target target, Score judged) {
        System.out.println(label + ": " + target.judge(judged));
    }

    private static List<?> cells(Comparison comparison) {
        return List.of(comparison.upsum(), comparison.peer().name() + ": " + comparison.peer(), comparison.ratio());
    }
}
