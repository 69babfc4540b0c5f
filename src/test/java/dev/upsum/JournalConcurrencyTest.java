package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.journal.OpenJournal;
import dev.upsum.internal.journal.Sizes;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever order a race ends in, the files give the same state and the same batches as memory. */
@Tag("optimized")
class JournalConcurrencyTest {
    private static final int WRITERS = 4;
    private static final int KEYS = 40;
    private static final Sizes SMALL = new Sizes(512, 8192, 1, 1000, 16);

    static Stream<Journaled<?, ?, ?>> kinds() {
        return Journaled.all().stream();
    }

    @ParameterizedTest
    @MethodSource("kinds")
    <A extends AnyAggregator<K, V>, K, V> void replayEndsWhereTheRaceDid(Journaled<A, K, V> kind) throws IOException {
        for (int seed = 0; seed < Integer.getInteger("journal.seeds", 6); seed++) {
            race(kind, seed);
        }
    }

    private static <A extends AnyAggregator<K, V>, K, V> A build(
            Journaled<A, K, V> kind, int seed, SettableClock clock) {
        AggregatorBuilder builder = Way.of(seed).on(Aggregator.builder()).clock(clock);
        builder = seed % 2 == 1 ? builder.retainDrained() : builder;
        builder = seed % 3 == 0 ? builder : builder.maxKeys(30, seed % 3 == 1 ? WhenFull.FOLD : WhenFull.REJECT);
        return kind.builder().build(builder, Journaled.MINUTES.retain(Duration.ofMinutes(2)));
    }

    private static <A extends AnyAggregator<K, V>, K, V> void race(Journaled<A, K, V> kind, int seed)
            throws IOException {
        SettableClock clock = new SettableClock();
        SimulatedDisk disk = new SimulatedDisk();
        A aggregator = build(kind, seed, clock);
        OpenJournal journal = Journaled.open(aggregator, kind.codec(), disk, SMALL);
        AtomicInteger checkpoints = new AtomicInteger();
        disk.hook = (call, name) -> checkpoints.addAndGet(call.equals("rename") ? 1 : 0);
        DrainLease<K, V> lease = seed / 2 % 2 == 0 ? DrainLease.acquire(aggregator) : null;
        List<Snapshot<K, V>> batches = new ArrayList<>();

        Race.run(WRITERS, thread -> {
            Random random = new Random(31L * seed + thread);
            for (int step = 0; step < 800; step++) {
                int choice = random.nextInt(200);
                try {
                    if (choice == 0) {
                        kind.removal().from(aggregator, random.nextInt(KEYS));
                    } else if (choice == 1) {
                        journal.sync();
                    } else if (choice < 6 && thread == 0) {
                        clock.advance(Duration.ofSeconds(20));
                    } else if (choice < 4 && thread == 1) {
                        Snapshot<K, V> batch = lease == null ? aggregator.drain() : lease.drain();
                        batches.addAll(
                                lease != null && (batch.size() > 0 || batch.hasOverflow())
                                        ? List.of(batch)
                                        : List.of());
                    } else if (choice == 4 && thread == 1 && lease != null) {
                        lease.delivered();
                        batches.clear();
                    } else {
                        kind.offer()
                                .to(
                                        aggregator,
                                        random.nextInt(KEYS),
                                        clock.instant().minusSeconds(random.nextInt(200)),
                                        random);
                    }
                } catch (IllegalArgumentException | IllegalStateException refused) {
                    assertThat(refused).message().doesNotContain("journal");
                }
            }
        });

        // Reading lets buckets expire, which the files must then show.
        Snapshot<K, V> expected = aggregator.snapshot();
        A next = build(kind, seed, new SettableClock());
        Journaled.open(next, kind.codec(), disk.afterKill(), SMALL);
        assertThat(next.snapshot()).as("seed %d", seed).isEqualTo(expected);
        DrainLease<K, V> nextLease = DrainLease.acquire(next);
        batches.forEach(
                batch -> assertThat(nextLease.drain()).as("seed %d", seed).isEqualTo(batch));
        assertThat(checkpoints).hasPositiveValue();
        Inside.validate(next);
    }

    @Test
    @Timeout(60)
    void anOfferForTheLastKeyWhileThatIsBeingAdmittedIsNotLoggedAsFolded() throws Exception {
        CompletableFuture<Runnable> duringAdmission = new CompletableFuture<>();
        AtomicInteger adds = new AtomicInteger();
        Aggregate<Long, ?, Long> sum = new SumAggregate<>(value -> {
            // The first is for the log.
            if (adds.incrementAndGet() == 2) {
                duringAdmission.join().run();
            }
            return value;
        });
        SnapshotCodec<String, Long> codec = SnapshotCodec.of(KeyCodec.strings(), sum);
        AggregatorBuilder oneKey = Aggregator.builder().maxKeys(1, WhenFull.FOLD);
        CustomAggregator<String, Long, Long> sums = oneKey.buildCustom(sum);
        SimulatedDisk disk = new SimulatedDisk();
        Journaled.open(sums, codec, disk, SMALL);
        Thread second = new Thread(() -> sums.offer("a", 20L));
        duringAdmission.complete(() -> {
            second.start();
            Race.until(() -> second.getState() == Thread.State.BLOCKED, Thread::yield);
        });

        sums.offer("a", 1L);
        second.join();

        CustomAggregator<String, Long, Long> next = oneKey.buildCustom(sum);
        Journaled.open(next, codec, disk.afterKill(), SMALL);
        assertThat(next.get("a")).isEqualTo(sums.get("a")).isEqualTo(21);
    }

    @Test
    void anOfferThatRacesWithCloseIsRefusedOrKept() throws IOException {
        SnapshotCodec<Long, Summary> codec = SnapshotCodec.of(KeyCodec.longs());
        for (int round = 0; round < 30; round++) {
            SimulatedDisk disk = new SimulatedDisk();
            LongAggregator counts = Way.of(round).on(Aggregator.builder()).buildForLongKeys();
            OpenJournal journal = Journaled.open(counts, codec, disk, SMALL);
            AtomicLong returned = new AtomicLong();
            int closeAt = 100 * round;

            Race.run(WRITERS, thread -> {
                try {
                    while (true) {
                        counts.increment(thread);
                        if (returned.getAndIncrement() == closeAt) {
                            journal.close();
                        }
                    }
                } catch (IllegalStateException closed) {
                    assertThat(closed).hasMessageContaining("closed");
                }
            });

            LongAggregator next = Aggregator.builder().buildForLongKeys();
            Journaled.open(next, codec, disk.afterPowerCut(new Random(round)), SMALL);
            assertThat(next.snapshot().total().count())
                    .isEqualTo(returned.get())
                    .isEqualTo(counts.snapshot().total().count());
        }
    }
}
