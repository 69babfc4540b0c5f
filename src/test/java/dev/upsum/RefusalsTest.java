package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A refused call says what was wrong, and changes nothing. */
class RefusalsTest {
    private static final double[] NON_FINITE = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};

    static void assertRefused(
            Drainable<?, ?> aggregator, ThrowingCallable call, Class<? extends Throwable> type, String... named) {
        Snapshot<?, ?> before = aggregator.snapshot();
        assertThatThrownBy(call).isInstanceOf(type).hasMessageContainingAll(named);
        assertThat(aggregator.snapshot()).isEqualTo(before);
        assertThat(((AnyAggregator<?, ?>) aggregator).size()).isEqualTo(before.size());
    }

    @ParameterizedTest
    @EnumSource
    void nonFiniteValuesThrowByDefault(KeyKind keys) {
        KeyKind.Subject subject = keys.build(Aggregator.builder());
        Object key = keys.key(1);
        subject.recorder().offer(key, 1);
        for (double value : NON_FINITE) {
            for (ThrowingCallable call : List.<ThrowingCallable>of(
                    () -> subject.recorder().offer(key, value),
                    () -> subject.recorder().offer(keys.key(2), value),
                    () -> subject.batches().offerAll(new Object[] {key, key}, new double[] {3, value}, 0, 2))) {
                assertRefused(subject.drainable(), call, IllegalArgumentException.class, "" + value, "skipNonFinite");
            }
        }
        subject.recorder().offer(key, 5);
        assertThat(subject.get(key)).returns(2L, Summary::count).returns(6L, Summary::sumAsLong);
    }

    @ParameterizedTest
    @EnumSource
    void nonFiniteValuesAreCountedAndSkippedOnRequest(KeyKind keys) {
        KeyKind.Subject subject =
                keys.build(Aggregator.builder().skipNonFinite().distinct(Distinct.longIds()));
        Object key = keys.key(1);
        subject.recorder().offer(key, 1);
        for (double value : NON_FINITE) {
            subject.recorder().offer(key, value);
        }
        subject.recorder().offer(key, 5);
        assertThat(subject.stats().skipped()).isEqualTo(3);
        assertThat(subject.get(key)).returns(2L, Summary::count).returns(6L, Summary::sumAsLong);

        subject.recorder().offerWithId(key, Double.NaN, 7);
        subject.batches().offerAll(new Object[] {keys.key(2), key}, new double[] {Double.NaN, 4}, 0, 2);
        assertThat(subject.stats()).returns(5L, AggregatorStats::skipped).returns(1L, AggregatorStats::keys);
        assertThat(subject.get(key)).returns(10L, Summary::sumAsLong).returns(0L, Summary::distinctCount);
    }

    @Test
    void aStatisticThatIsNotKeptNamesTheOptionThatKeepsIt() {
        Aggregator<String> aggregator = Aggregator.builder().build();
        aggregator.increment("a");
        for (Summary summary : List.of(aggregator.get("a"), aggregator.get("absent"))) {
            assertNeeds(
                    "variance()",
                    summary::sampleVariance,
                    summary::populationVariance,
                    summary::sampleStdDev,
                    summary::populationStdDev);
            assertNeeds("last()", summary::lastValue, summary::lastTime);
            assertNeeds("distinct(", summary::distinctCount, summary::hllBytes);
            assertNeeds("quantiles()", () -> summary.quantile(0.5), () -> summary.quantiles(0.5, 0.9));
        }
        Summary sketch = Aggregator.builder().quantiles().build().get("a");
        assertNeeds("exactQuantiles(", () -> sketch.interpolatedQuantile(0.5));
    }

    private static void assertNeeds(String option, ThrowingCallable... reads) {
        for (ThrowingCallable read : reads) {
            assertThatIllegalStateException().isThrownBy(read).withMessageContaining(option);
        }
    }

    @ParameterizedTest
    @ValueSource(doubles = {-0.01, 99, Double.NaN})
    void aQuantileOutsideZeroToOneIsRefusedEvenWithNoEvents(double q) {
        Summary empty = Aggregator.builder().exactQuantiles(10).build().get("a");
        for (ThrowingCallable read : List.<ThrowingCallable>of(
                () -> empty.quantile(q), () -> empty.quantiles(0.5, q), () -> empty.interpolatedQuantile(q))) {
            assertThatIllegalArgumentException().isThrownBy(read).withMessageContaining("0 and 1, but was " + q);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anIdOfAKindThatIsNotCountedIsRefused(KeyKind keys) {
        Object key = keys.key(1);
        for (AggregatorBuilder builder :
                List.of(Aggregator.builder(), counting(Distinct.values()), counting(Distinct.textIds()))) {
            KeyKind.Subject subject = keys.build(builder);
            assertRefused(
                    subject.drainable(),
                    () -> subject.recorder().offerWithId(key, 1, 7),
                    IllegalStateException.class,
                    "longIds");
        }
        for (AggregatorBuilder builder :
                List.of(Aggregator.builder(), counting(Distinct.values()), counting(Distinct.longIds()))) {
            KeyKind.Subject subject = keys.build(builder);
            assertRefused(
                    subject.drainable(),
                    () -> subject.recorder().offerWithId(key, 1, "7"),
                    IllegalStateException.class,
                    "textIds");
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {Integer.MAX_VALUE + 1L, Integer.MIN_VALUE - 1L})
    void anIdPastTheRangeOfIntIsNotTruncated(long id) {
        Aggregator<String> aggregator = counting(Distinct.intIds()).build();
        assertRefused(
                aggregator,
                () -> aggregator.offerWithId("a", 1, id),
                IllegalArgumentException.class,
                "" + id,
                "longIds");
    }

    private static AggregatorBuilder counting(Distinct ids) {
        return Aggregator.builder().distinct(ids);
    }

    @Test
    void aNullKeyIsRefusedEverywhere() {
        Aggregator<String> aggregator =
                counting(Distinct.longIds()).skipNonFinite().build();
        for (ThrowingCallable call : List.<ThrowingCallable>of(
                () -> aggregator.offer(null, 1),
                () -> aggregator.offer(null, Double.NaN),
                () -> aggregator.increment(null),
                () -> aggregator.offerWithId(null, 1, 7),
                () -> aggregator.offerAll(new String[] {"a", null}, new double[2], 0, 2),
                () -> aggregator.get(null),
                () -> aggregator.remove(null))) {
            assertRefused(aggregator, call, NullPointerException.class, "key");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBatchMustLieInsideBothArrays(KeyKind keys) {
        KeyKind.Subject subject = keys.build(Aggregator.builder());
        Object[] three = IntStream.range(0, 3).mapToObj(keys::key).toArray();
        for (int[] valuesFromTo : new int[][] {{3, -1, 2}, {3, 2, 1}, {4, 0, 4}, {2, 0, 3}}) {
            assertRefused(
                    subject.drainable(),
                    () -> subject.batches()
                            .offerAll(three, new double[valuesFromTo[0]], valuesFromTo[1], valuesFromTo[2]),
                    IndexOutOfBoundsException.class,
                    "" + valuesFromTo[2]);
        }
    }

    @Test
    void differentSettingsNeverMerge() {
        List<AggregatorBuilder> settings = List.of(
                Aggregator.builder(),
                Aggregator.builder().variance(),
                Aggregator.builder().last(),
                Aggregator.builder().quantiles(),
                Aggregator.builder().quantiles(0.001),
                Aggregator.builder().exactQuantiles(10),
                counting(Distinct.longIds()),
                counting(Distinct.intIds()),
                counting(Distinct.longIds().withLog2m(13)),
                counting(Distinct.longIds().withRegisterWidth(4)),
                counting(Distinct.longIds().withExplicitThreshold(0)),
                counting(Distinct.longIds().withSparse(false)));
        for (int i = 0; i < settings.size(); i++) {
            for (int j = 0; j < settings.size(); j++) {
                if (i != j) {
                    assertDoNotMerge(settings.get(i).build(), settings.get(j).build());
                }
            }
        }
    }

    private static void assertDoNotMerge(Aggregator<String> into, Aggregator<String> from) {
        String theirs = from.get("a").statistics().toString();
        assertRefused(into, () -> into.merge(from.snapshot()), IllegalArgumentException.class, theirs);
        into.increment("a");
        from.increment("a");
        from.increment("b");
        assertRefused(into, () -> into.merge(from.snapshot()), IllegalArgumentException.class, theirs);
        assertThatIllegalArgumentException().isThrownBy(() -> into.snapshot().combine(from.snapshot()));
        assertThatIllegalArgumentException().isThrownBy(() -> into.get("a").combine(from.get("a")));
    }

    @Test
    void limitsAreNotSettingsThatKeepAggregatorsApart() {
        Aggregator<String> into =
                Aggregator.builder().exactQuantiles(10).retainDrained().build();
        Aggregator<String> from = Aggregator.builder()
                .exactQuantiles(99)
                .maxKeys(5, WhenFull.REJECT)
                .skipNonFinite()
                .build();
        from.increment("a");
        into.merge(from.drain());
        assertThat(into.get("a").count()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource
    void aFullAggregatorRejectsOffersBatchesAndMergesWhole(KeyKind keys) {
        KeyKind.Subject subject = keys.build(Aggregator.builder().maxKeys(3, WhenFull.REJECT));
        KeyKind.Subject other = keys.build(Aggregator.builder());
        Object[] four = IntStream.range(0, 4).mapToObj(keys::key).toArray();
        other.batches().offerAll(four, new double[4], 0, 4);
        subject.batches().offerAll(four, new double[4], 0, 2);

        assertFull(subject, () -> subject.batches().offerAll(four, new double[4], 0, 4));
        assertFull(subject, () -> subject.drainable().merge(other.drainable().snapshot()));
        subject.batches().offerAll(new Object[] {four[2], four[2], four[0]}, new double[3], 0, 3);
        assertFull(subject, () -> subject.recorder().increment(four[3]));

        subject.recorder().increment(four[0]);
        subject.drainable().merge(subject.drainable().snapshot());
        assertThat(subject.drainable().drain().total().count()).isEqualTo(12);
        subject.recorder().increment(four[3]);
        assertThat(subject.size()).isEqualTo(1);
    }

    private static void assertFull(KeyKind.Subject subject, ThrowingCallable call) {
        assertRefused(subject.drainable(), call, IllegalStateException.class, "maxKeys(3)", "FOLD");
    }

    @Test
    void refusedCallsUseUpNoRoomForExactValues() {
        Aggregator<String> aggregator = Aggregator.builder()
                .exactQuantiles(3)
                .maxKeys(1, WhenFull.REJECT)
                .build();
        aggregator.increment("a");
        for (int i = 0; i < 5; i++) {
            assertRefused(aggregator, () -> aggregator.increment("b"), IllegalStateException.class, "maxKeys(1)");
            assertRefused(
                    aggregator,
                    () -> aggregator.offerAll(new String[] {"a", "b"}, new double[2], 0, 2),
                    IllegalStateException.class,
                    "maxKeys(1)");
        }
        aggregator.merge(aggregator.snapshot());
        assertRefused(
                aggregator,
                () -> aggregator.merge(aggregator.snapshot()),
                IllegalStateException.class,
                "exactQuantiles(3)");
        aggregator.increment("a");
        assertRefused(
                aggregator,
                () -> aggregator.increment("a"),
                IllegalStateException.class,
                "exactQuantiles(3)",
                "quantiles()");
    }

    @Test
    void theBuilderRefusesSettingsThatCannotWork() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregator.builder().maxKeys(0, WhenFull.FOLD));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregator.builder().exactQuantiles(0));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregator.builder().quantiles(1));
        assertThatIllegalArgumentException().isThrownBy(() -> Distinct.longIds().withLog2m(18));
        assertThatIllegalArgumentException().isThrownBy(() -> Distinct.longIds().withRegisterWidth(6));
        assertThatIllegalStateException()
                .isThrownBy(() -> Aggregator.builder().quantiles().exactQuantiles(5));
    }

    @Test
    void aFullAggregatorAdvisesADrainOnlyIfThatMakesRoom() {
        for (UnaryOperator<AggregatorBuilder> limit : List.<UnaryOperator<AggregatorBuilder>>of(
                builder -> builder.exactQuantiles(1), builder -> builder.maxKeys(1, WhenFull.REJECT))) {
            Aggregator<String> emptying = limit.apply(Aggregator.builder()).build();
            Aggregator<String> retaining =
                    limit.apply(Aggregator.builder().retainDrained()).build();
            emptying.increment("a");
            retaining.increment("a");

            assertThatIllegalStateException()
                    .isThrownBy(() -> emptying.increment("b"))
                    .withMessageContaining("drain");
            assertThatIllegalStateException()
                    .isThrownBy(() -> retaining.increment("b"))
                    .withMessageContaining("remove keys")
                    .withMessageNotContaining("drain");
            retaining.remove("a");
            retaining.increment("b");
        }
        SummaryAccumulator accumulator = Aggregator.builder().exactQuantiles(1).buildAccumulator();
        accumulator.offer(1);
        assertThatIllegalStateException().isThrownBy(() -> accumulator.offer(2)).withMessageNotContaining("drain");
    }
}
