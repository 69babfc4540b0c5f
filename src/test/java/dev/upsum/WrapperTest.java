package dev.upsum;

import static dev.upsum.SettableClock.START;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.flush.Flusher;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A user's own {@link Drainable} in front of an aggregator. */
class WrapperTest {
    private final SettableClock clock = new SettableClock();
    private final AtomicLong delivered = new AtomicLong();

    /** Drops the times, so a flusher that went round it would have keys of the wrong type. */
    private record ByKey(List<TimeSeriesAggregator<String>> shards, boolean forwards)
            implements Drainable<String, Summary> {
        @Override
        public Snapshot<String, Summary> snapshot() {
            return shards.stream()
                    .map(shard -> shard.snapshot().rollUp(Bucket::key))
                    .reduce(Snapshot::combine)
                    .orElseThrow();
        }

        @Override
        public Snapshot<String, Summary> drain() {
            return shards.stream()
                    .map(shard -> shard.drain().rollUp(Bucket::key))
                    .reduce(Snapshot::combine)
                    .orElseThrow();
        }

        @Override
        public void merge(Snapshot<String, Summary> partial) {
            throw new UnsupportedOperationException();
        }

        @Override
        public List<AnyAggregator<?, ?>> leaseTargets() {
            return forwards ? List.copyOf(shards) : Drainable.super.leaseTargets();
        }
    }

    private TimeSeriesAggregator<String> series(AggregatorBuilder builder) {
        return builder.clock(clock)
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofMinutes(1)));
    }

    private Flusher<String, Summary> flush(Drainable<String, Summary> source) {
        return Flusher.builder(
                        source,
                        batch -> delivered.addAndGet(
                                batch.snapshot().asMap().get("a").sumAsLong()))
                .every(Duration.ofDays(1))
                .start();
    }

    @Test
    void oneThatForwardsTheLeaseIsDeliveredInFull() {
        List<TimeSeriesAggregator<String>> shards = List.of(
                series(Aggregator.builder()), series(Aggregator.builder().retainDrained()));
        ByKey wrapper = new ByKey(shards, true);
        try (LoggedWarnings warnings = new LoggedWarnings();
                Flusher<String, Summary> flusher = flush(wrapper)) {
            shards.forEach(shard -> shard.offer("a", 1));
            clock.advance(Duration.ofHours(1));
            shards.forEach(shard -> shard.at(START).offer("a", 10));
            assertThatIllegalStateException().isThrownBy(wrapper::drain);
            assertThatIllegalStateException().isThrownBy(shards.get(0)::drain);

            flusher.flush();

            assertThat(delivered).hasValue(22);
            assertThat(shards).allMatch(shard -> shard.size() == 0);
            assertThat(warnings.messages()).isEmpty();
        }
        assertThat(wrapper.drain().size()).isZero();
    }

    @Test
    void whatItRetainsDoesNotCountAsUndeliveredWhicheverReadItsSnapshotIsMadeFrom() {
        Instant end = START.plusSeconds(60);
        List<Function<TimeSeriesAggregator<String>, Summary>> ofSeries = List.of(
                series -> series.snapshot().total(),
                series -> series.slice(bucket -> true).total(),
                series -> series.snapshot(Instant.MIN, Instant.MAX).total(),
                series -> series.snapshot(START, end, "a"::equals).total(),
                series -> series.get("a"),
                series -> series.series("a", START, end).get(START));
        for (Function<TimeSeriesAggregator<String>, Summary> read : ofSeries) {
            TimeSeriesAggregator<String> series = series(Aggregator.builder().retainDrained());
            checkReadsOf(series, series, () -> read.apply(series));
        }
        List<Function<Aggregator<String>, Summary>> ofPlain = List.of(
                plain -> plain.get("a"),
                plain -> plain.top(1, Summary::sum).get(0).getValue());
        for (Function<Aggregator<String>, Summary> read : ofPlain) {
            Aggregator<String> plain = Aggregator.builder().retainDrained().build();
            checkReadsOf(plain, plain, () -> read.apply(plain));
        }
    }

    /** Only the lease's question of what is undrained may miss what is retained, and not a read that the wrapper makes as it drains. */
    private void checkReadsOf(AnyAggregator<?, Summary> aggregator, Recorder<String> recorder, Supplier<Summary> read) {
        List<Long> readInDrains = new ArrayList<>();
        Drainable<String, Summary> wrapper = new Drainable<>() {
            @Override
            public Snapshot<String, Summary> snapshot() {
                return Snapshot.of(
                        Map.of("a", read.get()), aggregator.emptySnapshot().overflow());
            }

            @Override
            public Snapshot<String, Summary> drain() {
                Snapshot<String, Summary> taken = aggregator.drain().rollUp(key -> "a");
                readInDrains.add(read.get().sumAsLong());
                return taken;
            }

            @Override
            public void merge(Snapshot<String, Summary> partial) {
                throw new UnsupportedOperationException();
            }

            @Override
            public List<AnyAggregator<?, ?>> leaseTargets() {
                return aggregator.leaseTargets();
            }
        };
        try (Flusher<String, Summary> flusher = flush(wrapper)) {
            recorder.offer("a", 100);
            flusher.flush();
            recorder.offer("a", 50);

            assertThat(flusher.undelivered("a").values())
                    .extracting(Summary::sumAsLong)
                    .containsExactly(50L);
            assertThat(read.get().sumAsLong()).isEqualTo(150);
            assertThat(readInDrains).containsExactly(100L);
        }
    }

    @Test
    void oneThatDoesNotStillFlushesAndGetsAWarning() {
        TimeSeriesAggregator<String> series = series(Aggregator.builder());
        series.offer("a", 3);
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            flush(new ByKey(List.of(series), false)).close();

            assertThat(warnings.messages()).singleElement().asString().contains("ByKey", "leaseTargets()");
        }
        assertThat(delivered).hasValue(3);
    }

    @Test
    void aLeaseThatIsRefusedHoldsNoneOfItsTargets() {
        List<TimeSeriesAggregator<String>> shards = List.of(series(Aggregator.builder()), series(Aggregator.builder()));
        try (DrainLease<Bucket<String>, Summary> taken = DrainLease.acquire(shards.get(1))) {
            assertThatIllegalStateException().isThrownBy(() -> flush(new ByKey(shards, true)));

            assertThat(shards.get(0).drain().size()).isZero();
            assertThat(taken.drain().size()).isZero();
        }
    }

    @Test
    @SuppressWarnings("unchecked")
    void aProxyThatForwardsTheLeaseUnaskedMayStillDrainOnAnotherThread() {
        Aggregator<String> counts = Aggregator.builder().build();
        InvocationHandler elsewhere = (proxy, method, arguments) -> {
            FutureTask<Object> call = new FutureTask<>(() -> method.invoke(counts, arguments));
            new Thread(call).start();
            return call.get();
        };
        counts.offer("a", 3);

        try (Flusher<String, Summary> flusher = flush((Drainable<String, Summary>)
                Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Drainable.class}, elsewhere))) {
            flusher.flush();
            assertThatIllegalStateException().isThrownBy(counts::drain);
        }
        assertThat(delivered).hasValue(3);
    }
}
