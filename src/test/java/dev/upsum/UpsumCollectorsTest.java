package dev.upsum;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.summarizingLong;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.stream.Collector;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UpsumCollectorsTest {
    private static final List<Long> NUMBERS =
            new SplittableRandom(4).longs(20_001, -1_000_000, 1_000_000).boxed().toList();

    private static Stream<Long> numbers(boolean parallel) {
        return StreamSupport.stream(NUMBERS.spliterator(), parallel);
    }

    private static Snapshot<Long, Summary> group(
            boolean longKeys, AggregatorBuilder settings, Stream<Long> stream, BiConsumer<Recorder<Long>, Long> offer) {
        return longKeys
                ? stream.collect(UpsumCollectors.groupingByLong(settings, offer))
                : stream.collect(UpsumCollectors.grouping(settings, offer));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onePassGivesEveryStatistic(boolean parallel) {
        AggregatorBuilder settings =
                Aggregator.builder().variance().exactQuantiles(20_001).distinct(Distinct.longIds());

        Summary summary = numbers(parallel)
                .collect(UpsumCollectors.summarizing(
                        settings, (to, n) -> to.offerWithId((double) n, Math.floorMod(n, 50))));

        assertThat(summary.sumAsLong())
                .isEqualTo(numbers(false).mapToLong(n -> n).sum());
        assertThat(summary.quantile(0.5))
                .isEqualTo((double) numbers(false).sorted().toList().get(10_000));
        assertThat(summary.distinctCount()).isEqualTo(50);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void groupsAgreeWithTheJdks(boolean longKeys) {
        Map<Long, LongSummaryStatistics> expected =
                numbers(false).collect(groupingBy(n -> n % 700, summarizingLong(n -> n)));
        for (boolean parallel : List.of(false, true)) {
            Map<Long, Summary> groups = group(
                            longKeys, Aggregator.builder(), numbers(parallel), (to, n) -> to.offer(n % 700, n))
                    .asMap();

            assertThat(groups.keySet()).isEqualTo(expected.keySet());
            groups.forEach((key, got) -> assertThat(
                            new LongSummaryStatistics(got.count(), (long) got.min(), (long) got.max(), got.sumAsLong()))
                    .hasToString(expected.get(key).toString()));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyKindOfOfferKeepsItsOrderAndItsExactValue(boolean longKeys) {
        AggregatorBuilder settings = Aggregator.builder().last().distinct(Distinct.longIds());

        Map<Long, Summary> groups = group(longKeys, settings, Stream.of(0L), (to, unused) -> {
                    to.offer(1L, 2);
                    to.offer(1L, 9007199254740993L);
                    to.increment(2L);
                    to.offerWithId(2L, 0.5, 77);
                })
                .asMap();

        assertThat(groups.get(1L).sumAsLong()).isEqualTo(9007199254740995L);
        assertThat(groups.get(1L).lastValue()).isEqualTo(0x1p53);
        assertThat(groups.get(2L).sum()).isEqualTo(1.5);
        assertThat(groups.get(2L).lastValue()).isEqualTo(0.5);
        assertThat(groups.get(2L).distinctCount()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void limitsHoldAcrossThePartsOfAParallelStream(boolean longKeys) {
        BiConsumer<Recorder<Long>, Long> offer = Recorder::increment;

        Snapshot<Long, Summary> folded =
                group(longKeys, Aggregator.builder().maxKeys(10, WhenFull.FOLD), numbers(true), offer);

        assertThat(folded.size()).isEqualTo(10);
        assertThat(folded.total().count()).isEqualTo(NUMBERS.size());
        assertThatIllegalStateException()
                .isThrownBy(() ->
                        group(longKeys, Aggregator.builder().maxKeys(15_000, WhenFull.REJECT), numbers(true), offer));
        assertThatIllegalStateException()
                .isThrownBy(() -> group(longKeys, Aggregator.builder().exactQuantiles(20_000), numbers(true), offer));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void badInputIsRefusedOrSkippedAsByAnAggregator(boolean longKeys) {
        BiConsumer<Recorder<Long>, Long> reciprocal = (to, n) -> to.offer(0L, 1.0 / n);

        assertThatNullPointerException()
                .isThrownBy(() -> group(longKeys, Aggregator.builder(), Stream.of(1L), (to, n) -> to.increment(null)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> group(longKeys, Aggregator.builder(), Stream.of(0L, 2L), reciprocal));
        assertThat(group(longKeys, Aggregator.builder().skipNonFinite(), Stream.of(0L, 2L), reciprocal)
                        .total()
                        .sum())
                .isEqualTo(0.5);
    }

    @Test
    void aCollectorIsReusableAndKeepsTheSettingsItWasMadeWith() {
        AggregatorBuilder settings = Aggregator.builder();
        Collector<Long, ?, Snapshot<Long, Summary>> collector = UpsumCollectors.grouping(settings, Recorder::increment);
        settings.maxKeys(1, WhenFull.REJECT);

        assertThat(LongStream.range(0, 5).boxed().collect(collector).size()).isEqualTo(5);
        assertThat(Stream.<Long>empty().collect(collector).total().count()).isZero();
    }

    @Test
    void customAggregatesKeepEncounterOrderInParallel() {
        Aggregate<CharSequence, ?, String> joined = Aggregates.joining(",", NUMBERS.size());

        String all = numbers(true).collect(UpsumCollectors.aggregating(joined, Object::toString));
        Snapshot<Long, String> groups =
                numbers(true).collect(UpsumCollectors.grouping(joined, n -> n % 7, Object::toString));

        assertThat(all).isEqualTo(numbers(false).map(Object::toString).collect(joining(",")));
        assertThat(groups.asMap())
                .isEqualTo(numbers(false).collect(groupingBy(n -> n % 7, mapping(Object::toString, joining(",")))));
    }
}
