package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Awkward keys, and many of them. Cost is counted in comparisons and bytes, which do not depend on the machine. */
class KeysTest {
    private long comparisons;

    /** Hashes as the value it wraps, and counts how often it is compared. */
    private class Counted {
        final Object value;

        Counted(Object value) {
            this.value = value;
        }

        @Override
        public final boolean equals(Object other) {
            comparisons++;
            return other instanceof Counted that && value.equals(that.value);
        }

        @Override
        public final int hashCode() {
            return value.hashCode();
        }
    }

    private final class CountedText extends Counted implements Comparable<CountedText> {
        CountedText(String text) {
            super(text);
        }

        @Override
        public int compareTo(CountedText other) {
            comparisons++;
            return ((String) value).compareTo((String) other.value);
        }
    }

    private record Pair(int a, int b) {}

    @Test
    void noKeyIsReserved() {
        LongAggregator longs = Aggregator.builder().buildForLongKeys();
        List<Long> keys = List.of(0L, -1L, Long.MIN_VALUE, Long.MAX_VALUE);
        for (long key : keys) {
            assertThat(longs.get(key).count()).isZero();
            longs.offer(key, key);
        }
        assertThat(longs.snapshot().asMap())
                .containsOnlyKeys(keys)
                .allSatisfy((key, summary) -> assertThat(summary.sumAsLong()).isEqualTo(key));

        Aggregator<String> strings = Aggregator.builder().build();
        strings.increment("");
        assertThat(strings.drain().asMap()).containsOnlyKeys("");
    }

    @Test
    void comparableKeysWithOneHashCodeCostLogarithmicTimeEach() {
        List<CountedText> keys = IntStream.range(0, 1 << 16)
                .mapToObj(bits -> new CountedText(collidingText(bits)))
                .toList();
        Aggregator<CountedText> aggregator = Aggregator.builder().build();
        keys.forEach(aggregator::increment);
        Snapshot<CountedText, Summary> drained = aggregator.drain();
        assertThat(keys).allMatch(key -> drained.asMap().get(key).count() == 1);
        assertThat(drained.combine(drained).rollUp(key -> key).size()).isEqualTo(keys.size());
        // A scan would take half a billion for each of these steps, and n log n is one million.
        assertThat(comparisons).isLessThan(60L * keys.size() * 16);
    }

    @Test
    void soDoTheyInASliceOfASeries() {
        TimeSeriesAggregator<CountedText> series =
                Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        int keys = 1 << 13;
        IntStream.range(0, keys)
                .forEach(bits -> series.at(Instant.EPOCH).increment(new CountedText(collidingText(bits))));

        assertThat(series.slice(bucket -> true).size()).isEqualTo(keys);
        assertThat(comparisons).isLessThan(60L * keys * 13);
    }

    private static String collidingText(int bits) {
        StringBuilder text = new StringBuilder();
        for (int block = 0; block < 16; block++) {
            text.append((bits >> block & 1) == 0 ? "Aa" : "BB");
        }
        return text.toString();
    }

    @Test
    void aGridOfPairsNeedsNoMoreComparisonsThanInConcurrentHashMap() {
        int keys = 100_000;
        IntFunction<Counted> key = i -> new Counted(new Pair(i / 1_000, i % 1_000));
        Map<Counted, LongAdder> peer = new ConcurrentHashMap<>();
        Aggregator<Counted> aggregator = Aggregator.builder().build();
        for (int i = 0; i < keys; i++) {
            peer.computeIfAbsent(key.apply(i), k -> new LongAdder());
            aggregator.increment(key.apply(i));
        }
        comparisons = 0;
        IntStream.range(0, keys).forEach(i -> peer.get(key.apply(i)).increment());
        long peerComparisons = comparisons;
        comparisons = 0;
        IntStream.range(0, keys).forEach(i -> aggregator.increment(key.apply(i)));
        assertThat(comparisons).isLessThan(peerComparisons * 11 / 10);
        assertThat(aggregator.snapshot().asMap().values()).hasSize(keys).allMatch(summary -> summary.count() == 2);
    }

