package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Batches and merges read ahead in a large table, with no lock. */
@Tag("optimized")
class LargeBatchesConcurrencyTest {
    private static final int KEYS = 120_000;
    private static final LongAdder HASH_CODES = new LongAdder();

    /** Every hundredth shares its hash code with nine others. */
    private record Key(int id) {
        @Override
        public int hashCode() {
            HASH_CODES.increment();
            return id % 100 == 0 ? -id / 1_000 : id;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Key key && key.id == id;
        }
    }

    private final Key[] keys = IntStream.range(0, KEYS).mapToObj(Key::new).toArray(Key[]::new);
    private final double[] values = IntStream.range(0, KEYS).asDoubleStream().toArray();

    private Aggregator<Key> holding(int count) {
        Aggregator<Key> aggregator = Aggregator.builder().build();
        aggregator.offerAll(keys, values, 0, count);
        return aggregator;
    }

    private long hashCodesOf(Consumer<Aggregator<Key>> call, int keysHeld) {
        Aggregator<Key> aggregator = holding(keysHeld);
        HASH_CODES.reset();
        call.accept(aggregator);
        return HASH_CODES.sum();
    }

    @Test
    void onlyALargeTableIsReadAhead() {
        Snapshot<Key, Summary> part = holding(100).drain();
        Consumer<Aggregator<Key>> merge = into -> into.merge(part);
        Consumer<Aggregator<Key>> batch = into -> into.offerAll(keys, values, 0, 100);

        assertThat(hashCodesOf(merge, KEYS)).isGreaterThanOrEqualTo(hashCodesOf(merge, 100) + 100);
        assertThat(hashCodesOf(batch, KEYS)).isGreaterThanOrEqualTo(hashCodesOf(batch, 100) + 100);
    }

    @Test
    void theyLoseNothingWhileTheTableGrowsAndIsDrained() {
        int rounds = 4;
        Snapshot<Key, Summary> all = holding(KEYS).drain();
        Aggregator<Key> aggregator = holding(KEYS);
        long[] sums = new long[KEYS];
        Runnable drain =
                () -> aggregator.drain().asMap().forEach((key, summary) -> sums[key.id()] += summary.sumAsLong());

        Race.run(
                2,
                thread -> {
                    for (int round = 0; round < rounds; round++) {
                        if (thread == 0) {
                            aggregator.merge(all);
                        } else {
                            aggregator.offerAll(keys, values, 0, KEYS);
                        }
                    }
                },
                () -> {
                    if (aggregator.size() > KEYS - 1_000) {
                        drain.run();
                    }
                });
        drain.run();

        long[] expected = new long[KEYS];
        Arrays.setAll(expected, id -> (2L * rounds + 1) * id);
        assertThat(sums).isEqualTo(expected);
        Inside.validate(aggregator);
    }
}
