package dev.upsum.flush;

import static dev.upsum.store.Usage.TOKENS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.CustomAggregator;
import dev.upsum.DrainLease;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.SnapshotCodec;
import dev.upsum.Totals;
import dev.upsum.store.Usage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An older version follows one that had another measure. */
class RollbackTest {
    private static final Aggregate<Long, ?, Totals> OLD = Aggregates.allOf(TOKENS);
    private static final Aggregate<Long, ?, Totals> NEW =
            Aggregates.allOf(TOKENS, Measure.<Long>maxLong("peak", tokens -> tokens));

    private final AtomicLong delivered = new AtomicLong();

    @TempDir
    Path directory;

    private void run(Aggregate<Long, ?, Totals> version, String disk, boolean delivers) throws IOException {
        AggregatorBuilder builder =
                disk.equals("retaining journal") ? Aggregator.builder().retainDrained() : Aggregator.builder();
        CustomAggregator<String, Long, Totals> usage = builder.buildCustom(version);
        SnapshotCodec<String, Totals> codec = SnapshotCodec.of(KeyCodec.strings(), version);
        Journal journal = disk.equals("spool") ? null : Journal.open(usage, directory, codec);
        Sink<String, Totals> sink =
                batch -> delivered.addAndGet(batch.snapshot().total().get(TOKENS));
        try (journal) {
            Flusher<String, Totals> flusher = (delivers ? Usage.manual(usage, sink) : Usage.failing(usage))
                    .spoolTo(directory, codec)
                    .start();
            usage.offer("a", 1L);
            flusher.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"spool", "journal", "retaining journal"})
    void itIsRefusedUntilAllIsDeliveredAndThenWorks(String disk) throws IOException {
        run(OLD, disk, false);
        run(NEW, disk, false);

        assertThatThrownBy(() -> run(OLD, disk, true)).hasMessageContaining("\"peak\"");
        run(NEW, disk, true);
        run(OLD, disk, true);

        assertThat(delivered).hasValue(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eventsThatNoFlusherDeliveredKeepItRefused(boolean drainedAndRetained) throws IOException {
        CustomAggregator<String, Long, Totals> usage =
                Aggregator.builder().retainDrained().buildCustom(NEW);
        Journal journal = Journal.open(usage, directory, SnapshotCodec.of(KeyCodec.strings(), NEW));
        try (journal;
                DrainLease<String, Totals> lease = drainedAndRetained ? null : DrainLease.acquire(usage)) {
            usage.offer("a", 1L);
            assertThat(lease == null ? usage.drain().size() : lease.undrainedKeys())
                    .isOne();
        }

        assertThatIllegalArgumentException()
                .isThrownBy(() -> run(OLD, "retaining journal", true))
                .withMessageContaining("\"peak\"");
    }
}
