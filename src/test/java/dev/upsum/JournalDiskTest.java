package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.upsum.internal.journal.JournaledBatches;
import dev.upsum.internal.journal.OpenJournal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The journal on a disk that is small, slow or failing. */
@Timeout(60)
class JournalDiskTest {
    private static final SnapshotCodec<String, Summary> CODEC = SnapshotCodec.of(KeyCodec.strings());

    private final SimulatedDisk disk = new SimulatedDisk();
    private final Aggregator<String> totals = Aggregator.builder().build();
    private OpenJournal journal;

    @BeforeEach
    void open() throws IOException {
        journal = Journaled.open(totals, CODEC, disk, Journaled.TINY);
    }

    private static Snapshot<String, Summary> recovered(SimulatedDisk from) throws IOException {
        Aggregator<String> next = Aggregator.builder().build();
        Journaled.open(next, CODEC, from, Journaled.TINY);
        return next.snapshot();
    }

    private void offer(int events) {
        IntStream.range(0, events).forEach(i -> totals.offer("k" + i % 10, i));
    }

    /** Returns how many offers were taken first. */
    private int offerUntilFull() {
        AtomicInteger taken = new AtomicInteger();
        assertThatThrownBy(() -> {
                    for (; taken.get() < 10_000; taken.incrementAndGet()) {
                        totals.increment("k" + taken.get() % 10);
                    }
                })
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContainingAll("no room", "disk/log-1-", "No space left");
        return taken.get();
    }

    @Test
    void aFullDiskRefusesEachChangeUntilThereIsRoom() throws IOException {
        offer(10);
        disk.capacity = disk.bytes();
        assertThat(offerUntilFull() + 10).isEqualTo(totals.snapshot().total().count());
        Snapshot<String, Summary> before = totals.snapshot();

        for (ThrowingCallable change : List.<ThrowingCallable>of(
                () -> totals.offer("new", 1),
                () -> totals.offerAll(new String[] {"new", "k1"}, new double[] {1, 2}, 0, 2),
                () -> totals.merge(before),
                () -> totals.remove("k1"),
                totals::drain)) {
            assertThatThrownBy(change).isInstanceOf(UncheckedIOException.class);
        }
        journal.sync();
        assertThat(totals.snapshot()).isEqualTo(before).isEqualTo(recovered(disk.afterPowerCut(new Random(1))));

        disk.capacity = Long.MAX_VALUE;
        totals.offer("new", 1);
        totals.offer("new", 2);
        assertThat(recovered(disk.afterKill())).isEqualTo(totals.snapshot());
        Inside.validate(totals);
    }

    @Test
    void aKeyThatWasNumberedInARefusedRecordIsSpelledOutAgain() throws IOException {
        // A checkpoint would start the numbers anew.
        disk.hook = (call, name) -> failIf(name.endsWith("draft"));
        disk.capacity = disk.bytes();
        offerUntilFull();
        assertThatThrownBy(() -> totals.offer("new", 1)).isInstanceOf(UncheckedIOException.class);

        disk.capacity = Long.MAX_VALUE;
        offer(10);
        totals.offer("new", 2);
        totals.offer("new", 3);

        assertThat(recovered(disk.afterKill())).isEqualTo(totals.snapshot());
    }

    @Test
    void aDiscardWhoseCheckpointFailsStillSurvivesAKill() throws IOException {
        offer(20);
        disk.hook = (call, name) -> failIf(name.endsWith("draft"));
        assertThatThrownBy(() -> totals.discard("k1"::equals)).hasMessageContaining("the keys are discarded");
        totals.offer("k1", 1_000);

        assertThat(recovered(disk.afterKill()).asMap().get("k1").sumAsLong()).isEqualTo(1_000);
    }

    @Test
    void aPowerCutAfterACloseIsNoCrash() throws IOException {
        offer(10);
        journal.close();

        for (int seed = 0; seed < 10; seed++) {
            SimulatedDisk after = disk.afterPowerCut(new Random(seed));
            assertThat(Journaled.open(Aggregator.builder().build(), CODEC, after, Journaled.TINY)
                            .recovered()
                            .wasClosed())
                    .isTrue();
        }
    }

