package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionTest {
    @Test
    void eachKeyAndTheOverflowAreInExactlyOneEvenPart() {
        LongAggregator aggregator =
                Aggregator.builder().maxKeys(8_000, WhenFull.FOLD).buildForLongKeys();
        for (long i = 0; i < 8_100; i++) {
            aggregator.offer(i << 44, i);
        }
        Snapshot<Long, Summary> whole = aggregator.snapshot();
        List<Snapshot<Long, Summary>> parts = whole.partition(8, KeyCodec.longs());

        assertThat(parts).allSatisfy(part -> assertThat(part.size()).isBetween(880, 1_120));
        assertThat(parts).map(part -> part.overflow().count()).containsExactly(100L, 0L, 0L, 0L, 0L, 0L, 0L, 0L);
        assertThat(parts.stream().reduce(Snapshot::combine)).contains(whole);
    }

    // From PostgreSQL's MurmurHash3 of each key's bytes, hll_hash_bytea, as an unsigned number modulo 1,000.
    @ParameterizedTest
    @CsvSource({"'', 669", "a, 686", "Aa, 971", "BB, 923", "Zürich, 29", "a key of more than sixteen bytes, 971"})
    void aKeyHasTheSamePositionInEveryJvm(String key, int position) {
        Aggregator<String> aggregator = Aggregator.builder().build();
        aggregator.increment(key);

        assertThat(aggregator
                        .snapshot()
                        .partition(1_000, KeyCodec.strings())
                        .get(position)
                        .asMap())
                .containsOnlyKeys(key);
    }

    @ParameterizedTest
    @ValueSource(ints = {Integer.MIN_VALUE, 0, Integer.MAX_VALUE})
    void anImpossibleNumberOfPartsIsRefused(int n) {
        Snapshot<Long, Summary> empty = Aggregator.builder().buildForLongKeys().snapshot();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> empty.partition(n, KeyCodec.longs()))
                .withMessageContaining("but was " + n);
    }
}
