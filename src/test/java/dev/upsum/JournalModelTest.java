package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.engine.LeaseCall;
import dev.upsum.internal.journal.OpenJournal;
import dev.upsum.internal.journal.Sizes;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random histories in which the process keeps being killed, beside a twin that has no journal and is never killed. */
class JournalModelTest {
    private static final int SEEDS = Integer.getInteger("journal.seeds", 24);
    private static final int STEPS = 250;
    private static final int KEYS = 24;

    static Stream<Journaled<?, ?, ?>> kinds() {
        return Journaled.all().stream();
    }

    @ParameterizedTest
    @MethodSource("kinds")
    <A extends AnyAggregator<K, V>, K, V> void aKillChangesNothing(Journaled<A, K, V> kind) throws IOException {
        long killsDuringCheckpoints = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            History<A, K, V> history = new History<>(kind, seed);
            try {
                history.run();
            } catch (RuntimeException | IOException | AssertionError e) {
                throw new AssertionError("with the seed " + seed, e);
            }
            killsDuringCheckpoints += history.killsDuringCheckpoints;
        }
        assertThat(killsDuringCheckpoints).isPositive();
    }

    @ParameterizedTest
    @MethodSource("kinds")
    <A extends AnyAggregator<K, V>, K, V> void longRunsOfEventsAreReplayedTheQuickWay(Journaled<A, K, V> kind)
            throws IOException {
        AggregatorBuilder builder = Aggregator.builder().clock(new SettableClock());
        A first = kind.builder().build(builder, Journaled.MINUTES);
        SimulatedDisk disk = new SimulatedDisk();
        Journaled.open(first, kind.codec(), disk, Sizes.USUAL);
        Random random = new Random(1);
        for (int i = 0; i < 100; i++) {
            Instant time = SettableClock.START.plusSeconds(random.nextInt(200));
            Throwable unusedRefusal = catchThrowable(() -> kind.offer().to(first, random.nextInt(KEYS), time, random));
        }

        A next = kind.builder().build(builder, Journaled.MINUTES);
        OpenJournal journal = Journaled.open(next, kind.codec(), disk.afterKill(), Sizes.USUAL);

        assertThat(next.snapshot()).isEqualTo(first.snapshot());
        boolean logsStates = Inside.engine(first).type.format.runsUserCode();
        assertThat(journal.recovered().usualRecords()).isBetween(logsStates ? 0L : 30, logsStates ? 0L : 100);
    }

    private static final class History<A extends AnyAggregator<K, V>, K, V> {
        private final Journaled<A, K, V> kind;
        private final int seed;
        private final Random random;
        private final SettableClock clock = new SettableClock();
        private final boolean retainsDrained;
        private final boolean isLeased;
        private final A twin;
        private final DrainLease<K, V> twinLease;
        private final List<Snapshot<K, V>> undelivered = new ArrayList<>();

        private SimulatedDisk disk = new SimulatedDisk();
        private A journaled;
        private DrainLease<K, V> lease;
        private int killsDuringCheckpoints;

        History(Journaled<A, K, V> kind, int seed) throws IOException {
            this.kind = kind;
            this.seed = seed;
            this.random = new Random(seed);
            this.retainsDrained = seed % 2 == 1;
            this.isLeased = seed / 2 % 2 == 1;
            this.twin = build(Way.DIRECT);
            this.twinLease = isLeased ? DrainLease.acquire(twin) : null;
            this.journaled = build(Way.of(seed));
            Journaled.open(journaled, kind.codec(), disk, Journaled.TINY);
            this.lease = isLeased ? DrainLease.acquire(journaled) : null;
        }

        private A build(Way way) {
            AggregatorBuilder builder = way.on(Aggregator.builder()).clock(clock);
            builder = retainsDrained ? builder.retainDrained() : builder;
            int limit = seed / 4 % 3;
            builder = limit == 0 ? builder : builder.maxKeys(15, limit == 1 ? WhenFull.FOLD : WhenFull.REJECT);
            return kind.builder()
                    .build(
                            builder,
                            seed / 12 % 2 == 0 ? Journaled.MINUTES.retain(Duration.ofMinutes(3)) : Journaled.MINUTES);
        }

        void run() throws IOException {
            for (int step = 0; step < STEPS; step++) {
                int choice = random.nextInt(100);
                if (choice < 80) {
                    offer();
                } else if (choice < 84) {
                    merge();
                } else if (choice < 88) {
                    int key = random.nextInt(KEYS);
                    onBoth(each -> kind.removal().from(each, key));
                } else if (choice < 91) {
                    drain();
                } else if (choice < 93 && isLeased) {
                    deliver();
                } else if (choice < 97) {
                    clock.advance(Duration.ofSeconds(random.nextInt(-10, 70)));
                    onBoth(AnyAggregator::size);
                } else {
                    killAndRecover();
                }
            }
            killAndRecover();
        }

        private void onBoth(Function<A, Object> call) {
            assertThat(outcome(call, journaled)).isEqualTo(outcome(call, twin));
        }

        private Object outcome(Function<A, Object> call, A aggregator) {
            try {
                return call.apply(aggregator);
            } catch (IllegalArgumentException | IllegalStateException refused) {
                return refused.getClass();
            }
        }

        private Function<A, Object> randomOffer() {
            long event = random.nextLong();
            int key = random.nextInt(KEYS);
            Instant time = clock.instant().minusSeconds(random.nextInt(-30, 300));
            return to -> {
                kind.offer().to(to, key, time, new Random(event));
                return "taken";
            };
        }

        private void offer() {
            onBoth(randomOffer());
        }

        private void merge() {
            A other = build(Way.DIRECT);
            IntStream.range(0, random.nextInt(25)).forEach(i -> outcome(randomOffer(), other));
            Snapshot<K, V> part = other.snapshot();
            onBoth(into -> {
                into.merge(part);
                return "merged";
            });
        }

        private void drain() {
            boolean onlyClosed = twin.buckets().isPresent() && random.nextBoolean();
            Duration grace = Duration.ofSeconds(random.nextInt(150));
            if (!isLeased) {
                onBoth(each ->
                        onlyClosed ? Core.of(each).drainBefore(clock.instant().minus(grace)) : each.drain());
                return;
            }
            Snapshot<K, V> batch = onlyClosed ? twinLease.drainClosed(grace) : twinLease.drain();
            assertThat(onlyClosed ? lease.drainClosed(grace) : lease.drain()).isEqualTo(batch);
            if (batch.size() > 0 || batch.hasOverflow()) {
                undelivered.add(batch);
            }
        }

        private void deliver() {
            twinLease.delivered();
            lease.delivered();
            undelivered.clear();
        }

        private void killAndRecover() throws IOException {
            assertThat(view(journaled)).isEqualTo(view(twin));
            List<Object> before = view(journaled);
            killsDuringCheckpoints += disk.list().contains("checkpoint.draft") ? 1 : 0;
            disk = disk.afterKill();
            journaled = build(Way.of(seed));
            Instant now = clock.instant();
            // Set back, it would bring back whatever only a clock had expired.
            clock.set(now.plus(Duration.ofDays(random.nextBoolean() ? 1 : -1)));
            Journaled.open(journaled, kind.codec(), disk, Journaled.TINY);
            clock.set(now.minus(Duration.ofDays(1)));
            assertThat(view(journaled)).isEqualTo(before);
            clock.set(now);
            Inside.validate(journaled);
            if (isLeased) {
                lease = DrainLease.acquire(journaled);
                undelivered.forEach(batch -> assertThat(lease.drain()).isEqualTo(batch));
                if (retainsDrained) {
                    // Until then a recovered series holds back all its buckets, and the twin only the batches' own.
                    deliver();
                }
            }
        }

        /** All that it holds, what is undrained, and the overflow of each bucket. */
        private List<Object> view(A aggregator) {
            List<Object> view = new ArrayList<>(List.of(aggregator.snapshot()));
            Drainer drainer = Inside.engine(aggregator).drainer;
            drainer.setLeaseHolder(Thread.currentThread(), LeaseCall.CHANGE, Drainer.ALL);
            view.add(aggregator.snapshot());
            drainer.setLeaseHolder(null, LeaseCall.CHANGE, Drainer.ALL);
            for (int minute = -6; aggregator.buckets().isPresent() && minute < 12; minute++) {
                Instant from = SettableClock.START.plus(Duration.ofMinutes(minute));
                view.add(Core.of(aggregator).byKey(from, from.plusSeconds(60)).overflow());
            }
            return view;
        }
    }
}
