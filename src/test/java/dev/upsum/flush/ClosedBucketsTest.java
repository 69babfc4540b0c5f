package dev.upsum.flush;

import static dev.upsum.flush.ScriptedSink.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.AnyAggregator;
import dev.upsum.Bucket;
import dev.upsum.Directories;
import dev.upsum.Drainable;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ClosedBucketsTest {
    private static final Duration GRACE = Duration.ofSeconds(30);
    private static final Duration NEVER = Duration.ofDays(1);
    private static final SnapshotCodec<Bucket<String>, Summary> CODEC =
            SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));

    private final AtomicLong second = new AtomicLong();
    private final AtomicBoolean failing = new AtomicBoolean();

    /** Each row that the sink has accepted, as its minute and sum. */
    private final List<String> sent = new CopyOnWriteArrayList<>();

    private TimeSeriesAggregator<String> build(AggregatorBuilder builder) {
        return builder.clock(() -> Instant.ofEpochSecond(second.get()))
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofSeconds(1)));
    }

    private FlusherBuilder<Bucket<String>, Summary> flusher(Drainable<Bucket<String>, Summary> source) {
        return Flusher.builder(source, batch -> {
                    if (failing.get()) {
                        throw new IOException("the sink is down");
                    }
                    batch.snapshot()
                            .asMap()
                            .forEach((bucket, summary) ->
                                    sent.add(bucket.start().getEpochSecond() / 60 + "=" + summary.sumAsLong()));
                })
                .onlyClosedBuckets(GRACE)
                .every(Duration.ofMillis(1))
                .backoff(Duration.ofMillis(1), Duration.ofMillis(1));
    }

    /** Sets the clock, and waits for a round that began afterwards. A round notes up to three successes. */
    private void runAt(long time, Flusher<?, ?> flusher) throws InterruptedException {
        second.set(time);
        for (int success = 0; success < 6; success++) {
            Optional<Instant> last = flusher.health().lastSuccess();
            await(() -> !flusher.health().lastSuccess().equals(last));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBucketGoesOnceAfterItsGraceAndALaterEventIsACorrection(boolean retains) throws InterruptedException {
        TimeSeriesAggregator<String> series =
                build(retains ? Aggregator.builder().retainDrained() : Aggregator.builder());
        try (Flusher<Bucket<String>, Summary> flusher = flusher(series).start()) {
            for (int time = 0; time < 90; time += 10) {
                series.offer("a", 1);
                runAt(time + 9, flusher);
                second.set(Math.min(89, time + 10));
            }
            series.at(Instant.EPOCH).offer("a", 10);
            assertThat(sent).isEmpty();

            runAt(90, flusher);
            assertThat(sent).containsExactly("0=16");
            assertThat(series.stats().corrections()).isZero();

            series.at(Instant.EPOCH).offer("a", 100);
            runAt(91, flusher);
            assertThat(sent).containsExactly("0=16", "0=100");
            assertThat(series.stats().corrections()).isOne();
        }
        assertThat(sent).containsExactly("0=16", "0=100", "1=3");
    }

    @Test
    void aFlushSendsTheOpenBucketsOnceEvenIfItsFirstTryFails() throws InterruptedException {
        TimeSeriesAggregator<String> series = build(Aggregator.builder());
        try (Flusher<Bucket<String>, Summary> flusher = flusher(series).start()) {
            failing.set(true);
            series.at(Instant.ofEpochSecond(-600)).offer("a", 1);
            await(() -> flusher.health().failures() > 0);
            series.offer("a", 2);
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);

            failing.set(false);
            runAt(1, flusher);
            series.offer("a", 4);
            runAt(2, flusher);
            assertThat(sent).containsExactly("-10=1", "0=2");

            flusher.flush();
            assertThat(sent).containsExactly("-10=1", "0=2", "0=4");
        }
    }

    @Test
    void onlyClosedKeysCountTowardsALimit() throws InterruptedException {
        TimeSeriesAggregator<String> series = build(Aggregator.builder());
        try (Flusher<Bucket<String>, Summary> flusher =
                flusher(series).every(NEVER).whenKeysReach(2).start()) {
            series.at(Instant.ofEpochSecond(-600)).offer("closed", 1);
            List.of("a", "b", "c").forEach(series::increment);
            Thread.sleep(100);
            assertThat(flusher.health().lastSuccess()).isEmpty();

            second.set(90);
            await(() -> sent.size() == 4);
        }
    }

    @Test
    void aJournalKeepsTheOpenBucketsThroughACloseAndAKill(@TempDir Path parent)
            throws IOException, InterruptedException {
        Path directory = parent.resolve("journal");
        TimeSeriesAggregator<String> first = build(Aggregator.builder());
        Path killed;
        try (Journal unused = Journal.open(first, directory, CODEC)) {
            try (Flusher<Bucket<String>, Summary> unusedFlusher =
                    flusher(first).every(NEVER).start()) {
                first.offer("a", 1);
                second.set(90);
                first.offer("a", 2);
            }
            assertThat(sent).containsExactly("0=1");
            killed = Directories.afterKill(directory);
        }

        for (Path left : List.of(directory, killed)) {
            sent.clear();
            second.set(100);
            TimeSeriesAggregator<String> next = build(Aggregator.builder());
            try (Journal unused = Journal.open(next, left, CODEC);
                    Flusher<Bucket<String>, Summary> flusher = flusher(next).start()) {
                next.offer("a", 4);
                runAt(149, flusher);
                runAt(150, flusher);
            }
            assertThat(sent).containsExactly("1=6");
        }
    }

    @Test
    void aWrapperThatForwardsItsLeaseWorksAndOtherSourcesAreRefused() throws InterruptedException {
        TimeSeriesAggregator<String> series = build(Aggregator.builder());
        Aggregator<Bucket<String>> untimed = Aggregator.builder().build();

        assertThatIllegalStateException().isThrownBy(flusher(untimed)::start).withMessageContaining("time series");
        assertThatIllegalStateException()
                .isThrownBy(flusher(new Wrapper(series, List.of()))::start)
                .withMessageContaining("leaseTargets");
        assertThatIllegalArgumentException().isThrownBy(() -> flusher(series).onlyClosedBuckets(GRACE.negated()));
        assertThat(untimed.drain().size()).as("it is not leased").isZero();
        try (Flusher<Bucket<String>, Summary> flusher = flusher(new Wrapper(series, series.leaseTargets()))
                .onlyClosedBuckets(Duration.ZERO)
                .start()) {
            series.offer("a", 1);
            runAt(59, flusher);
            assertThat(sent).isEmpty();
            runAt(60, flusher);
            assertThat(sent).containsExactly("0=1");
        }
    }

    private record Wrapper(TimeSeriesAggregator<String> series, List<AnyAggregator<?, ?>> leaseTargets)
            implements Drainable<Bucket<String>, Summary> {
        @Override
        public Snapshot<Bucket<String>, Summary> snapshot() {
            return series.snapshot();
        }

        @Override
        public Snapshot<Bucket<String>, Summary> drain() {
            return series.drain();
        }

        @Override
        public void merge(Snapshot<Bucket<String>, Summary> partial) {
            series.merge(partial);
        }
    }

    @Test
    void anEventIsACorrectionIfItsBucketWasClosedWhenAFlushSentIt() {
        TimeSeriesAggregator<String> minutes = build(Aggregator.builder());
        try (Flusher<Bucket<String>, Summary> flusher =
                flusher(minutes).every(NEVER).start()) {
            minutes.offer("a", 1);
            second.set(95);
            minutes.offer("a", 2);
            flusher.flush();
            minutes.at(Instant.EPOCH).offer("a", 4);
            minutes.offer("a", 8);
            flusher.flush();
        }

        assertThat(sent).containsExactlyInAnyOrder("0=1", "1=2", "0=4", "1=8");
        assertThat(minutes.stats().corrections()).isEqualTo(1);
    }

    @Test
    void aFlusherStartsBeforeItsClockHasATime() {
        AtomicReference<Instant> replayed = new AtomicReference<>();
        TimeSeriesAggregator<String> minutes =
                Aggregator.builder().clock(replayed::get).buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        try (Flusher<Bucket<String>, Summary> unused =
                flusher(minutes).every(NEVER).whenKeysReach(1).start()) {
            replayed.set(Instant.EPOCH);
            minutes.offer("a", 1);
        }

        assertThat(sent).containsExactly("0=1");
    }
}
