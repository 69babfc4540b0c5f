package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.postgres.TotalsWriter.Delta;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writers of every version must lock rows in one order. */
class SortedDeltasTest {
    record Key(Long wide, String name, Integer narrow) {}

    private static final Comparator<Key> ORDER = Comparator.comparing(Key::wide, Comparator.nullsLast(Long::compare))
            .thenComparing(Key::name, Comparator.nullsLast(String::compareTo))
            .thenComparing(Key::narrow, Comparator.nullsLast(Integer::compare));

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 10, 11, 12, 23, 33, 63, 64})
    void rowsComeByTheirColumnsWithNullsLast(int bits) {
        Random random = new Random(bits);
        Aggregator<Key> aggregator = Aggregator.builder().build();
        NavigableMap<Key, Long> expected = new TreeMap<>(ORDER);
        for (int event = 0; event < 3_000; event++) {
            Key key = new Key(
                    bits == 0 || random.nextInt(9) == 0 ? null : Long.valueOf(random.nextLong() >> (64 - bits)),
                    random.nextInt(9) == 0 ? null : "n" + random.nextInt(12),
                    random.nextInt(9) == 0 ? null : Integer.valueOf(random.nextInt() >> random.nextInt(32)));
            aggregator.offer(key, event);
            expected.merge(key, (long) event, Long::sum);
        }

        List<Delta<Summary>> sorted =
                new SortedDeltas<>(new KeyColumns<>(KeyCodec.ofRecord(Key.class)), aggregator.drain());

        assertThat(sorted.stream()
                        .map(row -> Map.entry(
                                new Key(
                                        (Long) row.key().get(0),
                                        (String) row.key().get(1),
                                        (Integer) row.key().get(2)),
                                row.state().result().sumAsLong()))
                        .toList())
                .isEqualTo(List.copyOf(expected.entrySet()));
    }
}
