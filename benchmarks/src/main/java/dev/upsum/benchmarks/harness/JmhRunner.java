package dev.upsum.benchmarks.harness;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormat;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs JMH once for each distinct command line and round, with its output in a log and one line of progress on the console. */
public final class JmhRunner implements JmhSource {
    private static final Path LOG = Path.of("benchmarks", "target", "jmh.log");

    private final boolean smoke;
    private final OutputFormat log;
    private final Map<Run, RunResult> results = new HashMap<>();

    private record Run(List<String> arguments, int round) {}

    public JmhRunner(boolean smoke) {
        this.smoke = smoke;
        try {
            PrintStream out = new PrintStream(Files.newOutputStream(LOG), true, StandardCharsets.UTF_8) {
                // JMH closes its output after each run, and all runs share this one.
                @Override
                public void close() {}
            };
            this.log = OutputFormatFactory.createFormatInstance(out, VerboseMode.NORMAL);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Jmh jmh(Class<?> benchmark, String method) {
        return new Jmh(this, jdk -> {}, benchmark, method);
    }

    RunResult run(List<String> arguments, int round) {
        return results.computeIfAbsent(new Run(arguments, smoke ? 0 : round), run -> measure(run.arguments()));
    }

    private RunResult measure(List<String> arguments) {
        long start = System.nanoTime();
        try {
            ChainedOptionsBuilder options = new OptionsBuilder()
                    .parent(new CommandLineOptions(arguments.toArray(String[]::new)))
                    .shouldFailOnError(true);
            if (smoke) {
                options.forks(1).warmupIterations(0).measurementIterations(1);
                options.measurementTime(TimeValue.milliseconds(100));
            }
            RunResult result = new Runner(options.build(), log).runSingle();
            printProgress(result, (System.nanoTime() - start) / 1e9);
            return result;
        } catch (CommandLineOptionException | RunnerException e) {
            throw new IllegalStateException("JMH failed on " + arguments + "; see " + LOG, e);
        }
    }

    private static void printProgress(RunResult result, double seconds) {
        BenchmarkParams run = result.getParams();
        String counters = result.getSecondaryResults().values().stream()
                .filter(counter -> counter.getScoreUnit().equals("#"))
                .map(counter -> String.format(
                        Locale.ROOT,
                        ", %s %.3f",
                        counter.getLabel(),
                        counter.getStatistics().getMean()))
                .collect(Collectors.joining());
        System.out.printf(
                Locale.ROOT,
                "%5.1f s  %s -t %d %s: %.3f %s%s%n",
                seconds,
                run.getBenchmark().replace("dev.upsum.benchmarks.", ""),
                run.getThreads(),
                run.getParamsKeys().stream().map(run::getParam).collect(Collectors.joining(" ")),
                result.getPrimaryResult().getScore(),
                result.getPrimaryResult().getScoreUnit(),
                counters);
    }
}
