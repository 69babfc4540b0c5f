package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.upsum.JournalSamples.Sample;
import dev.upsum.internal.journal.JournalParts;
import dev.upsum.internal.journal.Salvager;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class JournalFormatTest {
    static List<Sample<?, ?, ?>> samples() {
        return JournalSamples.ALL;
    }

    @ParameterizedTest
    @MethodSource("samples")
    <A extends AnyAggregator<K, V>, K, V> void aJournalOpensAsItsHistoryLeftAnAggregatorWithNone(Sample<A, K, V> sample)
            throws IOException {
        for (SimulatedDisk disk : List.of(sample.fixture(), sample.write())) {
            SettableClock clock = new SettableClock();
            A expected = sample.build(clock);
            List<Snapshot<K, V>> batches = sample.history().run(expected, clock, Runnable::run);
            A recovered = sample.build(new SettableClock());

            assertThat(Salvager.salvage(disk)).isEmpty();
            assertThat(Journaled.open(recovered, sample.codec(), disk, Journaled.TINY)
                            .recovered()
                            .batches())
                    .isEqualTo(batches.size());

            assertThat(recovered.snapshot()).isEqualTo(expected.snapshot());
            DrainLease<K, V> lease = DrainLease.acquire(recovered);
            batches.forEach(batch -> assertThat(lease.drain()).isEqualTo(batch));
        }
    }

    @Test
    void theMarksSayWhenASeriesWasDrainedAndWhatWasClosed() throws IOException {
        SettableClock clock = new SettableClock();
        clock.advance(Duration.ofMillis(29_999));
        Sample<TimeSeriesAggregator<String>, Bucket<String>, Summary> sample = JournalSamples.marks();
        TimeSeriesAggregator<String> series = sample.build(clock);
        Journaled.open(series, sample.codec(), sample.fixture(), Journaled.TINY);

        assertThat(series.ratePerSecond("a", Duration.ofHours(1))).isEqualTo(0.1);
        series.at(SettableClock.START.minusSeconds(1)).increment("late");
        assertThat(series.drain().size()).isEqualTo(2);
        assertThat(series.stats().corrections()).isEqualTo(1);
    }

    @Test
    void aDiscardInTheLogIsMadeAgainAndAnEmptiedBatchStays() throws IOException {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(Journaled.MINUTES);
        Journaled.open(
                series,
                SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings())),
                JournalSamples.killedInADiscard(),
                Journaled.TINY);
        DrainLease<Bucket<String>, Summary> lease = DrainLease.acquire(series);

        assertThat(lease.drain().size()).isZero();
        for (long sum : new long[] {10, 100}) {
            Snapshot<Bucket<String>, Summary> drained = lease.drain();
            assertThat(drained.asMap()).containsOnlyKeys(new Bucket<>("kept", Instant.EPOCH));
            assertThat(drained.total().sumAsLong()).isEqualTo(sum);
        }
    }

    @Test
    void theFixturesHaveEveryTypeOfBlockAndRecord() throws IOException {
        Set<String> types = new HashSet<>(JournalParts.typesIn(JournalSamples.killedInADiscard()));
        for (Sample<?, ?, ?> sample : JournalSamples.ALL) {
            types.addAll(JournalParts.typesIn(sample.fixture()));
        }

        assertThat(types).containsExactlyInAnyOrderElementsOf(JournalParts.allTypes());
    }

    @Test
    void aLaterVersionIsNeitherOpenedNorSalvaged() throws IOException {
        byte[] parts = JournalParts.of(JournalSamples.ALL.get(0).fixture());
        parts[4] = 2;
        SimulatedDisk disk = new SimulatedDisk();
        JournalParts.write(ByteBuffer.wrap(parts), false, disk);

        assertThatIOException()
                .isThrownBy(() -> Journaled.open(
                        Aggregator.builder().buildForLongKeys(),
                        SnapshotCodec.of(KeyCodec.longs()),
                        disk,
                        Journaled.TINY))
                .withMessageContainingAll("version 2", "upgrade");
        assertThatIOException().isThrownBy(() -> Salvager.salvage(disk)).withMessageContaining("version 2");
        assertThat(disk.list()).containsExactly("checkpoint");
    }

    @Test
    void aLoggedNegativeZeroIsRefusedAsNoOfferGivesOne() throws IOException {
        Aggregate<Double, ?, Totals> last =
                Aggregates.allOf(Measure.last("last", (Double value) -> value, value -> Instant.EPOCH));
        SnapshotCodec<String, Totals> codec = SnapshotCodec.of(KeyCodec.strings(), last);
        CustomAggregator<String, Double, Totals> prices = Aggregator.builder().buildCustom(last);
        SimulatedDisk written = new SimulatedDisk();
        Journaled.open(prices, codec, written, Journaled.TINY);
        prices.offer("a", -0.0);
        ByteBuffer parts = ByteBuffer.wrap(JournalParts.of(written));
        int value = parts.limit() - Long.BYTES;
        assertThat(parts.getLong(value)).isZero();

        SimulatedDisk forged = new SimulatedDisk();
        JournalParts.write(parts.putLong(value, -1), false, forged);

        assertThatIOException()
                .isThrownBy(() -> Journaled.open(Aggregator.builder().buildCustom(last), codec, forged, Journaled.TINY))
                .withMessageContaining("no offer gives such an event");
    }

    @Test
    void mutationsBehindTheChecksumsAreRefusedOrUsable() throws IOException {
        Random random = new Random(13);
        int accepted = 0;
        int tried = 0;
        for (byte[] seed : JournalFuzzer.seeds()) {
            assertThat(JournalFuzzer.accepts(seed)).isTrue();
            for (int round = 0; round < 1000; round++, tried++) {
                byte[] input = seed.clone();
                for (int change = 0; change <= round % 3; change++) {
                    input[random.nextInt(1, input.length)] =
                            (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(-1, 3));
                }
                accepted += JournalFuzzer.accepts(input) ? 1 : 0;
            }
        }
        assertThat(accepted).isBetween(tried / 50, tried * 2 / 3);
    }
}
