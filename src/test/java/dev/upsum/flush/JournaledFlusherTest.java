package dev.upsum.flush;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.AnyAggregator;
import dev.upsum.Bucket;
import dev.upsum.Directories;
import dev.upsum.Drainable;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.LoggedWarnings;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class JournaledFlusherTest {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());

    private final ScriptedSink sink = new ScriptedSink();
    private final List<Journal> journals = new ArrayList<>();
    private Path directory;

    @BeforeEach
    void name(@TempDir Path parent) {
        directory = parent.resolve("journal");
    }

    @AfterEach
    void closeJournals() {
        journals.forEach(Journal::close);
    }

    private Aggregator<String> open(Path in) throws IOException {
        Aggregator<String> totals = Aggregator.builder().build();
        journals.add(Journal.open(totals, in, CODEC));
        return totals;
    }

    private Journal lastJournal() {
        return journals.get(journals.size() - 1);
    }

    private static <K> FlusherBuilder<K, Summary> flusher(Drainable<K, Summary> source, Sink<K, Summary> to) {
        return Flusher.builder(source, to)
                .every(Duration.ofHours(1))
                .backoff(Duration.ofHours(1), Duration.ofHours(1))
                .closeWithin(Duration.ofMillis(300));
    }

    /** Leaves a batch of the sum 1 that the sink has refused, and then the sum 20. Returns what a kill would leave. */
    private Path killDuringAnOutage(Aggregator<String> totals, Drainable<String, Summary> source) throws IOException {
        sink.failing = true;
        try (Flusher<String, Summary> flusher = flusher(source, sink).start()) {
            totals.offer("a", 1);
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            totals.offer("a", 20);
            return Directories.afterKill(directory);
        } finally {
            sink.failing = false;
        }
    }

    private Path killDuringAnOutage() throws IOException {
        Aggregator<String> totals = open(directory);
        return killDuringAnOutage(totals, totals);
    }

    @Test
    void aBatchKeepsItsIdAndLaterOffersFollowIt() throws IOException {
        Aggregator<String> next = open(killDuringAnOutage());
        assertThat(next.get("a").sumAsLong()).isEqualTo(20);

        flusher(next, sink).start().close();

        assertThat(sink.acceptedSums()).containsExactly(1L, 20L);
        assertThat(sink.accepted.get(0).id()).isEqualTo(sink.tried.get(0).id());
        assertThat(sink.accepted.get(0).spooledAt()).isPresent();
        assertThat(sink.accepted.get(1).spooledAt()).isEmpty();
    }

    @Test
    void whatCloseCannotDeliverStaysAndWaitsThroughRunsWithoutAFlusher() throws IOException {
        killDuringAnOutage();
        for (int run = 0; run < 2; run++) {
            lastJournal().close();
            Aggregator<String> idle = open(directory);
            assertThat(lastJournal().health().recoveredBatches()).isEqualTo(2);
            assertThat(idle.drain().size()).isZero();
        }
        lastJournal().close();

        flusher(open(directory), sink).start().close();
        lastJournal().close();
        flusher(open(directory), sink).start().close();

        assertThat(sink.acceptedSums()).containsExactly(1L, 20L);
    }

    @Test
    void theNextFlusherOfTheSameRunSendsWhatTheFirstLeft() throws IOException {
        Aggregator<String> totals = open(directory);
        killDuringAnOutage(totals, totals);

        flusher(totals, sink).start().close();

        assertThat(sink.acceptedSums()).containsExactly(1L, 20L);
        assertThat(sink.accepted.get(0).id()).isEqualTo(sink.tried.get(0).id());
    }

    @Test
    void aBatchIsSyncedBeforeItIsSent() throws IOException {
        Aggregator<String> totals = open(directory);
        AtomicReference<Instant> syncedAtSend = new AtomicReference<>();
        totals.offer("a", 1);
        Instant offered = Instant.now();

        flusher(totals, batch -> syncedAtSend.set(lastJournal().health().lastSync()))
                .start()
                .close();

        assertThat(syncedAtSend.get()).isAfter(offered);
    }

    @Test
    void aJournalThatIsClosedFirstKeepsTheRestForTheNextRun() throws IOException {
        Aggregator<String> totals = open(directory);
        Flusher<String, Summary> flusher = flusher(totals, sink).start();
        totals.offer("a", 1);
        lastJournal().close();
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            flusher.close();
            assertThat(warnings.messages())
                    .anyMatch(message -> message.contains("close the flusher before the journal"));
        }
        assertThat(sink.tried).isEmpty();

        flusher(open(directory), sink).start().close();

        assertThat(sink.acceptedSums()).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatWasSpooledIsSentOnceAfterAMoveToAJournal(boolean sameDirectory) throws IOException {
        Path spool = sameDirectory ? directory : directory.resolveSibling("spool");
        Aggregator<String> old = Aggregator.builder().build();
        sink.failing = true;
        old.offer("a", 1);
        flusher(old, sink).spoolTo(spool, CODEC).start().close();
        sink.failing = false;

        for (int run = 0; run < 2; run++) {
            Aggregator<String> totals = open(directory);
            totals.offer("a", 20);
            flusher(totals, sink).spoolTo(spool, CODEC).start().close();
            lastJournal().close();
        }

        assertThat(sink.acceptedSums()).containsExactly(1L, 20L, 20L);
        assertThat(sink.accepted.get(0).id()).isEqualTo(sink.tried.get(0).id());
        assertThat(spool).isDirectoryNotContaining("glob:**.batch");
    }

    private record Wrapper(
            List<AnyAggregator<?, ?>> leaseTargets,
            Aggregator<String> delegate,
            UnaryOperator<Snapshot<String, Summary>> change)
            implements Drainable<String, Summary> {
        @Override
        public Snapshot<String, Summary> snapshot() {
            return change.apply(delegate.snapshot());
        }

        @Override
        public Snapshot<String, Summary> drain() {
            return change.apply(delegate.drain());
        }

        @Override
        public void merge(Snapshot<String, Summary> partial) {
            delegate.merge(partial);
        }
    }

    private static Wrapper renaming(Aggregator<String> totals) {
        return new Wrapper(totals.leaseTargets(), totals, rows -> rows.rollUp(key -> key + "!"));
    }

    @Test
    void aRecoveredBatchPassesThroughAWrapperAsItDidBefore() throws IOException {
        Aggregator<String> totals = open(directory);
        Aggregator<String> next = open(killDuringAnOutage(totals, renaming(totals)));

        flusher(renaming(next), sink).start().close();

        assertThat(sink.accepted.get(0).id()).isEqualTo(sink.tried.get(0).id());
        assertThat(sink.accepted.get(0).snapshot().asMap()).containsOnlyKeys("a!");
    }

    @Test
    void aSpooledBatchHasPassedTheWrapperAndNeedsNoSpoolTo() throws IOException {
        Aggregator<String> old = Aggregator.builder().build();
        sink.failing = true;
        old.offer("a", 1);
        flusher(renaming(old), sink).spoolTo(directory, CODEC).start().close();
        sink.failing = false;

        flusher(renaming(open(directory)), sink).start().close();

        assertThat(sink.accepted)
                .singleElement()
                .satisfies(batch -> assertThat(batch.snapshot().asMap()).containsOnlyKeys("a!"));
        assertThat(directory).isDirectoryNotContaining("glob:**.batch");
    }

    @Test
    void aBatchThatAWrapperDropsByThrowingComesAgain() throws IOException {
        Aggregator<String> totals = open(directory);
        AtomicLong drains = new AtomicLong();
        Wrapper failsOnce = new Wrapper(totals.leaseTargets(), totals, rows -> {
            if (rows.size() > 0 && drains.getAndIncrement() == 0) {
                throw new IllegalStateException("not now");
            }
            return rows;
        });

        try (Flusher<String, Summary> flusher = flusher(failsOnce, sink).start()) {
            totals.offer("a", 1);
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            totals.offer("a", 20);
            flusher.flush();
        }

        assertThat(sink.acceptedSums()).containsExactly(1L, 20L);
        assertThat(sink.accepted.get(0).id()).isNotEqualTo(sink.accepted.get(1).id());
    }

    @Test
    void oneBatchOfSeveralAggregatorsIsRefused() throws IOException {
        Aggregator<String> totals = open(directory);
        Wrapper both = new Wrapper(List.of(totals, Aggregator.builder().build()), totals, rows -> rows);

        assertThatIllegalStateException()
                .isThrownBy(flusher(both, sink)::start)
                .withMessageContaining("a flusher of its own");
        flusher(totals, sink).start().close();
    }

    @Test
    void nothingExpiresBetweenOpenAndStartOnceAFlusherHasUsedTheJournal() throws IOException {
        SnapshotCodec<Bucket<String>, Summary> codec = SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));
        TimeBuckets minutes = TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofMinutes(5));
        TimeSeriesAggregator<String> first =
                Aggregator.builder().clock(() -> Instant.EPOCH).buildTimeSeries(minutes);
        journals.add(Journal.open(first, directory, codec));
        flusher(first, batch -> {}).start().close();
        first.offer("a", 1);
        lastJournal().close();

        TimeSeriesAggregator<String> yearsLater = Aggregator.builder().buildTimeSeries(minutes);
        journals.add(Journal.open(yearsLater, directory, codec));
        yearsLater.offer("a", 20);
        assertThat(yearsLater.size()).isEqualTo(2);
        AtomicLong sum = new AtomicLong();
        flusher(yearsLater, batch -> sum.addAndGet(batch.snapshot().total().sumAsLong()))
                .start()
                .close();

        assertThat(sum).hasValue(21);
    }
}
