package dev.upsum.examples.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.examples.manual.Durability.Meter;
import dev.upsum.examples.manual.Durability.Report;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DurabilityTest {
    @TempDir
    Path directory;

    @Test
    void theSecondRunAddsToTheFirst() throws IOException {
        assertThat(Durability.withNoDatabase(directory)).isEqualTo(120);
        assertThat(Durability.withNoDatabase(directory)).isEqualTo(240);
    }

    @Test
    void aReportThatIsSentAgainAfterADrainAndARestartIsCountedOnce() throws IOException {
        for (int run = 1; run <= 2; run++) {
            Meter meter = new Meter();
            Journal journal = Journal.open(meter.usage, directory, SnapshotCodec.of(KeyCodec.strings(), Meter.BOTH));
            try (journal) {
                meter.count("acme", new Report(1, 100));
                meter.count("acme", new Report(run, 100));

                assertThat(meter.usage.drain().total().get(Meter.TOKENS)).isEqualTo(100);
            }
        }
    }
}
