package dev.upsum.benchmarks.harness;

import java.util.OptionalDouble;

/** What a score or a ratio should reach, and optionally an easier floor that it must. */
public final class Target {
    /** For a row that is only reported. */
    public static final Target NONE = new Target(true, OptionalDouble.empty(), OptionalDouble.empty());

    private final boolean atLeast;
    private final OptionalDouble goal;
    private final OptionalDouble floor;

    private Target(boolean atLeast, OptionalDouble goal, OptionalDouble floor) {
        this.atLeast = atLeast;
        this.goal = goal;
        this.floor = floor;
    }

    public static Target atLeast(double goal) {
        return new Target(true, OptionalDouble.of(goal), OptionalDouble.empty());
    }

    public static Target atMost(double goal) {
        return new Target(false, OptionalDouble.of(goal), OptionalDouble.empty());
    }

    public Target withFloor(double easier) {
        return new Target(atLeast, goal, OptionalDouble.of(easier));
    }

    /** The score, this target, and whether it was met. */
    public String judge(Score score) {
        return score + "; target " + describe(score.unit()) + " " + verdict(score);
    }

    private String describe(String unit) {
        if (goal.isEmpty()) {
            return "none";
        }
        String text = (atLeast ? "≥ " : "≤ ") + Score.plain(goal.getAsDouble()) + Score.suffix(unit);
        return floor.isEmpty() ? text : text + " (floor " + Score.plain(floor.getAsDouble()) + Score.suffix(unit) + ")";
    }

    private String verdict(Score score) {
        if (goal.isEmpty()) {
            return "";
        }
        String verdict = verdict(score, goal.getAsDouble());
        return floor.isEmpty() || reaches(score, goal.getAsDouble())
                ? verdict
                : verdict + "; floor " + verdict(score, floor.getAsDouble());
    }

    private String verdict(Score score, double limit) {
        return (reaches(score, limit) ? "met" : "**missed**")
                + (Math.abs(score.value() - limit) < score.error() ? " (within error)" : "");
    }

    private boolean reaches(Score score, double limit) {
        return atLeast ? score.value() >= limit : score.value() <= limit;
    }
}
