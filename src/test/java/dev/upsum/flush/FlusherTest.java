package dev.upsum.flush;

import static dev.upsum.flush.ScriptedSink.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class FlusherTest {
    private static final Duration NEVER = ChronoUnit.FOREVER.getDuration();
    private static final Duration SOON = Duration.ofMillis(5);

    private final Aggregator<String> counts = Aggregator.builder().build();
    private final ScriptedSink sink = new ScriptedSink();

    private FlusherBuilder<String, Summary> manual(Sink<String, Summary> to) {
        return Flusher.builder(counts, to).every(NEVER).backoff(NEVER, NEVER);
    }

    @Test
    void theTimerFlushesAndSendsNoEmptyBatches() throws Exception {
        try (Flusher<String, Summary> flusher = manual(sink).every(SOON).start()) {
            await(() -> flusher.health().lastSuccess().isPresent());
            counts.offer("a", 3);
            await(() -> flusher.health().deliveredBatches() == 1);
        }
        assertThat(sink.acceptedSums()).containsExactly(3L);
    }

    @Test
    void reachingTheKeyLimitFlushes() throws Exception {
        Aggregator<String> retaining = Aggregator.builder().retainDrained().build();
        try (Flusher<String, Summary> flusher =
                Flusher.builder(retaining, sink).every(NEVER).whenKeysReach(3).start()) {
            for (int round = 1; round <= 2; round++) {
                int batches = round;
                retaining.increment("a");
                retaining.increment("b");
                Thread.sleep(50);
                retaining.increment("c");
                await(() -> flusher.health().deliveredBatches() >= batches);
            }
        }
        assertThat(sink.acceptedSums()).containsExactly(3L, 3L);
    }

    @Test
    void aFailedBatchIsRetriedUnchangedWhileLaterOffersWait() {
        try (Flusher<String, Summary> flusher = manual(sink).start()) {
            counts.offer("a", 10);
            sink.failing = true;
            assertThatThrownBy(flusher::flush)
                    .isInstanceOf(FlushException.class)
                    .hasRootCauseMessage("the sink is down");
            counts.offer("a", 5);
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);

            FlusherHealth down = flusher.health();
            assertThat(down.consecutiveFailures()).isEqualTo(2);
            assertThat(down.lastSuccess()).isEmpty();
            assertThat(down.pendingBatches()).containsExactly(sink.tried.get(0).id());
            assertThat(down.pendingKeys()).isEqualTo(1);
            assertThat(counts.get("a").sumAsLong()).isEqualTo(5);

            sink.failing = false;
            flusher.flush();

            FlusherHealth up = flusher.health();
            assertThat(List.of(up.deliveredBatches(), up.failures(), up.consecutiveFailures(), up.pendingKeys()))
                    .containsExactly(2L, 2L, 0L, 0L);
        }
        assertThat(sink.tried.subList(0, 3)).containsOnly(sink.accepted.get(0));
        assertThat(sink.acceptedSums()).containsExactly(10L, 5L);
    }

    @Test
    void errorsAndInterruptsFromTheSinkAreRetriedUnasked() throws Exception {
        AtomicInteger tries = new AtomicInteger();
        Sink<String, Summary> unruly = batch -> {
            assertThat(Thread.currentThread().isInterrupted()).isFalse();
            Thread.currentThread().interrupt();
            switch (tries.incrementAndGet()) {
                case 1 -> throw new OutOfMemoryError("pretended");
                case 2 -> throw new InterruptedException();
                default -> sink.write(batch);
            }
        };
        try (Flusher<String, Summary> flusher =
                manual(unruly).backoff(SOON, SOON).start()) {
            counts.offer("a", 1);
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            await(() -> !sink.accepted.isEmpty());
            assertThat(flusher.health().failures()).isEqualTo(2);
        }
    }

    @Test
    void theBackoffDoublesUpToItsLimit() {
        long hour = Duration.ofHours(1).toNanos();
        Schedule schedule = new Schedule(100 * hour, 1, hour, 5 * hour);
        for (long hours : new long[] {1, 2, 4, 5, 5}) {
            schedule.failed();
            assertThat(schedule.nanosToWait(false, () -> 9)).isBetween(hours * hour * 49 / 100, hours * hour);
        }
        schedule.succeeded(System.nanoTime());
        schedule.failed();
        assertThat(schedule.nanosToWait(false, () -> 9)).isLessThanOrEqualTo(hour);
    }

    @Test
    void closeDeliversWhatArrivedWhileTheSinkWasBlocked() throws Exception {
        IntStream.range(0, 60).forEach(i -> counts.increment("a"));
        sink.hang();
        Flusher<String, Summary> flusher = manual(sink).every(SOON).start();
        await(() -> !sink.tried.isEmpty());
        IntStream.range(0, 20).forEach(i -> counts.increment("a"));

        CompletableFuture<Void> closed = CompletableFuture.runAsync(flusher::close);
        await(() -> flusher.health().pendingBatches().size() == 2);
        sink.resume();
        closed.get();

        assertThat(sink.acceptedSums()).containsExactly(60L, 20L);
    }

    @Test
    void closeRetriesWithoutWaitingOutTheBackoffOrHeedingAnInterrupt() {
        AtomicInteger tries = new AtomicInteger();
        Flusher<String, Summary> flusher = manual(batch -> {
                    sink.failing = tries.incrementAndGet() < 3;
                    sink.write(batch);
                })
                .start();
        counts.offer("a", 1);

        Thread.currentThread().interrupt();
        flusher.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(sink.acceptedSums()).containsExactly(1L);
    }

    @Test
    void closeHandsBackWhatAHungSinkDidNotTake() throws Exception {
        Flusher<String, Summary> flusher =
                manual(sink).closeWithin(Duration.ofMillis(50)).start();
        sink.hang();
        counts.offer("a", 10);
        assertThatThrownBy(() -> flusher.flush(SOON)).isInstanceOf(FlushException.class);
        await(() -> !sink.tried.isEmpty());
        counts.offer("a", 5);

        FlushException failure = catchThrowableOfType(FlushException.class, flusher::close);
        flusher.close();

        assertThat(failure.undelivered())
                .map(batch -> ((Summary) batch.snapshot().total()).sumAsLong())
                .containsExactly(10L, 5L);
        assertThat(failure.undelivered().get(0)).isSameAs(sink.tried.get(0));
        assertThat(counts.drain().size()).isZero();
        sink.resume();
        await(() -> !sink.accepted.isEmpty());
        Thread.sleep(50);
        assertThat(sink.tried).as("the second batch is the caller's now").hasSize(1);
    }

    @Test
    void aStalledSinkHoldsUpNoOfferAndCostsNoMemory() throws Exception {
        String[] keys = IntStream.range(0, 10).mapToObj(i -> "key" + i).toArray(String[]::new);
        sink.hang();
        counts.increment(keys[0]);
        try (Flusher<String, Summary> flusher = manual(sink).every(SOON).start()) {
            await(() -> !sink.tried.isEmpty());
            for (int i = 1; i < 10_000_000; i++) {
                counts.increment(keys[i % 10]);
            }
            assertThat(counts.stats().bytes())
                    .as("ten rows and a lane, where the events would take 80 MB")
                    .isLessThan(1_000_000);
            assertThat(flusher.health().pendingBatches()).hasSize(1);
            sink.resume();
        }
        assertThat(sink.acceptedSums()).containsExactly(1L, 9_999_999L);
    }

    @Test
    void flushReturnsOnlyOnceTheCallersOwnOffersAreDelivered() {
        Map<String, AtomicLong> delivered = Map.of("0", new AtomicLong(), "1", new AtomicLong(), "2", new AtomicLong());
        Sink<String, Summary> adding = batch -> batch.snapshot()
                .asMap()
                .forEach((key, value) -> delivered.get(key).addAndGet(value.count()));
        try (Flusher<String, Summary> flusher =
                manual(adding).every(Duration.ofMillis(1)).start()) {
            delivered.keySet().stream()
                    .map(key -> CompletableFuture.runAsync(
                            () -> {
                                for (int offers = 1; offers <= 500; offers++) {
                                    counts.increment(key);
                                    flusher.flush();
                                    assertThat(delivered.get(key)).hasValue(offers);
                                }
                            },
                            task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    @Test
    void anAggregatorHasOneFlusherAtATime() {
        Flusher<String, Summary> first = manual(sink).start();
        assertThatIllegalStateException().isThrownBy(manual(sink)::start);
        assertThatIllegalStateException().isThrownBy(counts::drain);
        counts.offer("a", 1);
        first.close();
        assertThatIllegalStateException().isThrownBy(first::flush);
        assertThatIllegalStateException().isThrownBy(() -> first.undelivered("a"));

        counts.offer("a", 2);
        manual(sink).start().close();

        assertThat(sink.acceptedSums()).containsExactly(1L, 2L);
        assertThat(sink.accepted).map(Batch::id).doesNotHaveDuplicates();
    }

    @Test
    void aSinkThatFlushesItsOwnFlusherGetsAnErrorAndNoDeadlock() {
        AtomicReference<Flusher<String, Summary>> own = new AtomicReference<>();
        own.set(manual(batch -> {
                    assertThatIllegalStateException().isThrownBy(own.get()::flush);
                    assertThatIllegalStateException().isThrownBy(own.get()::close);
                    sink.write(batch);
                })
                .start());
        counts.offer("a", 1);
        own.get().close();

        assertThat(sink.acceptedSums()).containsExactly(1L);
    }

    @Test
    void aDrainOfNothingButOverflowIsDelivered() {
        Aggregator<String> other = Aggregator.builder().build();
        other.offer("a", 4);
        counts.merge(Snapshot.of(Map.of(), other.get("a")));

        manual(sink).start().close();

        assertThat(sink.acceptedSums()).containsExactly(4L);
    }

    @Test
    void customAggregatesAreFlushedToo() {
        CustomAggregator<String, CharSequence, String> tags =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 10));
        List<String> delivered = new ArrayList<>();
        try (Flusher<String, String> flusher = Flusher.builder(
                        tags, batch -> delivered.add(batch.snapshot().asMap().get("a")))
                .start()) {
            tags.offer("a", "x");
            tags.offer("a", "y");
            flusher.flush();
            flusher.flush();
            tags.offer("a", "z");
        }
        assertThat(delivered).containsExactly("x,y", "z");
    }

    @Test
    void settingsThatMakeNoSenseAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> manual(sink).every(Duration.ZERO));
        assertThatIllegalArgumentException().isThrownBy(() -> manual(sink).whenKeysReach(0));
        assertThatIllegalArgumentException().isThrownBy(() -> manual(sink).backoff(NEVER, SOON));
        assertThatIllegalArgumentException().isThrownBy(() -> manual(sink).closeWithin(SOON.negated()));
    }
}
