package dev.upsum.examples.manual;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.SalvageReport;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.Totals;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;

/** The code of docs/durability.md. */
final class Durability {
    private Durability() {}

    static long withNoDatabase(Path directory) throws IOException {
        Aggregator<String> usage = Aggregator.builder().build();
        SnapshotCodec<String, Summary> codec = SnapshotCodec.of(KeyCodec.strings());
        try (Journal journal = Journal.open(usage, directory, codec)) { // puts back the last run
            usage.offer("acme", 120); // now a kill cannot lose it
            journal.sync(); // nor can a power cut
        }
        return usage.get("acme").sumAsLong();
    }

    static void withAFlusher(
            Aggregator<String> usage,
            Path directory,
            SnapshotCodec<String, Summary> codec,
            Sink<String, Summary> store,
            Runnable serve)
            throws IOException {
        Journal journal = Journal.open(usage, directory, codec, Duration.ofSeconds(1));
        try (journal) {
            Flusher<String, Summary> flusher = Flusher.builder(usage, store).start();
            try (flusher) {
                serve.run();
            }
        }
    }

    static void salvage(Path directory) throws IOException {
        SalvageReport report = Journal.salvage(directory);
        report.losses().forEach(System.err::println);
    }

    record Report(long number, long tokens) {}

    static final class Meter {
        static final Measure<Report, Long> TOKENS = Measure.sumLong("tokens", Report::tokens);
        static final Measure<Report, OptionalLong> LATEST = Measure.maxLong("latest", Report::number);
        static final Aggregate<Report, ?, Totals> BOTH = Aggregates.allOf(TOKENS, LATEST);

        final CustomAggregator<String, Report, Totals> usage =
                Aggregator.builder().retainDrained().buildCustom(BOTH);

        synchronized void count(String client, Report report) {
            if (report.number() > usage.get(client).get(LATEST).orElse(0)) {
                usage.offer(client, report);
            }
        }
    }
}
