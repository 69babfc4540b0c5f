package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Score;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;

/** The size of a stored snapshot, and the cost of each step in offers. */
public final class StoredFormSection implements Section {
    private static final Target BYTES = Target.atMost(40);
    private static final Target OFFERS = Target.atMost(5);

    @Override
    public void measure(Report report) throws Exception {
        report.scorecard()
                .figure("Size, consecutive keys", BYTES, () -> size(StoredFormBenchmark.consecutiveKeys()))
                .figure("Size, random 64-bit keys", BYTES, () -> size(StoredFormBenchmark.randomKeys()))
                .ratio("Encode", OFFERS, () -> inOffers(report, "encode"))
                .ratio("Decode", OFFERS, () -> inOffers(report, "decode"))
                .ratio("Merge into the same keys", OFFERS, () -> inOffers(report, "mergeIntoKnownKeys"))
                .ratio("Merge into an empty aggregator", OFFERS, () -> inOffers(report, "mergeIntoEmpty"));
    }

    private static Score size(long[] keys) {
        return Score.exact("Upsum", StoredFormBenchmark.bytesPerKey(keys), "bytes a key");
    }

    private static Comparison inOffers(Report report, String step) {
        return Comparison.cost(time(report, step), time(report, "offer").named("One offer"));
    }

    private static Score time(Report report, String method) {
        return report.jmh(StoredFormBenchmark.class, method).score().times(1, "ns");
    }
}
