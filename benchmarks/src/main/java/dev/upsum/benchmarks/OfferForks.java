package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.JmhSource;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.offers.Contender;
import dev.upsum.benchmarks.offers.CrowdBenchmark;
import dev.upsum.benchmarks.offers.OfferBenchmark;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Sets up the single forks of a row: benchmark, heap and timing.
 *
 * @param length how many times the usual number of iterations a fork measures
 */
record OfferForks(JmhSource source, Writers writers, int length) {
    private static final int ITERATION_MILLIS = 150;
    private static final int ITERATIONS = 4;
    private static final int DRAIN_PERIODS = 3;

    OfferForks(JmhSource source, Writers writers) {
        this(source, writers, 1);
    }

    /** Millions of events a second over the iterations of the first forks. It runs those that have not run yet. */
    Score score(OfferCase row, Contender contender, int forks) {
        List<Jmh> runs = IntStream.range(0, forks)
                .mapToObj(round -> fork(row, contender).round(round))
                .toList();
        Score score = writers.crowded() ? Jmh.pooled(runs, "eventsPerMicrosecond") : Jmh.pooled(runs);
        return score.named(contender.label()).times(1, "M/s");
    }

    Jmh fork(OfferCase asked, Contender contender) {
        boolean upsum = contender == Contender.UPSUM;
        OfferCase row = upsum ? asked : asked.forPeers();
        int heap = heapMegabytes(row, contender);
        Jmh jmh = (writers.crowded() ? crowd(row) : jmhThreads(row))
                .param("contender", contender)
                .param("workload", row.workload())
                .param("call", row.call())
                .param("drainMillis", row.drained() ? OfferCase.DRAIN_MILLIS : 0)
                .with("-jvmArgsAppend", "-Xms" + heap + "m -Xmx" + heap + "m");
        row.parameters().forEach(parameter -> jmh.with("-p", parameter));
        writers.java().ifPresent(java -> jmh.with("-jvm", java.toString()));
        // The memory section reads the allocation from these forks, and so needs none of its own.
        return upsum && !writers.crowded() ? jmh.with("-prof", "gc") : jmh;
    }

    private Jmh crowd(OfferCase row) {
        return source.jmh(CrowdBenchmark.class, "offer")
                .param("threads", writers.count())
                .param("virtual", writers.virtual())
                .param("windowMillis", iterationMillis(row))
                .with("-i", Integer.toString(iterations(row)));
    }

    private Jmh jmhThreads(OfferCase row) {
        String iteration = iterationMillis(row) + "ms";
        return source.jmh(OfferBenchmark.class, "offer")
                .threads(writers.count())
                .with("-w", iteration, "-wi", Integer.toString(warmUps(row)))
                .with("-r", iteration, "-i", Integer.toString(iterations(row)));
    }

    private static int iterationMillis(OfferCase row) {
        return row.drained() ? OfferCase.DRAIN_MILLIS : ITERATION_MILLIS;
    }

    private int iterations(OfferCase row) {
        return length * (row.drained() ? DRAIN_PERIODS : ITERATIONS);
    }

    // Threads seldom meet on one of 10,000 keys, so whatever adapts to contention takes longer to settle there.
    private static int warmUps(OfferCase row) {
        if (row.drained()) {
            // Rates still rise after the first three drains.
            return 2 * DRAIN_PERIODS;
        }
        return row.workload().keys() == 10_000 ? 9 : 5;
    }

    // Touching the heap takes time in every fork. These sizes leave it more than half empty.
    private static int heapMegabytes(OfferCase row, Contender contender) {
        int keys = row.workload().keys();
        if (keys < 1_000_000) {
            return 400;
        }
        if (keys > 1_000_000) {
            return 6_144;
        }
        if (row.drained()) {
            return 1_024;
        }
        return contender == Contender.ADDERS || contender == Contender.PER_THREAD ? 768 : 512;
    }
}
