package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.JournalBenchmark;
import dev.upsum.benchmarks.offers.Ledger.Kind;
import dev.upsum.benchmarks.offers.RecoveryBenchmark;
import java.util.ArrayList;
import java.util.List;

/** The journal against RocksDB and against no journal, and its recovery. */
public final class JournalSection implements Section {
    private static final int FORKS = 4;

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio("`offer`, 2 threads", Target.atLeast(50), () -> speed(report, "offer", 2, Kind.ROCKSDB))
                .ratio(
                        "The same, to no journal",
                        Target.atLeast(0.25),
                        () -> speed(report, "offer", 2, Kind.NO_JOURNAL))
                .ratio(
                        "`offer` then `sync()`, 1 thread",
                        Target.atLeast(1),
                        () -> speed(report, "offerAndSync", 1, Kind.ROCKSDB))
                .ratio(
                        "`offer` then `sync()`, 64 threads",
                        Target.atLeast(1),
                        () -> speed(report, "offerAndSync", 64, Kind.ROCKSDB))
                .figure("Recovery of a full log", Target.atLeast(10), () -> replaySpeed(report))
                .figure(
                        "Recovery of 10,000,000 keys",
                        Target.NONE,
                        () -> report.jmh(RecoveryBenchmark.class, "manyKeys")
                                .score()
                                .times(1e-3, "s"));
    }

    /** The two take turns, so that the machine's moods reach both. */
    private static Comparison speed(Report report, String method, int threads, Kind peer) {
        List<Jmh> ours = new ArrayList<>();
        List<Jmh> theirs = new ArrayList<>();
        for (int round = 0; round < FORKS; round++) {
            for (Kind kind : List.of(Kind.JOURNAL, peer)) {
                Jmh fork = report.jmh(JournalBenchmark.class, method)
                        .param("kind", kind)
                        .threads(threads)
                        .round(round);
                fork.score();
                (kind == peer ? theirs : ours).add(fork);
            }
        }
        double factor = method.equals("offer") ? 1 : 1e3;
        String unit = method.equals("offer") ? "M/s" : "K/s";
        return Comparison.of(
                Jmh.pooled(ours).times(factor, unit),
                Jmh.pooled(theirs).times(factor, unit).named(peer == Kind.ROCKSDB ? "RocksDB" : "no journal"));
    }

    private static Score replaySpeed(Report report) {
        Score millis = report.jmh(RecoveryBenchmark.class, "fullLog").score();
        double speed = RecoveryBenchmark.LOGGED_EVENTS / millis.value() / 1e3;
        return new Score("Upsum", speed, speed * millis.error() / millis.value(), "M events/s");
    }
}
