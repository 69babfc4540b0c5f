package dev.upsum.flush;

import static dev.upsum.store.Usage.manual;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregator;
import dev.upsum.AnyAggregator;
import dev.upsum.Directories;
import dev.upsum.Drainable;
import dev.upsum.Inside;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.Together;
import dev.upsum.Way;
import dev.upsum.WhenFull;
import dev.upsum.store.Usage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Forgetting keys: in memory, in waiting batches and on disk. */
class DiscardTest {
    private static final String TENANT = "the-tenant-who-left";
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());

    private final ScriptedSink sink = new ScriptedSink();

    @TempDir
    Path parent;

    private static List<String> filesNamingTheTenant(Path directory) throws IOException {
        return Directories.read(directory).entrySet().stream()
                .filter(file -> new String(file.getValue(), ISO_8859_1).contains(TENANT))
                .map(Map.Entry::getKey)
                .toList();
    }

    private static boolean hasLeft(String key) {
        return key.startsWith(TENANT);
    }

    private void failToFlush(Flusher<?, ?> flusher) {
        sink.failing = true;
        assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
        sink.failing = false;
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void retainedWaitingAndNewEventsGoAndTheOverflowStays(Way way) {
        Aggregator<String> usage = way.on(Aggregator.builder())
                .retainDrained()
                .maxKeys(2, WhenFull.FOLD)
                .build();
        try (Flusher<String, Summary> flusher = manual(usage, sink).start()) {
            List.of(TENANT, "kept").forEach(key -> usage.offer(key, 1));
            flusher.flush();
            List.of(TENANT, "kept", "folded").forEach(key -> usage.offer(key, 10));
            failToFlush(flusher);
            List.of(TENANT, "kept").forEach(key -> usage.offer(key, 100));

            flusher.discard(DiscardTest::hasLeft);
            usage.offer("has room", 1_000);
        }

        assertThat(sink.acceptedSums()).containsExactly(2L, 20L, 1_100L);
        assertThat(sink.accepted.get(1).id()).isEqualTo(sink.tried.get(1).id());
        assertThat(sink.accepted.get(1).snapshot().overflow().sumAsLong()).isEqualTo(10);
        assertThat(usage.snapshot().asMap()).containsOnlyKeys("kept", "has room");
        Inside.validate(usage);
    }

    @ParameterizedTest
    @CsvSource({"false, 1", "true, 1", "true, 2"})
    void nothingOnDiskNamesTheTenantAndItsEmptiedBatchIsStillSent(boolean journaled, int kills) throws IOException {
        Path directory = parent.resolve("data");
        for (int run = 0; run <= kills; run++) {
            Aggregator<String> usage = Aggregator.builder().build();
            Journal journal = journaled ? Journal.open(usage, directory, CODEC) : null;
            sink.failing = run < kills;
            try (journal;
                    Flusher<String, Summary> flusher = manual(usage, sink)
                            .spoolTo(directory, CODEC)
                            .closeWithin(Duration.ofMillis(run < kills ? 1 : 5_000))
                            .start()) {
                if (run == 0) {
                    IntStream.range(0, 30_000).forEach(i -> usage.offer(TENANT + i, 1));
                    assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
                    assertThat(filesNamingTheTenant(directory)).isNotEmpty();
                    flusher.discard(DiscardTest::hasLeft);
                }
                assertThat(filesNamingTheTenant(directory)).isEmpty();
                directory = Directories.afterKill(directory);
            }
        }

        assertThat(sink.accepted).singleElement().satisfies(batch -> {
            assertThat(batch.id()).isEqualTo(sink.tried.get(0).id());
            assertThat(batch.snapshot().size()).isZero();
        });
    }

    @Test
    void theHeapLetsGoOfKeysThatWereOnlyRemembered() throws Exception {
        Aggregator<String> usage = Aggregator.builder().build();
        Journal journal = Journal.open(usage, parent.resolve("journal"), CODEC);
        try (journal;
                Flusher<String, Summary> flusher =
                        Usage.<String, Summary>manual(usage, batch -> {}).start()) {
            WeakReference<String> key = offerNewKey(usage);
            flusher.flush();
            System.gc();
            assertThat(key.get()).isNotNull();

            flusher.discard(DiscardTest::hasLeft);
            System.gc();

            assertThat(key.get()).isNull();
        }
    }

    private static WeakReference<String> offerNewKey(Aggregator<String> usage) {
        String key = TENANT + usage.size();
        usage.offer(key, 1);
        return new WeakReference<>(key);
    }

    @Test
    void aSendThatIsUnderWayIsWaitedOutOrNothingChanges() throws Exception {
        Aggregator<String> usage = Aggregator.builder().build();
        sink.hang();
        try (Flusher<String, Summary> flusher =
                manual(usage, sink).whenKeysReach(1).start()) {
            usage.offer(TENANT, 1);
            ScriptedSink.await(() -> !sink.tried.isEmpty());
            usage.offer(TENANT, 10);

            assertThatExceptionOfType(FlushException.class)
                    .isThrownBy(() -> flusher.discard(DiscardTest::hasLeft, Duration.ofMillis(20)))
                    .withMessageContaining("nothing was discarded");
            assertThat(flusher.undelivered(TENANT).values())
                    .extracting(Summary::sumAsLong)
                    .containsExactly(1L, 10L);

            Thread discarder = new Thread(() -> flusher.discard(DiscardTest::hasLeft));
            discarder.start();
            ScriptedSink.await(() -> discarder.getState() == Thread.State.TIMED_WAITING);
            sink.resume();
            discarder.join();
            int acceptedByThen = sink.accepted.size();
            flusher.flush();

            assertThat(acceptedByThen).isPositive();
            assertThat(sink.accepted.subList(acceptedByThen, sink.accepted.size()))
                    .allMatch(batch -> batch.snapshot().size() == 0);
        }
    }

    @Test
    void aTestThatThrowsAnOutsiderAndAPlainWrapperChangeNothing() {
        Aggregator<String> usage = Aggregator.builder().build();
        Drainable<String, Summary> wrapper = new Drainable<>() {
            @Override
            public Snapshot<String, Summary> snapshot() {
                return usage.snapshot();
            }

            @Override
            public Snapshot<String, Summary> drain() {
                return usage.drain();
            }

            @Override
            public void merge(Snapshot<String, Summary> partial) {
                usage.merge(partial);
            }
        };
        for (Drainable<String, Summary> source : List.of(usage, wrapper)) {
            Flusher<String, Summary> flusher = manual(source, sink).start();
            try (flusher) {
                usage.offer(TENANT, 1);
                failToFlush(flusher);
                List.of(TENANT, "fatal").forEach(key -> usage.offer(key, 10));

                assertThatIllegalStateException()
                        .isThrownBy(() -> flusher.discard(key -> {
                            if (key.equals("fatal")) {
                                throw new IllegalStateException("from the test");
                            }
                            return true;
                        }))
                        .withMessageContaining(source.equals(usage) ? "from the test" : "override Drainable.discard");
                assertThatIllegalStateException().isThrownBy(() -> source.discard(DiscardTest::hasLeft));
            }
            assertThatIllegalStateException()
                    .isThrownBy(() -> flusher.discard(DiscardTest::hasLeft))
                    .withMessageContaining("closed");
        }

        assertThat(sink.acceptedSums()).containsExactly(1L, 20L, 1L, 20L);
    }

    @Test
    void aSpoolThatCannotBeRewrittenIsReportedAndTheNextCallMendsIt() throws IOException {
        Aggregator<String> usage = Aggregator.builder().build();
        Path spool = parent.resolve("spool");
        try (Flusher<String, Summary> flusher =
                manual(usage, sink).spoolTo(spool, CODEC).start()) {
            List.of(TENANT, "kept").forEach(key -> usage.offer(key, 1));
            failToFlush(flusher);
            Path away = Files.move(spool, parent.resolve("away"));

            assertThatExceptionOfType(UncheckedIOException.class)
                    .isThrownBy(() -> flusher.discard(DiscardTest::hasLeft));
            Files.move(away, spool);
            assertThat(filesNamingTheTenant(spool)).hasSize(1);
            flusher.discard(DiscardTest::hasLeft);

            assertThat(filesNamingTheTenant(spool)).isEmpty();
        }
        assertThat(sink.acceptedSums()).containsExactly(1L);
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void otherKeysLoseNothingWhileWritersDrainsAndDiscardsRace(Way way) throws Exception {
        LongAggregator usage = way.on(Aggregator.builder()).buildForLongKeys();
        AtomicLong kept = new AtomicLong();
        AtomicInteger writers = new AtomicInteger(2);
        Sink<Long, Summary> counting = batch -> kept.addAndGet(
                batch.snapshot().filter(key -> key % 2 == 0).total().count());
        try (Flusher<Long, Summary> flusher =
                Flusher.builder(usage, counting).every(Duration.ofMillis(2)).start()) {
            Together.run(3, thread -> {
                while (thread == 0 && writers.get() > 0) {
                    flusher.discard(key -> key % 2 == 1);
                }
                if (thread > 0) {
                    IntStream.range(0, 100_000).forEach(i -> usage.offer(i % 200, 1));
                    writers.decrementAndGet();
                }
            });
        }

        assertThat(kept).hasValue(100_000);
        Inside.validate(usage);
    }

    @Test
    void aTestThatFailsOnInputOrOutputChangesNothingEither() {
        Aggregator<String> usage = Aggregator.builder().build();
        try (Flusher<String, Summary> flusher = manual(usage, sink).start()) {
            usage.offer(TENANT, 1);
            failToFlush(flusher);
            usage.offer("fatal", 10);

            assertThatExceptionOfType(UncheckedIOException.class)
                    .isThrownBy(() -> flusher.discard(key -> {
                        if (key.equals("fatal")) {
                            throw new UncheckedIOException(new IOException("from the test"));
                        }
                        return true;
                    }));
        }

        assertThat(sink.acceptedSums()).containsExactly(1L, 10L);
    }

    private void leaveInASpool(Aggregator<String> usage) {
        List.of(TENANT, "kept").forEach(key -> usage.offer(key, 1));
        Usage.failing(usage).spoolTo(parent, CODEC).start().close();
    }

    @Test
    void batchesThatASpoolLeftBesideAJournalNeedAFlusherAndKeepTheirAge() throws IOException {
        Aggregator<String> usage = Aggregator.builder().build();
        leaveInASpool(usage);
        Path file = parent.resolve(filesNamingTheTenant(parent).get(0));
        FileTime longAgo = FileTime.from(Instant.parse("2020-01-01T00:00:00Z"));
        Files.setLastModifiedTime(file, longAgo);
        Journal journal = Journal.open(usage, parent, CODEC);
        try (journal) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> usage.discard(DiscardTest::hasLeft))
                    .withMessageContaining("spool");
            try (Flusher<String, Summary> flusher = Usage.failing(usage).start()) {
                flusher.discard(DiscardTest::hasLeft);
            }
        }

        assertThat(filesNamingTheTenant(parent)).isEmpty();
        assertThat(Files.getLastModifiedTime(file)).isEqualTo(longAgo);
    }

    @Test
    void aSendThatAClosedFlusherGaveUpOnIsWaitedOutToo() throws Exception {
        leaveInASpool(Aggregator.builder().build());
        sink.hang();
        Flusher<String, Summary> stuck = manual(Aggregator.builder().<String>build(), sink)
                .closeWithin(Duration.ofMillis(1))
                .spoolTo(parent, CODEC)
                .start();
        ScriptedSink.await(() -> !sink.tried.isEmpty());
        stuck.close();

        try (Flusher<String, Summary> next = Usage.failing(Aggregator.builder().<String>build())
                .spoolTo(parent, CODEC)
                .start()) {
            assertThatExceptionOfType(FlushException.class)
                    .isThrownBy(() -> next.discard(DiscardTest::hasLeft, Duration.ofMillis(50)));
            sink.resume();
            next.discard(DiscardTest::hasLeft);

            assertThat(sink.accepted).hasSize(1);
        }
    }

    @Test
    void aBatchOfWhichADiscardAndAWrapperLeaveNothingIsStillSent() throws IOException {
        for (int run = 0; run < 2; run++) {
            Aggregator<String> usage = Aggregator.builder().build();
            Drainable<String, Summary> wrapper = withoutInternalKeys(usage);
            Journal journal = Journal.open(usage, parent, CODEC);
            try (journal;
                    Flusher<String, Summary> flusher =
                            (run == 0 ? Usage.failing(wrapper) : manual(wrapper, sink)).start()) {
                if (run == 0) {
                    List.of(TENANT, "internal").forEach(key -> usage.offer(key, 1));
                    failToFlush(flusher);
                    flusher.discard(DiscardTest::hasLeft);
                }
            }
        }

        assertThat(sink.accepted).extracting(Batch::number).containsExactly(1L);
    }

    private static Drainable<String, Summary> withoutInternalKeys(Aggregator<String> usage) {
        return new Drainable<>() {
            @Override
            public Snapshot<String, Summary> snapshot() {
                return usage.snapshot();
            }

            @Override
            public Snapshot<String, Summary> drain() {
                return usage.drain().filter(key -> !key.equals("internal"));
            }

            @Override
            public void merge(Snapshot<String, Summary> partial) {
                usage.merge(partial);
            }

            @Override
            public void discard(Predicate<? super String> test) {
                usage.discard(test);
            }

            @Override
            public List<AnyAggregator<?, ?>> leaseTargets() {
                return usage.leaseTargets();
            }
        };
    }

    @Test
    void anAbandonedSendIsFoundBehindAnotherWrapper() throws Exception {
        Aggregator<String> usage = Aggregator.builder().build();
        sink.hang();
        usage.offer(TENANT, 1);
        Flusher<String, Summary> stuck = manual(withoutInternalKeys(usage), sink)
                .whenKeysReach(1)
                .closeWithin(Duration.ofMillis(1))
                .start();
        ScriptedSink.await(() -> !sink.tried.isEmpty());
        assertThatExceptionOfType(FlushException.class).isThrownBy(stuck::close);

        try (Flusher<String, Summary> next =
                manual(withoutInternalKeys(usage), sink).start()) {
            assertThatExceptionOfType(FlushException.class)
                    .isThrownBy(() -> next.discard(DiscardTest::hasLeft, Duration.ofMillis(50)));
        } finally {
            sink.resume();
        }
    }
}
