package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.journal.OpenJournal;
import dev.upsum.internal.journal.Sizes;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The journal as a user meets it, on a real disk. */
@Timeout(120)
class JournalTest {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());
    private static final Measure<Call, Long> TOKENS = Measure.sumLong("tokens", Call::tokens);
    private static final Measure<Call, BigDecimal> COST = Measure.sumDecimal("cost", 9, Call::cost);

    private final Aggregator<String> totals = Aggregator.builder().build();
    private Path directory;

    @BeforeEach
    void name(@TempDir Path parent) {
        directory = parent.resolve("not/yet/there");
    }

    static Aggregator<String> recovered(Path from) throws IOException {
        Aggregator<String> next = Aggregator.builder().build();
        Journal.open(next, from, CODEC).close();
        return next;
    }

    private void writeThreeKeys() throws IOException {
        Journal journal = Journal.open(totals, directory, CODEC);
        List.of("a", "b", "c").forEach(key -> totals.offer(key, 5));
        journal.close();
    }

    @Test
    void totalsAddUpOverRestarts() throws IOException {
        for (int run = 1; run <= 3; run++) {
            Aggregator<String> next = Aggregator.builder().build();
            try (Journal journal = Journal.open(next, directory, CODEC)) {
                next.offer("a", run);
                assertThat(journal.health().recoveredEvents()).isEqualTo(run - 1);
                assertThat(journal.health().recoveredFromCrash()).isFalse();
            }
        }

        assertThat(recovered(directory).get("a").sumAsLong()).isEqualTo(6);
        assertThat(Directories.read(directory)).containsOnlyKeys("checkpoint", "synced-4");
    }

    @Test
    void anOfferIsInTheFilesOnceItHasReturned() throws IOException {
        try (Journal journal = Journal.open(totals, directory, CODEC)) {
            totals.offer("a", 2.5);
            totals.offer("b", 1);
            Aggregator<String> next = Aggregator.builder().build();

            try (Journal again = Journal.open(next, Directories.afterKill(directory), CODEC)) {
                assertThat(next.get("a").sum()).isEqualTo(2.5);
                assertThat(new ObjectMapper().writeValueAsString(again.health()))
                        .matches(
                                "\\{\"bytesOnDisk\":\\d+,\"lastSync\":\"[^\"]+Z\",\"failure\":null,\"recoveredFromCrash\":true,"
                                        + "\"recoveredKeys\":2,\"recoveredEvents\":2,\"recoveredBatches\":0,\"recoveryTime\":\"PT.+S\"}");
            }
            assertThat(journal.health().bytesOnDisk())
                    .isEqualTo(Directories.read(directory).values().stream()
                            .mapToLong(file -> file.length)
                            .sum());
        }
    }

    @Test
    void afterCloseEveryChangeIsRefusedAndReadsWork() throws IOException {
        Journal journal = Journal.open(totals, directory, CODEC);
        totals.offer("a", 5);
        Snapshot<String, Summary> before = totals.snapshot();
        journal.close();
        journal.close();

        for (ThrowingCallable change : List.<ThrowingCallable>of(
                () -> totals.offer("a", 1),
                () -> totals.offerAll(new String[] {"a"}, new double[] {1}, 0, 1),
                () -> totals.merge(before),
                () -> totals.remove("a"),
                totals::drain,
                () -> DrainLease.acquire(totals),
                journal::sync)) {
            assertThatIllegalStateException().isThrownBy(change).withMessageContaining("journal is closed");
        }
        assertThat(totals.snapshot())
                .isEqualTo(before)
                .isEqualTo(recovered(directory).snapshot());
    }

    @Test
    void aThreadThatHadALaneOfItsOwnGoesThroughTheJournal() throws IOException {
        LongAggregator busy = Way.OWNED.on(Aggregator.builder()).buildForLongKeys();
        SnapshotCodec<Long, Summary> codec = SnapshotCodec.of(KeyCodec.longs());
        IntStream.range(0, 100).forEach(busy::increment);
        assertThat(Inside.watch(busy).look()).contains(LaneWatch.Seen.OWNED_LANE);
        assertThat(busy.drain().size()).isEqualTo(100);

        Journal journal = Journal.open(busy, directory, codec);
        IntStream.range(0, 100).forEach(i -> busy.increment(1));
        journal.close();

        LongAggregator next = Aggregator.builder().buildForLongKeys();
        Journal.open(next, directory, codec).close();
        assertThat(next.get(1).count()).isEqualTo(100);
    }

    @Test
    void aDirectoryHasOneJournalInAllProcesses() throws Exception {
        Journal journal = Journal.open(totals, directory, CODEC);
        try (journal) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> recovered(directory))
                    .withMessageContaining("in use");
            assertThatIllegalStateException()
                    .isThrownBy(() -> Journal.salvage(directory))
                    .withMessageContaining("in use");
            assertThat(ChildJvm.run(64, Intruder.class, directory.toString())).contains("in use");
        }
    }

    static final class Intruder {
        private Intruder() {}

        public static void main(String[] arguments) throws IOException {
            try {
                recovered(Path.of(arguments[0]));
            } catch (IllegalStateException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    @Test
    void anAggregatorWithEventsALeaseOrAJournalIsRefused() throws IOException {
        writeThreeKeys();
        Aggregator<String> other = Aggregator.builder().build();

        assertThatIllegalStateException()
                .isThrownBy(() -> Journal.open(totals, directory, CODEC))
                .withMessageContaining("counted twice");
        DrainLease<String, Summary> lease = DrainLease.acquire(other);
        assertThatIllegalStateException()
                .isThrownBy(() -> Journal.open(other, directory, CODEC))
                .withMessageContaining("open the journal first");
        lease.close();
        try (Journal journal = Journal.open(other, directory, CODEC)) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> Journal.open(other, directory.resolveSibling("second"), CODEC))
                    .withMessageContaining("already has a journal");
            assertThat(journal.health().recoveredEvents()).isEqualTo(3);
        }
    }

    private <K, V> void assertRefused(AnyAggregator<K, V> other, SnapshotCodec<K, V> codec, String cause)
            throws IOException {
        Map<String, byte[]> files = Directories.read(directory);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Journal.open(other, directory, codec))
                .withMessageContainingAll(directory.toString(), cause);
        assertThat(other.size()).isZero();
        Inside.validate(other);
        assertThat(Directories.read(directory)).containsExactlyInAnyOrderEntriesOf(files);
    }

    @Test
    void otherKeysOrSettingsAreRefusedAndNothingChanges() throws IOException {
        writeThreeKeys();
        Aggregate<CharSequence, ?, String> joining = Aggregates.joining(",", 10);

        assertRefused(Aggregator.builder().buildForLongKeys(), SnapshotCodec.of(KeyCodec.longs()), "string");
        assertRefused(Aggregator.builder().quantiles().build(), CODEC, "quantiles");
        assertRefused(Aggregator.builder().retainDrained().build(), CODEC, "retainDrained");
        assertRefused(Aggregator.builder().maxKeys(2, WhenFull.FOLD).build(), CODEC, "maxKeys(2)");
        assertRefused(
                Aggregator.builder().buildCustom(joining), SnapshotCodec.of(KeyCodec.strings(), joining), "summaries");
        assertThat(recovered(directory).size()).isEqualTo(3);
    }

    @Test
    void otherBucketsAreRefused() throws IOException {
        SnapshotCodec<Bucket<String>, Summary> codec = SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));
        Journal.open(Aggregator.builder().<String>buildTimeSeries(Journaled.MINUTES), directory, codec)
                .close();

        assertRefused(Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofHours(1))), codec, "PT1M");
    }

    private Totals afterOneMoreCall(Aggregate<Call, ?, Totals> measures) throws IOException {
        CustomAggregator<String, Call, Totals> usage = Aggregator.builder().buildCustom(measures);
        Journal journal = Journal.open(usage, directory, SnapshotCodec.of(KeyCodec.strings(), measures));
        try (journal) {
            usage.offer("a", Call.PLAIN);
            return usage.get("a");
        }
    }

    @Test
    void aMeasureMayBeAddedAndGoesOnlyIfItIsDropped() throws IOException {
        afterOneMoreCall(Aggregates.allOf(TOKENS));
        afterOneMoreCall(Aggregates.allOf(TOKENS));
        Totals both = afterOneMoreCall(Aggregates.allOf(COST, TOKENS));
        assertThat(both.get(TOKENS)).isEqualTo(21);
        assertThat(both.get(COST)).isEqualByComparingTo("0.25");

        Aggregate<Call, ?, Totals> lacking = Aggregates.allOf(TOKENS);
        assertRefused(Aggregator.builder().buildCustom(lacking), SnapshotCodec.of(KeyCodec.strings(), lacking), "cost");

        assertThat(afterOneMoreCall(Aggregates.allOf(TOKENS, Measure.dropped("cost")))
                        .toMap())
                .isEqualTo(Map.of("count", 4L, "tokens", 28L));
    }

    @Test
    void aLogOfOtherMeasuresIsReplayedTheQuickWayToo() throws IOException {
        Aggregate<Call, ?, Totals> before = Aggregates.allOf(COST, TOKENS, Measure.sumLong("gone", Call::tokens));
        CustomAggregator<String, Call, Totals> first = Aggregator.builder().buildCustom(before);
        SimulatedDisk disk = new SimulatedDisk();
        Journaled.open(first, SnapshotCodec.of(KeyCodec.strings(), before), disk, Sizes.USUAL);
        IntStream.range(0, 10).forEach(i -> first.offer("a", Call.PLAIN));

        Aggregate<Call, ?, Totals> after = Aggregates.allOf(
                Measure.sumLong("added", Call::tokens), TOKENS, Measure.dropped("cost"), Measure.dropped("gone"));
        CustomAggregator<String, Call, Totals> next = Aggregator.builder().buildCustom(after);
        OpenJournal journal =
                Journaled.open(next, SnapshotCodec.of(KeyCodec.strings(), after), disk.afterKill(), Sizes.USUAL);

        assertThat(next.get("a").toMap()).isEqualTo(Map.of("count", 10L, "added", 0L, "tokens", 70L));
        assertThat(journal.recovered().usualRecords()).isEqualTo(9);
    }

    @Test
    void aValueIsAddedTwiceAndOneThatIsRefusedIsNotReplayed() throws IOException {
        AtomicInteger adds = new AtomicInteger();
        Aggregate<String, ?, Long> lengths = new SumAggregate<>(text -> {
            if (adds.incrementAndGet() == 4) {
                throw new IllegalStateException("refused by the row");
            }
            return text.length();
        });
        SnapshotCodec<String, Long> codec = SnapshotCodec.of(KeyCodec.strings(), lengths);
        CustomAggregator<String, String, Long> first = Aggregator.builder().buildCustom(lengths);
        Journal journal = Journal.open(first, directory, codec);

        first.offer("a", "xx");
        assertThat(adds).hasValue(2);
        assertThatThrownBy(() -> first.offer("a", "xxxxx")).hasMessage("refused by the row");
        first.offer("a", "x");
        journal.close();

        CustomAggregator<String, String, Long> next = Aggregator.builder().buildCustom(lengths);
        Journal.open(next, directory, codec).close();
        assertThat(next.get("a")).isEqualTo(3);
    }

    @Test
    void anInterruptedThreadOpensWritesSyncsAndClosesAndStaysInterrupted() throws IOException {
        String longKey = "k".repeat(1 << 20);
        Thread.currentThread().interrupt();
        try (Journal journal = Journal.open(totals, directory, CODEC)) {
            // Enough for new files and a checkpoint.
            for (int i = 0; i < 40; i++) {
                totals.offer(longKey + i, 1);
                totals.remove(longKey + (i - 1));
                journal.sync();
            }
            assertThat(journal.health().failure()).isEmpty();
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }

        assertThat(recovered(directory).snapshot()).isEqualTo(totals.snapshot());
    }

    private static List<Thread> threadsSince(Set<Thread> before) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread) && thread.getName().startsWith("upsum"))
                .toList();
    }

    @Test
    void onlyAPeriodStartsAThreadAndCloseEndsIt() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (Journal plain = Journal.open(Aggregator.builder().<String>build(), directory, CODEC)) {
            plain.sync();
            assertThat(threadsSince(before)).isEmpty();
        }

        Thread syncing;
        try (Journal journal = Journal.open(totals, directory, CODEC, Duration.ofMillis(5))) {
            syncing = threadsSince(before).get(0);
            syncing.interrupt();
            totals.offer("a", 1);
            Instant offered = Instant.now();
            Race.until(() -> journal.health().lastSync().isAfter(offered), Thread::yield);
        }
        syncing.join();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Journal.open(totals, directory, CODEC, Duration.ZERO))
                .withMessageContaining("syncEvery");
    }

    private record Name(String text) {
        static UnaryOperator<String> rule = UnaryOperator.identity();

        Name {
            text = rule.apply(text);
        }
    }

    private static Journal openNames(Aggregator<Name> names, Path in, UnaryOperator<String> rule) throws IOException {
        Name.rule = rule;
        try {
            return Journal.open(names, in, SnapshotCodec.of(KeyCodec.ofRecord(Name.class)));
        } finally {
            Name.rule = UnaryOperator.identity();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoStoredKeysThatAreNowEqualAreRefused(boolean inABatch) throws IOException {
        Aggregator<Name> names = Aggregator.builder().build();
        Journal journal = openNames(names, directory, text -> text);
        List.of("acme", "ACME").forEach(text -> names.increment(new Name(text)));
        if (inABatch) {
            assertThat(DrainLease.acquire(names).drain().size()).isEqualTo(2);
        }
        journal.close();
        openNames(Aggregator.builder().build(), directory, text -> text).close();

        assertThatIOException()
                .isThrownBy(
                        () -> openNames(Aggregator.builder().build(), directory, text -> text.toLowerCase(Locale.ROOT)))
                .withMessageContainingAll("checkpoint", "acme", "twice");
    }

    @Test
    void aKeyThatNoLongerReadsIsBlamedOnItsFile() throws IOException {
        Aggregator<Name> names = Aggregator.builder().build();
        Journal journal = openNames(names, directory, text -> text);
        names.increment(new Name("acme"));
        journal.close();

        assertThatIOException()
                .isThrownBy(() -> openNames(Aggregator.builder().build(), directory, text -> text.substring(9)))
                .withMessageContaining("log-1-0");
    }

    @Test
    void aFileIsNoDirectoryAndOtherFilesAreLeftAlone() throws IOException {
        Path notes = Files.writeString(Files.createDirectories(directory).resolve("log-notes"), "mine");

        assertThatIOException()
                .isThrownBy(() -> Journal.open(totals, notes, CODEC))
                .withMessageContaining("it is a file");
        assertThatIOException().isThrownBy(() -> Journal.salvage(notes));
        writeThreeKeys();
        assertThat(recovered(directory).size()).isEqualTo(3);
        assertThat(notes).hasContent("mine");
    }
}
