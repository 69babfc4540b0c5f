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
import java.util.List;
import java.util.Map;

/** The journal against RocksDB and against no journal, and its recovery. */
public final class JournalSection implements Section {
    private static final String ROCKSDB = "RocksDB";
    private static final int FORKS = 4;

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .ratio("`offer`, 2 threads", Target.atLeast(50), () -> offers(report, Kind.ROCKSDB, ROCKSDB))
                .ratio(
                        "The same, to no journal",
                        Target.atLeast(0.25),
                        () -> offers(report, Kind.NO_JOURNAL, "no journal"))
                .ratio("`offer` then `sync()`, 1 thread", Target.atLeast(1), () -> syncs(report, 1))
                .ratio("`offer` then `sync()`, 64 threads", Target.atLeast(1), () -> syncs(report, 64))
                .figure("Recovery of a full log", Target.atLeast(10), () -> replaySpeed(report))
                .figure(
                        "Recovery of 10,000,000 keys",
                        Target.NONE,
                        () -> report.jmh(RecoveryBenchmark.class, "manyKeys")
                                .score()
                                .times(1e-3, "s"));
    }

    private static Comparison offers(Report report, Kind peer, String name) {
        Map<Kind, Score> scores = inTurns(report, "offer", 2, List.of(Kind.values()));
        return Comparison.of(
                scores.get(Kind.JOURNAL).times(1, "M/s"),
                scores.get(peer).times(1, "M/s").named(name));
    }

    private static Comparison syncs(Report report, int threads) {
        Map<Kind, Score> scores = inTurns(report, "offerAndSync", threads, List.of(Kind.JOURNAL, Kind.ROCKSDB));
        return Comparison.of(
                scores.get(Kind.JOURNAL).times(1e3, "K/s"),
                scores.get(Kind.ROCKSDB).times(1e3, "K/s").named(ROCKSDB));
    }

    private static Map<Kind, Score> inTurns(Report report, String method, int threads, List<Kind> kinds) {
        return Jmh.inTurns(
                FORKS,
                kinds,
                kind -> report.jmh(JournalBenchmark.class, method)
                        .param("kind", kind)
                        .threads(threads));
    }

    private static Score replaySpeed(Report report) {
        Score millis = report.jmh(RecoveryBenchmark.class, "fullLog").score();
        double speed = RecoveryBenchmark.LOGGED_EVENTS / millis.value() / 1e3;
        return new Score("Upsum", speed, speed * millis.error() / millis.value(), "M events/s");
    }
}
