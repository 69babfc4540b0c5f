package dev.upsum.benchmarks.harness;

import java.util.Comparator;
import java.util.List;

/** Upsum's score beside a peer's, from the same run. */
public record Comparison(Score upsum, Score peer, Score ratio) {
    /** How many times better Upsum is than the best of the peers: faster, or smaller. */
    public static Comparison of(Score upsum, Score... peers) {
        Score best = best(List.of(peers));
        return new Comparison(upsum, best, upsum.higherIsBetter() ? upsum.over(best) : best.over(upsum));
    }

    /** How many times more Upsum costs than the baseline, for a target of the form "at most". */
    public static Comparison cost(Score upsum, Score baseline) {
        return new Comparison(upsum, baseline, upsum.higherIsBetter() ? baseline.over(upsum) : upsum.over(baseline));
    }

    public static Score best(List<Score> scores) {
        return scores.stream()
                .max(Comparator.comparingDouble(score -> score.higherIsBetter() ? score.value() : -score.value()))
                .orElseThrow();
    }
}
