package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TopTest {
    private static <K, V> List<K> keysOf(List<Map.Entry<K, V>> top) {
        return top.stream().map(Map.Entry::getKey).toList();
    }

    @ParameterizedTest
    @EnumSource
    void liveAndThroughASnapshotItIsTheSortedModel(Way way) {
        Random random = new Random(way.name().hashCode());
        for (AggregatorBuilder builder :
                List.of(Aggregator.builder(), Aggregator.builder().quantiles().retainDrained())) {
            LongAggregator longs = way.on(builder).buildForLongKeys();
            Aggregator<Long> objects = way.on(builder).build();
            Measure<Long, Long> sum = Measure.sumLong("sum", Long::longValue);
            CustomAggregator<Long, Long, Totals> measures =
                    way.on(Aggregator.builder()).buildCustom(Aggregates.allOf(sum));
            CustomAggregator<Long, Long, Long> custom =
                    way.on(Aggregator.builder()).buildCustom(new SumAggregate<Long>(Long::longValue));
            Map<Long, Long> model = new TreeMap<>();
            for (int i = 0; i < 20_000; i++) {
                long key = random.nextInt(-3000, 3000);
                long value = random.nextInt(-3, 4);
                longs.offer(key, value);
                objects.offer(key, value);
                measures.offer(key, value);
                custom.offer(key, value);
                model.merge(key, value, Long::sum);
                if (i % 10 == 0) {
                    assertThat(List.of(
                                    longs.remove(key).sumAsLong(),
                                    objects.remove(key).sumAsLong(),
                                    measures.remove(key).get(sum),
                                    custom.remove(key)))
                            .containsOnly(model.remove(key));
                }
            }

            for (int n : new int[] {0, 1, 100, Integer.MAX_VALUE}) {
                List<Long> expected = model.keySet().stream()
                        .sorted(Comparator.comparing(key -> -model.get(key)))
                        .limit(n)
                        .toList();
                assertThat(keysOf(longs.top(n, Summary::sum))).isEqualTo(expected);
                assertThat(keysOf(measures.top(n, totals -> totals.get(sum)))).isEqualTo(expected);
                assertThat(custom.top(n, Long::doubleValue))
                        .isEqualTo(expected.stream()
                                .map(key -> Map.entry(key, model.get(key)))
                                .toList());
                assertThat(objects.top(n, Summary::sum))
                        .isEqualTo(longs.snapshot().top(n, Summary::sum));
            }
        }
    }

    @Test
    void nanIsLastAndTheTwoZerosTie() {
        Aggregator<String> scores = Aggregator.builder().build();
        Map<Long, Double> scoreOfSum =
                Map.of(1L, Double.NaN, 2L, -0.0, 3L, 0.0, 4L, Double.NEGATIVE_INFINITY, 5L, Double.NaN);
        LongStream.rangeClosed(1, 5).forEach(sum -> scores.offer("k" + sum, sum));

        assertThat(keysOf(scores.top(4, summary -> scoreOfSum.get(summary.sumAsLong()))))
                .containsExactly("k2", "k3", "k4", "k1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> scores.top(-1, Summary::sum))
                .withMessageContaining("-1");
    }

    @Test
    void tiesOfKeysWithNoOneOrderAreStable() {
        record Plain(int number) {}
        @SuppressWarnings("ComparableType")
        record Odd(int number) implements Comparable<String> {
            @Override
            public int compareTo(String other) {
                return 0;
            }
        }
        Aggregator<Object> counts = Aggregator.builder().build();
        IntStream.range(0, 100)
                .forEach(i -> List.of(new Plain(i), new Odd(i), i, "k" + i).forEach(counts::increment));
        Snapshot<Object, Summary> snapshot = counts.snapshot();

        List<Object> all = keysOf(snapshot.top(400, Summary::count));

        assertThat(all).containsExactlyInAnyOrderElementsOf(snapshot.asMap().keySet());
        IntStream.range(0, 400)
                .forEach(
                        n -> assertThat(keysOf(snapshot.top(n, Summary::count))).isEqualTo(all.subList(0, n)));
    }

    @Test
    void aScoreMayKeepItsArgumentAndHoldsUpNoWriter() {
        CustomAggregator<Integer, String, List<String>> lists =
                Aggregator.builder().buildCustom(Aggregates.list(10));
        lists.offer(1, "a");
        assertThat(lists.top(1, list -> {
                    Race.run(1, thread -> lists.offer(1, "b"));
                    return lists.get(1).size();
                }))
                .containsExactly(Map.entry(1, List.of("a")));

        LongAggregator sums = Aggregator.builder().buildForLongKeys();
        LongStream.range(0, 50_000).forEach(key -> sums.offer(key, key));
        List<Summary> kept = new ArrayList<>();
        assertThat(sums.top(1, summary -> kept.add(summary) ? 0 : 1)).hasSize(1);
        assertThat(kept.stream().mapToLong(Summary::sumAsLong).sorted().toArray())
                .isEqualTo(LongStream.range(0, 50_000).toArray());
    }

    @Test
    void segmentsThatShrinkDuringTheRankingLoseAndRepeatNoKey() {
        LongAggregator sums = Way.DIRECT.on(Aggregator.builder()).buildForLongKeys();
        LongStream.range(0, 3000).forEach(key -> sums.offer(key, key));
        Runnable crowd = () -> LongStream.range(-20_000, 0).forEach(key -> sums.offer(key, -1));
        crowd.run();
        AtomicInteger scored = new AtomicInteger();

        List<Map.Entry<Long, Summary>> top = sums.top(3000, summary -> {
            if (summary.sumAsLong() >= 0 && scored.getAndIncrement() % 300 == 0) {
                LongStream.range(-20_000, 0).forEach(sums::remove);
                crowd.run();
            }
            return summary.sum();
        });

        assertThat(keysOf(top))
                .isEqualTo(LongStream.range(0, 3000).mapToObj(key -> 2999 - key).toList());
        assertThat(scored).as("it began again").hasValueGreaterThan(3000);
    }

    @ParameterizedTest
    @EnumSource(names = {"USUAL", "RESTLESS"})
    @Tag("optimized")
    void beneathWritersAndDrainsEachRowIsWholeAndListedOnce(Way way) {
        Aggregator<Integer> sevens = way.on(Aggregator.builder().quantiles()).build();
        LongAdder drained = new LongAdder();
        Race.run(
                2,
                thread -> IntStream.range(0, 150_000).forEach(i -> sevens.offer(i % 5000, 7)),
                () -> drained.add(sevens.drain().total().count()),
                () -> {
                    List<Map.Entry<Integer, Summary>> top = sevens.top(500, Summary::count);
                    assertThat(keysOf(top)).doesNotHaveDuplicates();
                    assertThat(top)
                            .map(Map.Entry::getValue)
                            .allMatch(row -> row.sumAsLong() == 7 * row.count() && row.quantile(0.5) == 7);
                });

        assertThat(drained.sum() + sevens.drain().total().count()).isEqualTo(300_000);
    }

    @Test
    void itNeedsNoRoomForACopyOfTheTable() throws Exception {
        assertThat(ChildJvm.run(96, FullTable.class)).isEqualTo("999999 and no room for a snapshot");
    }

    static final class FullTable {
        public static void main(String[] arguments) {
            LongAggregator sums = Aggregator.builder().buildForLongKeys();
            LongStream.range(0, 1_000_000).forEach(key -> sums.offer(key, key));
            long best = sums.top(100, Summary::sum).get(0).getKey();
            assertThatThrownBy(sums::snapshot).isInstanceOf(OutOfMemoryError.class);
            System.out.println(best + " and no room for a snapshot");
        }
    }
}
