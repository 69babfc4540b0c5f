package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.internal.table.Tuning;
import java.time.Duration;
import java.time.Instant;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Batches, the write buffer and stripes, and the life of their rows, reached without a race. */
class TableLifeTest {
    private static final Tuning TINY = new Tuning(2, 0, 2, false);
    private static final Tuning TINY_AND_HOT = new Tuning(2, 0, 2, true);

    @Test
    void batchesOnALargeTableMatchAPlainMap() {
        LongAggregator aggregator =
                Aggregator.builder().tuning(TINY).skipNonFinite().buildForLongKeys();
        Map<Long, DoubleSummaryStatistics> model = new HashMap<>();
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 20; round++) {
            long[] keys = random.longs(200, -150, 150).toArray();
            double step = round < 10 ? 1 : 0.25;
            double[] values =
                    random.ints(200, -99, 99).mapToDouble(v -> v * step).toArray();
            values[77] = Double.NaN;
            aggregator.offerAll(keys, values, 3, 197);
            for (int i = 3; i < 197; i++) {
                if (i != 77) {
                    model.computeIfAbsent(keys[i], key -> new DoubleSummaryStatistics())
                            .accept(values[i]);
                }
            }
        }
        assertThat(aggregator.stats().skipped()).isEqualTo(20);
        assertMatches(aggregator, model);
    }

    @Test
    void bufferedOffersKeepTheirOwnValuesAndIds() {
        LongAggregator aggregator = Aggregator.builder()
                .tuning(TINY_AND_HOT)
                .distinct(Distinct.longIds())
                .buildForLongKeys();
        Map<Long, DoubleSummaryStatistics> model = new HashMap<>();
        Map<Long, Set<Long>> ids = new HashMap<>();
        SplittableRandom random = new SplittableRandom(2);
        for (int i = 0; i < 1_001; i++) {
            long key = random.nextInt(40);
            long id = random.nextInt(30);
            aggregator.offerWithId(key, i, id);
            model.computeIfAbsent(key, absent -> new DoubleSummaryStatistics()).accept(i);
            ids.computeIfAbsent(key, absent -> new HashSet<>()).add(id);
        }
        ids.forEach(
                (key, held) -> assertThat(aggregator.get(key).distinctCount()).isEqualTo(held.size()));
        assertMatches(aggregator, model);
    }

    @Test
    void aLongThatNoDoubleHoldsStaysExactPastTheBuffer() {
        LongAggregator aggregator = Aggregator.builder().tuning(TINY_AND_HOT).buildForLongKeys();
        for (long key = 0; key < 50; key++) {
            aggregator.offer(key, 2);
            aggregator.offer(key, 9007199254740993L);
        }
        assertThat(aggregator.drain().asMap().values()).hasSize(50).allMatch(s -> s.sumAsLong() == 9007199254740995L);
    }

    @Test
    void aDominantKeyIsStripedAndADrainFoldsIt() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        for (int i = 1; i <= 1_000; i++) {
            aggregator.offer(7, i);
        }
        assertThat(aggregator.stats().hotKeys()).isEqualTo(1);
        aggregator.offer(7, 0.5);
        aggregator.offer(8, 1);

        assertThat(aggregator.drain().asMap().get(7L).sum()).isEqualTo(500_500.5);
        aggregator.offer(7, 3);
        assertThat(aggregator.stats().hotKeys()).isZero();
        assertThat(aggregator.get(7).sumAsLong()).isEqualTo(3);
    }

    @Test
    void keysThatTwoThreadsShareAreStripedAndFoldedBackWhenTheyCool() throws Exception {
        Aggregator<String> aggregator = Aggregator.builder().quantiles().build();
        ExecutorService other = Executors.newSingleThreadExecutor();
        long bursts = 0;
        try {
            for (int round = 0; round < 200 && aggregator.stats().hotKeys() < 50; round++, bursts += 2) {
                for (int i = 0; i < 60; i++) {
                    String key = "key " + i;
                    Runnable burst = () -> IntStream.range(0, 64).forEach(value -> aggregator.offer(key, value));
                    burst.run();
                    other.submit(burst).get();
                }
            }
        } finally {
            other.shutdown();
        }
        assertThat(aggregator.stats().hotKeys()).isGreaterThanOrEqualTo(50);
        Snapshot<String, Summary> striped = aggregator.snapshot();
        assertThat(striped.total().count()).isEqualTo(bursts * 60 * 64);

        for (int wait = 0; wait < 300 && aggregator.stats().hotKeys() > 0; wait++) {
            Thread.sleep(100);
        }
        assertThat(aggregator.stats().hotKeys()).isZero();
        assertThat(aggregator.drain()).isEqualTo(striped);
    }

    @Test
    void leasedDataExpiresAndFreesItsRoomOnlyOnceDelivered() {
        AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
        TimeSeriesAggregator<String> series = Aggregator.builder()
                .retainDrained()
                .maxKeys(1, WhenFull.REJECT)
                .clock(now::get)
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)).retain(Duration.ofMinutes(1)));
        try (DrainLease<Bucket<String>, Summary> lease = DrainLease.acquire(series)) {
            series.offer("a", 1);
            lease.drain();
            now.set(Instant.ofEpochSecond(600));
            assertThat(series.get("a").count()).isEqualTo(1);

            lease.delivered();
            series.offer("a", 5);
            assertThat(series.get("a").sumAsLong()).isEqualTo(5);
            assertThat(series.stats().expired()).isEqualTo(1);
        }
    }

    @Test
    void aHotOverflowNeverTakesTheEventsOfKeyZero() {
        LongAggregator aggregator =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildForLongKeys();
        aggregator.offer(0, 1);
        for (int key = 1; key <= 1_000; key++) {
            aggregator.offer(key, 1);
        }
        assertThat(aggregator.stats().hotKeys()).isEqualTo(1);
        aggregator.offer(0, 1);

        assertThat(aggregator.get(0).count()).isEqualTo(2);
        assertThat(aggregator.snapshot().overflow().count()).isEqualTo(1_000);
    }

    @Test
    void aRetainedAggregateRefusesTheOfferThatPassesItsLimit() {
        CustomAggregator<String, CharSequence, String> tags =
                Aggregator.builder().retainDrained().buildCustom(Aggregates.joining(",", 2));
        tags.offer("k", "a");
        assertThat(tags.drain().asMap()).containsEntry("k", "a");
        tags.offer("k", "b");

        assertThatIllegalStateException().isThrownBy(() -> tags.offer("k", "c"));
        assertThat(tags.get("k")).isEqualTo("a,b");
        assertThat(tags.drain().asMap()).containsEntry("k", "b");
        assertThat(tags.remove("k")).isEqualTo("a,b");
    }

    @Test
    void theLaterCallIsLastWithItsOwnTimeWhenTheClockStepsBack() {
        AtomicReference<Instant> now = new AtomicReference<>(Instant.ofEpochSecond(100));
        Aggregator<String> aggregator =
                Aggregator.builder().last().clock(now::get).build();
        aggregator.offer("k", 1);
        now.set(Instant.ofEpochSecond(10));
        aggregator.offer("k", 2);

        assertThat(aggregator.get("k").lastValue()).isEqualTo(2);
        assertThat(aggregator.get("k").lastTime()).isEqualTo(Instant.ofEpochSecond(10));
    }

    private static void assertMatches(LongAggregator aggregator, Map<Long, DoubleSummaryStatistics> model) {
        Map<Long, Summary> drained = aggregator.drain().asMap();
        assertThat(drained.keySet()).isEqualTo(model.keySet());
        model.forEach((key, expected) -> {
            Summary actual = drained.get(key);
            assertThat(new double[] {(double) actual.count(), actual.sum(), actual.min(), actual.max()})
                    .containsExactly(
                            (double) expected.getCount(), expected.getSum(), expected.getMin(), expected.getMax());
        });
    }
}
