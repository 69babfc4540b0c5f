package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SnapshotTest {
    /** Holds apple = 1 and avocado = 2, and 4 + 8 as overflow. */
    private static Snapshot<String, Summary> withOverflow() {
        Aggregator<String> aggregator =
                Aggregator.builder().maxKeys(2, WhenFull.FOLD).build();
        aggregator.offer("apple", 1);
        aggregator.offer("avocado", 2);
        aggregator.offer("banana", 4);
        aggregator.offer("cherry", 8);
        return aggregator.drain();
    }

    @Test
    void overflowTravelsThroughTotalCombineRollUpAndMerge() {
        Snapshot<String, Summary> snapshot = withOverflow();
        assertThat(snapshot.total().sumAsLong()).isEqualTo(15);
        assertThat(snapshot.combine(snapshot).overflow().sumAsLong()).isEqualTo(24);

        Snapshot<Character, Summary> byInitial = snapshot.rollUp(key -> key.charAt(0));
        assertThat(byInitial.asMap()).containsOnlyKeys('a');
        assertThat(byInitial.asMap().get('a').sumAsLong()).isEqualTo(3);
        assertThat(byInitial.overflow()).isEqualTo(snapshot.overflow());

        Aggregator<String> uncapped = Aggregator.builder().build();
        uncapped.merge(snapshot);
        assertThat(uncapped.drain().overflow()).isEqualTo(snapshot.overflow());
        assertThat(uncapped.drain().total().count()).isZero();
    }

    @Test
    void mergingIntoAFullAggregatorFoldsTheKeysThatDoNotFit() {
        Aggregator<String> aggregator =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).build();
        aggregator.offer("apple", 16);
        aggregator.merge(withOverflow());
        assertThat(aggregator.get("apple").sumAsLong()).isEqualTo(17);
        assertThat(aggregator.snapshot().overflow().sumAsLong()).isEqualTo(14);
    }

    @Test
    void topAgreesWithSortingAndPutsNaNLast() {
        Random random = new Random(11);
        LongAggregator aggregator = Aggregator.builder().variance().buildForLongKeys();
        random.ints(600, 0, 300).forEach(key -> aggregator.offer(key, random.nextInt(20)));
        Snapshot<Long, Summary> snapshot = aggregator.snapshot();
        List<Double> scores = snapshot.asMap().values().stream()
                .map(Summary::sampleVariance)
                .sorted(Comparator.comparing((Double score) -> score.isNaN()).thenComparing(Comparator.reverseOrder()))
                .toList();
        assertThat(scores).contains(Double.NaN);
        for (int n : new int[] {0, 1, 10, snapshot.size() - 1, snapshot.size(), Integer.MAX_VALUE}) {
            List<Map.Entry<Long, Summary>> top = snapshot.top(n, Summary::sampleVariance);
            assertThat(top)
                    .map(entry -> entry.getValue().sampleVariance())
                    .isEqualTo(scores.subList(0, Math.min(n, scores.size())));
            assertThat(top)
                    .doesNotHaveDuplicates()
                    .allMatch(e -> aggregator.get(e.getKey()).equals(e.getValue()));
        }
        assertThatIllegalArgumentException().isThrownBy(() -> snapshot.top(-1, Summary::sum));
    }

    @Test
    void theMapBehavesAsAnUnmodifiableMap() {
        Map<String, Summary> map = withOverflow().asMap();
        Map<String, Summary> copy = Map.copyOf(map);
        assertThat(map).isEqualTo(copy).hasSameHashCodeAs(copy).doesNotContainKey("banana");
        assertThat(map.get("banana")).isNull();
        assertThatThrownBy(map::clear).isInstanceOf(UnsupportedOperationException.class);
        assertThatThrownBy(() -> map.remove("apple")).isInstanceOf(UnsupportedOperationException.class);
        assertThatThrownBy(() -> map.entrySet().iterator().next().setValue(copy.get("apple")))
                .isInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void aRollUpToNullIsRefused() {
        assertThatNullPointerException().isThrownBy(() -> withOverflow().rollUp(key -> null));
    }

    @Test
    void snapshotsPassBetweenLongKeysAndBoxedOnes() {
        LongAggregator longs = Aggregator.builder().buildForLongKeys();
        Aggregator<Long> boxed = Aggregator.builder().build();
        longs.offer(Long.MIN_VALUE, 1);
        boxed.offer(Long.MIN_VALUE, 2);
        Snapshot<Long, Summary> both = longs.snapshot().combine(boxed.snapshot());
        longs.merge(both);
        boxed.merge(longs.snapshot());
        assertThat(longs.get(Long.MIN_VALUE).sumAsLong()).isEqualTo(4);
        assertThat(boxed.get(Long.MIN_VALUE).sumAsLong()).isEqualTo(6);
    }
}
