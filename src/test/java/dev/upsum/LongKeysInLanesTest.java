package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The short ways that only long keys have, each reached on one thread. */
class LongKeysInLanesTest {
    private final LongAggregator owned = Way.OWNED.on(Aggregator.builder()).buildForLongKeys();

    @ParameterizedTest
    @EnumSource
    void aSliceAndADiscardSeeKeysThatAreOnlyInALane(Way way) {
        LongAggregator aggregator = way.on(Aggregator.builder()).buildForLongKeys();
        aggregator.offer(1, 1);
        assertThat(aggregator.slice(key -> true).asMap()).containsOnlyKeys(1L);

        aggregator.offer(2, 1);
        aggregator.discard(key -> key == 2);
        assertThat(aggregator.drain().asMap()).containsOnlyKeys(1L);
    }

    @Test
    void anOwnersBatchIsRecordedWholeOverManyLapsOrRefusedWhole() {
        long[] keys = LongStream.range(0, 500).map(i -> i % 7).toArray();
        double[] values = LongStream.range(0, 500).asDoubleStream().toArray();
        owned.offer(0, 0);
        assertThat(Inside.watch(owned).look()).contains(Seen.OWNED_LANE);

        owned.offerAll(keys, values, 1, 499);
        values[499] = Double.NaN;
        assertThatIllegalArgumentException().isThrownBy(() -> owned.offerAll(keys, values, 0, 500));

        for (long key = 0; key < 7; key++) {
            long rest = key;
            assertThat(owned.get(key).sumAsLong())
                    .isEqualTo(
                            LongStream.range(0, 499).filter(i -> i % 7 == rest).sum());
        }
        assertThat(owned.snapshot().total().count()).isEqualTo(499);
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 43, 45, 53})
    void aRunOfOneHotKeyIsExactForValuesOfAnySize(int bits) {
        LongSummaryStatistics expected = new LongSummaryStatistics();
        new Random(bits).longs(1_000, -(1L << bits), 1L << bits).forEach(value -> {
            owned.offer(7, value);
            expected.accept(value);
        });
        assertThat(Inside.watch(owned).look()).contains(Seen.SUB_ROWS);

        assertThat(owned.get(7))
                .returns(expected.getCount(), Summary::count)
                .returns(expected.getSum(), Summary::sumAsLong)
                .returns((double) expected.getMin(), Summary::min)
                .returns((double) expected.getMax(), Summary::max);
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void aKeyPastTheLimitIsRefusedInItsOwnCallThoughEarlierOnesWentUnchecked(Way way) {
        LongAggregator capped =
                way.on(Aggregator.builder()).maxKeys(1_000, WhenFull.REJECT).buildForLongKeys();
        LongStream.range(0, 1_000).forEach(capped::increment);

        LongStream.range(1_000, 1_050)
                .forEach(key -> assertThatIllegalStateException().isThrownBy(() -> capped.increment(key)));

        assertThat(capped.snapshot()).returns(1_000, Snapshot::size).returns(false, Snapshot::hasOverflow);
    }
}
