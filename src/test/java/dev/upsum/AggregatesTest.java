package dev.upsum;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.reverseOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.CharBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class AggregatesTest {
    private static final StateCodec<String> STRINGS = StateCodec.of(KeyCodec.strings());

    static Stream<Aggregate<? super String, ?, ?>> limitedToThree() {
        return Stream.of(Aggregates.list(3), Aggregates.joining(",", 3), Aggregates.distinct(3));
    }

    private static <R> CustomAggregator<String, ? super String, R> holding(
            Aggregate<? super String, ?, R> aggregate, String... values) {
        CustomAggregator<String, ? super String, R> aggregator =
                Aggregator.builder().buildCustom(aggregate);
        for (String value : values) {
            aggregator.offer("key", value);
        }
        return aggregator;
    }

    @ParameterizedTest
    @MethodSource("limitedToThree")
    <R> void anOfferPastTheLimitChangesNothing(Aggregate<? super String, ?, R> aggregate) {
        CustomAggregator<String, ? super String, R> full = holding(aggregate, "a", "b", "c");
        R before = full.get("key");

        assertThatIllegalStateException()
                .isThrownBy(() -> full.offer("key", "d"))
                .withMessageContainingAll("4 values", "maxValues is 3");
        assertThat(full.get("key")).isEqualTo(before);
    }

    @ParameterizedTest
    @MethodSource("limitedToThree")
    <S> void aCombinePastTheLimitChangesNothing(Aggregate<? super String, S, ?> aggregate) {
        S into = aggregate.add(aggregate.add(aggregate.create(), "a"), "b");
        S from = aggregate.add(aggregate.add(aggregate.create(), "c"), "d");
        Object before = aggregate.finish(into);

        assertThatIllegalStateException().isThrownBy(() -> aggregate.combine(into, from));
        assertThat(aggregate.finish(into)).isEqualTo(before);
    }

    @Test
    void aRepeatDoesNotCountTowardsTheDistinctLimit() {
        CustomAggregator<String, ? super String, Set<String>> full =
                holding(Aggregates.<String>distinct(3), "a", "b", "c", "a");
        full.merge(holding(Aggregates.<String>distinct(3), "c", "b").snapshot());

        assertThat(full.get("key")).containsExactly("a", "b", "c");
    }

    @Test
    void theLimitHoldsForAKeyThatManyThreadsShare() {
        CustomAggregator<String, Integer, Set<Integer>> ids =
                Aggregator.builder().buildCustom(Aggregates.distinct(5_000));
        AtomicInteger refused = new AtomicInteger();
        IntStream.range(0, 6_000).parallel().forEach(id -> {
            try {
                ids.offer("hot", id);
            } catch (IllegalStateException full) {
                refused.incrementAndGet();
            }
        });

        assertThat(ids.get("hot")).hasSize(5_000);
        assertThat(refused).hasValue(1_000);
    }

    @Test
    void joiningCopiesItsTextAndDelimiterAtOnce() {
        StringBuilder reused = new StringBuilder("+");
        CustomAggregator<String, CharSequence, String> joined =
                Aggregator.builder().buildCustom(Aggregates.joining(reused, 10));
        joined.offer("key", reused.replace(0, 1, "a"));
        joined.offer("key", reused.replace(0, 1, "b"));
        reused.setLength(0);

        assertThat(joined.get("key")).isEqualTo("a+b");
    }

    @Test
    void aValueThatTheOrderCannotHandleIsRefusedAndDoesNoHarm() {
        Comparator<String> numeric = comparing(Integer::valueOf);
        var largest = holding(Aggregates.<String>largest(2, numeric));
        var greatest = holding(Aggregates.<String>valueAtMax(numeric));
        for (String value : List.of("9", "10", "8")) {
            assertThatThrownBy(() -> largest.offer("key", "x")).isInstanceOf(NumberFormatException.class);
            assertThatThrownBy(() -> greatest.offer("key", "x")).isInstanceOf(NumberFormatException.class);
            largest.offer("key", value);
            greatest.offer("key", value);
        }

        assertThat(largest.get("key")).containsExactly("10", "9");
        assertThat(greatest.get("key")).contains("10");
    }

    @Test
    void aggregatesAreEqualExactlyWhenTheirSettingsAre() {
        Supplier<List<Aggregate<?, ?, ?>>> all = () -> List.of(
                Aggregates.list(1),
                Aggregates.list(2),
                Aggregates.list(1, StateCodec.of(KeyCodec.strings())),
                Aggregates.list(1, StateCodec.of(KeyCodec.longs())),
                Aggregates.distinct(1),
                Aggregates.joining(CharBuffer.wrap(","), 1),
                Aggregates.joining(",", 2),
                Aggregates.joining(";", 1),
                Aggregates.<String>valueAtMin(naturalOrder()),
                Aggregates.<String>valueAtMax(naturalOrder()),
                Aggregates.<String>valueAtMax(reverseOrder()),
                Aggregates.<String>largest(1, naturalOrder()),
                Aggregates.<String>largest(2, naturalOrder()),
                Aggregates.<String>largest(2, reverseOrder()));

        assertThat(all.get()).isEqualTo(all.get()).hasSameHashCodeAs(all.get()).doesNotHaveDuplicates();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> holding(Aggregates.joining(",", 9))
                        .merge(holding(Aggregates.joining(";", 9), "a").snapshot()));
    }

    @Test
    void aStoredStateFitsAnyLimitThatHoldsItsValues() {
        byte[] four = StoredSamples.fixture("list");

        assertThat(SnapshotCodec.of(KeyCodec.strings(), Aggregates.list(4, STRINGS))
                        .fromBytes(four)
                        .asMap())
                .containsEntry("fruit", List.of("", "pear", "fig", "pear"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SnapshotCodec.of(KeyCodec.strings(), Aggregates.list(3, STRINGS))
                        .fromBytes(four))
                .withMessageContaining("maxValues is 3");
    }

    @Test
    void aStoredRankingInAnotherOrderIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SnapshotCodec.of(KeyCodec.strings(), Aggregates.largest(2, reverseOrder(), STRINGS))
                        .fromBytes(SnapshotCodec.of(KeyCodec.strings(), Aggregates.largest(2, naturalOrder(), STRINGS))
                                .toBytes(holding(Aggregates.largest(2, naturalOrder(), STRINGS), "a", "b")
                                        .snapshot())))
                .withMessageContaining("in this order");
    }

    @Test
    void aLimitBelowOneIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> Aggregates.joining(",", 0));
        assertThatIllegalArgumentException().isThrownBy(() -> Aggregates.<String>largest(-1, naturalOrder()));
    }
}
