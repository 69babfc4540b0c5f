package dev.upsum.benchmarks.harness;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.util.ListStatistics;

/**
 * One JMH run of one benchmark method, with one value for each parameter. A run with the same settings as an earlier
 * one of this process is not repeated, so rows and sections can share a measurement by asking for it again.
 */
public final class Jmh {
    private static final double CONFIDENCE = 0.95;

    private final JmhRunner runner;
    private final Consumer<String> jdkUsed;
    private final String method;
    private final List<String> arguments = new ArrayList<>();
    private int round;

    Jmh(JmhRunner runner, Consumer<String> jdkUsed, Class<?> benchmark, String method) {
        this.runner = runner;
        this.jdkUsed = jdkUsed;
        this.method = method;
        arguments.add("^" + Pattern.quote(benchmark.getCanonicalName() + "." + method) + "$");
    }

    public Jmh param(String name, Object value) {
        return with("-p", name + "=" + value);
    }

    public Jmh threads(int threads) {
        return with("-t", Integer.toString(threads));
    }

    /** Adds arguments of JMH's command line, such as {@code "-prof", "gc"} or {@code "-i", "3"}. */
    public Jmh with(String... jmhArguments) {
        arguments.addAll(List.of(jmhArguments));
        return this;
    }

    /** Makes this a repetition, which runs anew although the settings are the same. The first round is 0. */
    public Jmh round(int round) {
        this.round = round;
        return this;
    }

    /** The benchmark's score, named after its method. */
    public Score score() {
        return pooled(List.of(this));
    }

    /** A secondary result: a field of {@code @AuxCounters}, a method of a {@code @Group}, or a profiler's figure. */
    public Score secondary(String label) {
        return pooled(List.of(this), label);
    }

    /** The score over the iterations of all these runs. */
    public static Score pooled(List<Jmh> runs) {
        return scoreOf(runs, jmh -> jmh.run().getPrimaryResult());
    }

    /** The pooled score of each kind. The kinds take turns, a fork at a time, so that the machine's moods reach all. */
    public static <K> Map<K, Score> inTurns(int forks, List<K> kinds, Function<K, Jmh> runOf) {
        Map<K, List<Jmh>> runs = new HashMap<>();
        for (int round = 0; round < forks; round++) {
            for (K kind : kinds) {
                Jmh fork = runOf.apply(kind).round(round);
                fork.run();
                runs.computeIfAbsent(kind, first -> new ArrayList<>()).add(fork);
            }
        }
        return kinds.stream().collect(Collectors.toMap(kind -> kind, kind -> pooled(runs.get(kind))));
    }

    /** A secondary result over the iterations of all these runs. */
    public static Score pooled(List<Jmh> runs, String label) {
        return scoreOf(runs, jmh -> jmh.secondaryResult(label));
    }

    /** The median iteration of a secondary result. Profilers count a trial's teardown into its last iteration. */
    public double medianOf(String label) {
        return secondaryResult(label).getStatistics().getPercentile(50);
    }

    private Result<?> secondaryResult(String label) {
        RunResult run = run();
        Result<?> result = run.getSecondaryResults().get(label);
        if (result == null) {
            throw new IllegalArgumentException(method + " has no result " + label + ", only "
                    + run.getSecondaryResults().keySet());
        }
        return result;
    }

    private RunResult run() {
        RunResult run = runner.run(List.copyOf(arguments), round);
        jdkUsed.accept(run.getParams().getJdkVersion());
        return run;
    }

    // The mean of the iterations, also for event counters, which JMH itself would add up.
    private static Score scoreOf(List<Jmh> runs, Function<Jmh, Result<?>> resultOf) {
        ListStatistics iterations = new ListStatistics();
        for (Jmh run : runs) {
            resultOf.apply(run).getStatistics().getRawData().forEachRemaining(occurrences -> {
                for (long i = 0; i < occurrences.getValue(); i++) {
                    iterations.addValue(occurrences.getKey());
                }
            });
        }
        Jmh first = runs.get(0);
        double error = iterations.getN() > 2 ? iterations.getMeanErrorAt(CONFIDENCE) : 0;
        return new Score(
                first.method, iterations.getMean(), error, resultOf.apply(first).getScoreUnit());
    }
}