    @Test
    void longsThatDifferOnlyInTheirTopBitsTakeNoMoreRoomThanOthers() {
        LongAggregator top = Aggregator.builder().buildForLongKeys();
        for (long key = 0; key < 1 << 20; key++) {
            top.increment(key << 44);
        }
        assertThat(top.size()).isEqualTo(1 << 20);
        assertThat(top.stats().bytes()).isBetween(32L << 20, 80L << 20);
    }

    @Test
    @Tag("optimized")
    void aSnapshotInTableOrderMergesIntoAnEmptyAggregatorWithLinearWork() {
        int keys = 500_000;
        LongAggregator source = Aggregator.builder().buildForLongKeys();
        for (long key = 0; key < keys; key++) {
            source.offer(key, key);
        }
        Snapshot<Long, Summary> snapshot = source.drain();
        LongAggregator copy = Aggregator.builder().buildForLongKeys();
        assertThat(Allocations.of(() -> copy.merge(snapshot))).isLessThan(1_000L * keys);
        assertThat(copy.size()).isEqualTo(keys);
        assertThat(IntStream.range(0, keys).allMatch(key -> copy.get(key).sumAsLong() == key))
                .isTrue();
    }

    @Test
    void keysPastTheCapAreFoldedUntilADrainMakesRoom() {
        LongAggregator aggregator =
                Aggregator.builder().maxKeys(1_000, WhenFull.FOLD).buildForLongKeys();
        for (long key = 0; key < 1_000_000; key++) {
            aggregator.increment(key);
        }
        assertThat(aggregator.stats())
                .returns(1_000L, AggregatorStats::keys)
                .returns(999_000L, AggregatorStats::folded);
        assertThat(aggregator.stats().bytes()).isLessThan(1_000_000);
        Snapshot<Long, Summary> drained = aggregator.drain();
        assertThat(drained.size()).isEqualTo(1_000);
        assertThat(drained.overflow().count()).isEqualTo(999_000);
        assertThat(drained.total().count()).isEqualTo(1_000_000);

        aggregator.increment(-7);
        assertThat(aggregator.get(-7).count()).isEqualTo(1);
        assertThat(aggregator.snapshot().overflow().count()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aKeyCanComeAndGoWithoutUsingUpRoom(KeyKind keys) {
        KeyKind.Subject subject = keys.build(Aggregator.builder().maxKeys(20, WhenFull.REJECT));
        for (int number = 0; number < 50_000; number++) {
            subject.recorder().offer(keys.key(number), number);
            if (number >= 19) {
                assertThat(subject.remove(keys.key(number - 19)).sumAsLong()).isEqualTo(number - 19);
            }
        }
        assertThat(subject.size()).isEqualTo(19);
        assertThat(subject.stats().bytes()).isLessThan(50_000);
    }

    @Test
    void aKeyWhoseEqualsThrowsLeavesTheOthersAlone() {
        record Touchy(int number) {
            @Override
            public boolean equals(Object other) {
                if (number < 0) {
                    throw new UnsupportedOperationException();
                }
                return other instanceof Touchy that && number == that.number;
            }

            @Override
            public int hashCode() {
                return 1;
            }
        }
        Aggregator<Touchy> aggregator = Aggregator.builder().build();
        List<Touchy> held = new ArrayList<>();
        for (int number = 0; number < 100; number++) {
            held.add(new Touchy(number));
            aggregator.increment(new Touchy(number));
            assertThatThrownBy(() -> aggregator.increment(new Touchy(-1)))
                    .isInstanceOf(UnsupportedOperationException.class);
        }
        assertThat(aggregator.size()).isEqualTo(100);
        Race.run(1, thread -> assertThat(aggregator.drain().asMap()).containsOnlyKeys(held));
    }
}
