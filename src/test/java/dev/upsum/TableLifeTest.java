package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.internal.table.Tuning;
import java.time.Instant;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Batches, the write buffer and stripes, reached from one thread. */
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