    @Test
    void aPowerCutAfterADiscardBringsNoTraceOfTheKeyBack() {
        totals.increment("secret");
        journal.sync();
        totals.discard("secret"::equals);

        for (int seed = 0; seed < 10; seed++) {
            assertThat(disk.afterPowerCut(new Random(seed)).files().values())
                    .noneMatch(bytes -> new String(bytes, StandardCharsets.ISO_8859_1).contains("secret"));
        }
    }

    @Test
    void nothingExpiresUntilThereIsRoomToRecordIt() throws IOException {
        SettableClock clock = new SettableClock();
        SimulatedDisk small = new SimulatedDisk();
        TimeSeriesAggregator<String> series =
                Aggregator.builder().clock(clock).buildTimeSeries(Journaled.MINUTES.retain(Duration.ofMinutes(1)));
        Journaled.open(series, SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings())), small, Journaled.TINY);
        series.increment("old");
        small.capacity = small.bytes();
        assertThatThrownBy(() -> Stream.generate(() -> "old").limit(10_000).forEach(series::increment))
                .isInstanceOf(UncheckedIOException.class);
        long taken = series.get("old").count();
        clock.advance(Duration.ofHours(1));

        assertThat(series.snapshot().total().count()).isEqualTo(taken);

        small.capacity = Long.MAX_VALUE;
        assertThat(series.size()).isZero();
        assertThat(series.stats().expired()).isEqualTo(taken);
    }

    @Test
    void anOpenThatIsRefusedHalfWayGivesAllRoomBack() {
        offer(10);
        Aggregator<String> smaller =
                Aggregator.builder().maxKeys(3, WhenFull.REJECT).build();

        assertThatThrownBy(() -> Journaled.open(smaller, CODEC, disk.afterKill(), Journaled.TINY))
                .hasMessageContaining("maxKeys(3)");

        List.of("a", "b", "c").forEach(smaller::increment);
        Inside.validate(smaller);
    }

    @Test
    void aCheckpointThatFailsLeavesNoDraft() {
        offer(10);
        disk.hook = (call, name) -> failIf(call.equals("rename"));

        assertThatThrownBy(journal::checkpoint).hasMessageContaining("Input/output error");
        assertThat(disk.list()).noneMatch(name -> name.endsWith("draft"));
    }

    @Test
    void roomForACheckpointIsEnoughToGoOn() throws IOException {
        offer(10);
        disk.capacity = disk.bytes();
        offerUntilFull();

        // The next log file takes 2,048 bytes.
        disk.capacity = disk.bytes() + 1000;
        Race.until(() -> totals.get("new").count() > 0, () -> {
            Throwable unused = catchThrowable(() -> totals.offer("new", 1));
        });

        assertThat(recovered(disk.afterKill())).isEqualTo(totals.snapshot());
    }

    @Test
    void aStateThatItsCodecRefusesStopsCheckpointsButNotSyncs() throws IOException {
        Aggregate<Long, ?, Long> small = new SumAggregate<>(Long::longValue) {
            @Override
            public Optional<StateCodec<long[]>> codec() {
                return Optional.of(StateCodec.of(
                        "small", state -> new byte[] {oneByte(state[0])}, bytes -> new long[] {bytes[0]}));
            }
        };
        CustomAggregator<String, Long, Long> sums = Aggregator.builder().buildCustom(small);
        OpenJournal own =
                Journaled.open(sums, SnapshotCodec.of(KeyCodec.strings(), small), new SimulatedDisk(), Journaled.TINY);

        IntStream.range(0, 200).forEach(i -> sums.offer("big", 100L));
        own.sync();
        assertThat(own.failure()).hasMessageContainingAll("big", "no byte");

        sums.remove("big");
        own.checkpoint();
        assertThat(own.failure()).isNull();
    }

    private static byte oneByte(long number) {
        if (number != (byte) number) {
            throw new IllegalArgumentException(number + " is no byte");
        }
        return (byte) number;
    }

    @Test
    void largeBatchesDoNotOutrunTheCheckpoints() {
        String[] keys = IntStream.range(0, 2000).mapToObj(key -> "k" + key).toArray(String[]::new);
        totals.offerAll(keys, new double[keys.length], 0, keys.length);
        long oneBatch = disk.bytes();

        for (int batch = 0; batch < 40; batch++) {
            totals.offerAll(keys, new double[keys.length], 0, keys.length);
            assertThat(disk.bytes()).isLessThan(5 * oneBatch);
        }
    }

    @Test
    void aFailedSyncIsNotTrustedAgainUntilACheckpointSucceeds() throws IOException {
        offer(5);
        disk.hook = (call, name) -> failIf(call.equals("sync log"));
        assertThatThrownBy(journal::sync)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("Input/output error");

        disk.hook = (call, name) -> failIf(call.equals("rename"));
        offer(5);
        assertThatThrownBy(journal::sync).isInstanceOf(UncheckedIOException.class);
        assertThat(new JournalHealth(journal).failure()).get().hasToString("java.io.IOException: Input/output error");

        disk.hook = (call, name) -> {};
        journal.sync();
        assertThat(new JournalHealth(journal).failure()).isEmpty();
        for (int seed = 0; seed < 20; seed++) {
            assertThat(recovered(disk.afterPowerCut(new Random(seed))).total().count())
                    .isEqualTo(10);
        }
    }

    /** As a flusher does it. One whose wrapper leaves nothing of a batch calls that delivered, and uses the id again. */
    private static void drainAs(String id, JournaledBatches batches, DrainLease<String, Summary> lease) {
        batches.expect(id);
        assertThat(lease.drain().size()).isPositive();
        batches.confirm();
    }

    private long eventsOfTheOnlyBatchAfterAKill() throws IOException {
        Aggregator<String> next = Aggregator.builder().build();
        assertThat(Journaled.open(next, CODEC, disk.afterKill(), Journaled.TINY)
                        .recovered()
                        .batches())
                .isOne();
        return DrainLease.acquire(next).drain().total().count();
    }

    @Test
    void anIdMayComeAgainDuringACheckpoint() throws IOException {
        JournaledBatches batches = Journaled.batchesOf(totals, journal);
        DrainLease<String, Summary> lease = DrainLease.acquire(totals);
        // Enough keys for several slices.
        IntStream.range(0, 600).forEach(key -> totals.increment("k" + key));
        disk.hook = (call, name) -> {
            if (call.equals("write")) {
                disk.hook = (later, other) -> {};
                drainAs("id", batches, lease);
                batches.delivered("id");
                offer(3);
                drainAs("id", batches, lease);
            }
        };
        journal.checkpoint();

        assertThat(eventsOfTheOnlyBatchAfterAKill()).isEqualTo(3);
    }

    @Test
    void anIdMayComeAgainAfterADeliveryThatFoundNoRoom() throws IOException {
        JournaledBatches batches = Journaled.batchesOf(totals, journal);
        DrainLease<String, Summary> lease = DrainLease.acquire(totals);
        String longId = "i".repeat(300);
        offer(1);
        drainAs(longId, batches, lease);
        disk.capacity = disk.bytes();
        int taken = offerUntilFull();
        batches.delivered(longId);

        // The log has room again, but no checkpoint has.
        disk.capacity = Long.MAX_VALUE;
        disk.hook = (call, name) -> failIf(name.equals("checkpoint.draft"));
        drainAs(longId, batches, lease);

        assertThat(eventsOfTheOnlyBatchAfterAKill()).isEqualTo(taken).isGreaterThan(1);
    }

    private static void failIf(boolean fails) throws IOException {
        if (fails) {
            throw new IOException("Input/output error");
        }
    }

    @Test
    void aFailedCheckpointFailsNoOfferAndSurfacesAtSyncAndClose() throws IOException {
        disk.hook = (call, name) -> failIf(call.equals("write"));
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            offer(100);
            assertThat(warnings.messages())
                    .isNotEmpty()
                    .allMatch(message -> message.startsWith("Cannot write a checkpoint"));
        }

        assertThatThrownBy(journal::sync).isInstanceOf(UncheckedIOException.class);
        assertThatThrownBy(journal::close).isInstanceOf(UncheckedIOException.class);
        assertThat(journal.isClosed()).isTrue();
        assertThat(recovered(disk.afterKill()).total().count()).isEqualTo(100);
    }

    @Test
    void anOpenThatFailsAtAnyStepLosesNothingAndLeavesTheAggregatorEmpty() throws IOException {
        offer(100);
        AtomicBoolean failed = new AtomicBoolean(true);
        for (int step = 0; failed.getAndSet(false); step++) {
            SimulatedDisk left = disk.afterKill();
            AtomicInteger countdown = new AtomicInteger(step);
            left.hook = (call, name) -> {
                failed.compareAndSet(false, !call.equals("delete") && countdown.getAndDecrement() == 0);
                failIf(failed.get());
            };
            Aggregator<String> next = Aggregator.builder().build();
            try {
                Journaled.open(next, CODEC, left, Journaled.TINY);
                assertThat(step).isGreaterThan(8);
            } catch (IOException e) {
                assertThat(next.size()).isZero();
                left.hook = (call, name) -> {};
                Journaled.open(next, CODEC, left, Journaled.TINY);
            }
            assertThat(next.snapshot()).isEqualTo(totals.snapshot());
        }
    }

    @Test
    void aFullDiskRefusesAnOpen() {
        offer(100);
        SimulatedDisk left = disk.afterKill();
        left.capacity = left.bytes();

        assertThatIOException().isThrownBy(() -> recovered(left)).withMessageContaining("No space left");
    }

    @Test
    void diskUseFollowsTheKeysThroughAnOutageAndFallsWithThem() {
        DrainLease<String, Summary> lease = DrainLease.acquire(totals);
        offer(1000);
        assertThat(lease.drain().size()).isEqualTo(10);
        offer(1000);
        long fewKeys = disk.bytes();

        offer(100_000);
        assertThat(disk.bytes()).isLessThan(2 * fewKeys);

        IntStream.range(0, 10_000).forEach(key -> totals.increment("many" + key));
        assertThat(disk.bytes()).isGreaterThan(8 * fewKeys);
        assertThat(lease.drain().size()).isEqualTo(10_010);
        lease.delivered();
        offer(30_000);
        assertThat(disk.bytes()).isLessThan(2 * fewKeys);
    }

    @Test
    void writersAndSyncsGoOnWhileACheckpointWaitsForTheDisk() throws Exception {
        offer(10);
        Semaphore reached = new Semaphore(0);
        Semaphore released = new Semaphore(0);
        disk.hook = (call, name) -> {
            if (call.equals("sync file")) {
                reached.release();
                released.acquireUninterruptibly();
            }
        };
        FutureTask<Void> checkpoint = new FutureTask<>(() -> {
            journal.checkpoint();
            return null;
        });
        new Thread(checkpoint).start();
        reached.acquire();

        offer(40);
        journal.sync();
        assertThat(recovered(disk.afterPowerCut(new Random(1))).total().count()).isEqualTo(50);

        released.release();
        checkpoint.get();
        assertThat(recovered(disk.afterPowerCut(new Random(2))).total().count()).isEqualTo(50);
    }

    @Test
    void callersWhoComeDuringASyncShareTheNext() throws Exception {
        int callers = 8;
        totals.increment("a");
        AtomicInteger syncs = new AtomicInteger();
        Semaphore released = new Semaphore(0);
        CountDownLatch reached = new CountDownLatch(1);
        disk.hook = (call, name) -> {
            if (call.equals("sync log") && syncs.incrementAndGet() == 1) {
                reached.countDown();
                released.acquireUninterruptibly();
            }
        };
        new Thread(journal::sync).start();
        reached.await();

        List<Thread> others = IntStream.range(0, callers)
                .mapToObj(i -> new Thread(journal::sync))
                .toList();
        for (Thread other : others) {
            totals.increment("a");
            other.start();
            Race.until(() -> other.getState() == Thread.State.WAITING, Thread::yield);
        }
        released.release();
        for (Thread other : others) {
            other.join();
        }

        assertThat(syncs).hasValue(2);
        assertThat(recovered(disk.afterPowerCut(new Random(1))).total().count()).isEqualTo(1 + callers);
    }
}
