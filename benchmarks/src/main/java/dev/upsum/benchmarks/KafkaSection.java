package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Comparison;
import dev.upsum.benchmarks.harness.Jmh;
import dev.upsum.benchmarks.harness.Report;
import dev.upsum.benchmarks.harness.Section;
import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.stores.KafkaBenchmark;

/** A topic summed exactly once, beside Kafka Streams. */
public final class KafkaSection implements Section {
    @Override
    public void measure(Report report) throws Exception {
        report.scorecard().ratio("Sums of 10,000 keys", Target.atLeast(5), () -> {
            Jmh run = report.jmh(KafkaBenchmark.class, "sum");
            return Comparison.of(
                    run.secondary("upsum").times(1e-3, "k records/s"),
                    run.secondary("streams").times(1e-3, "k records/s").named("Kafka Streams"));
        });
    }
}
