package dev.upsum;

import static dev.upsum.Kotlin.throwUnchecked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each measure reads as, and what it refuses. */
class MeasuresTest {
    private static final Measure<Long, Long> SUM = Measure.sumLong("sum", value -> value);

    @SafeVarargs
    private static <T> CustomAggregator<String, T, Totals> keeping(Measure<? super T, ?>... measures) {
        return Aggregator.builder().buildCustom(Aggregates.<T>allOf(measures));
    }

    private static <T, R> R resultOf(Measure<T, R> measure, Stream<T> events) {
        CustomAggregator<String, T, Totals> one = keeping(measure);
        events.forEach(event -> one.offer("key", event));
        return one.get("key").get(measure);
    }

    private static Measure<BigDecimal, BigDecimal> money(int places) {
        return Measure.sumDecimal("money", places, Function.identity());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2  | 0.10 0.20 -0.30                     | 0.00
            3  | 0.015 0.015 0.015                   | 0.045
            2  | 1.500000 1E+3 0E-900 0E+900         | 1001.50
            0  | 9223372036854775807 1               | 9223372036854775808
            38 | 1E-38 0.5                           | 0.50000000000000000000000000000000000001
            0  | 99999999999999999999999999999999999999 99999999999999999999999999999999999999 | 199999999999999999999999999999999999998
            """)
    void moneyAddsUpExactly(int places, String values, BigDecimal sum) {
        assertThat(resultOf(money(places), Stream.of(values.split(" ")).map(BigDecimal::new)))
                .isEqualTo(sum);
    }

    @Test
    void tenMillionSmallAmountsDoNotDrift() {
        BigDecimal amount = new BigDecimal("0.000003");

        assertThat(resultOf(money(9), Stream.generate(() -> amount).limit(10_000_000)))
                .isEqualByComparingTo("30");
    }

    @Test
    void anyDecimalIsTakenExactlyOrRefusedAsItsDigitsSay() {
        Random random = new Random(1);
        int refused = 0;
        for (int places = 0; places <= 38; places++) {
            Measure<BigDecimal, BigDecimal> measure = money(places);
            CustomAggregator<String, BigDecimal, Totals> one = keeping(measure);
            for (int i = 0; i < 1000; i++) {
                BigInteger digits = new BigInteger(random.nextInt(random.nextBoolean() ? 54 : 130), random)
                        .multiply(BigInteger.TEN.pow(random.nextInt(3)));
                BigDecimal value =
                        new BigDecimal(random.nextBoolean() ? digits : digits.negate(), random.nextInt(-3, 25));
                if (value.stripTrailingZeros().scale() <= places
                        && value.abs().compareTo(BigDecimal.TEN.pow(38 - places)) < 0) {
                    one.offer("key", value);
                    assertThat(one.remove("key").get(measure)).isEqualTo(value.setScale(places));
                } else {
                    assertThatIllegalArgumentException().as("%s", value).isThrownBy(() -> one.offer("key", value));
                    refused++;
                }
            }
        }
        assertThat(refused).isBetween(5_000, 30_000);
    }

    @Timeout(10)
    @ParameterizedTest
    @CsvSource({
        "0.001, 2 decimal places",
        "1E-999999999, 2 decimal places",
        "1E+36, 36 digits",
        "-1E+999999999, 36 digits"
    })
    void aDecimalThatDoesNotFitIsRefusedByNameAndAtOnce(BigDecimal value, String limit) {
        CustomAggregator<String, BigDecimal, Totals> one = keeping(money(2));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> one.offer("key", value))
                .withMessageContainingAll("\"money\"", value.toString(), limit);
        assertThat(one.size()).isZero();
    }

    @Test
    void aSumThatLeavesTheRangeOfLongThrowsUntilItComesBack() {
        Measure<Long, Long> all = Measure.countIf("all", value -> true);
        CustomAggregator<String, Long, Totals> one = keeping(SUM, all);
        one.offer("key", Long.MAX_VALUE);
        one.offer("key", 2L);
        Totals over = one.get("key");
        one.offer("key", -3L);

        assertThatExceptionOfType(ArithmeticException.class)
                .isThrownBy(() -> over.get(SUM))
                .withMessageContainingAll("\"sum\"", "9223372036854775809");
        assertThat(over.get(all)).isEqualTo(2);
        assertThat(one.get("key").get(SUM)).isEqualTo(Long.MAX_VALUE - 1);
    }

    @Test
    void sumsStayExactUpToTheMostEventsThatARowHolds() {
        CustomAggregator<String, Long, Totals> one = keeping(SUM);
        one.offer("key", Long.MIN_VALUE);
        for (int doubling = 0; doubling < 56; doubling++) {
            one.merge(one.snapshot());
        }

        assertThatExceptionOfType(ArithmeticException.class).isThrownBy(() -> one.merge(one.snapshot()));
        assertThat(one.get("key").toMap())
                .containsEntry("sum", BigInteger.ONE.shiftLeft(119).negate());
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, (1L << 53) + 1, Long.MAX_VALUE})
    void extremesAreExactAndAnyLongIsAValue(long value) {
        assertThat(resultOf(Measure.<Long>maxLong("max", each -> each), Stream.of(value)))
                .isEqualTo(OptionalLong.of(value));
        assertThat(resultOf(Measure.<Long>minLong("min", each -> each), Stream.of(value)))
                .isEqualTo(OptionalLong.of(value));
    }

    private record Trade(double price, Instant time) {}

    @Test
    void aCandleIsTheSameInAnyOrderOfArrival() {
        Instant nine = Instant.parse("2024-03-01T09:00:00Z");
        List<Trade> trades = new ArrayList<>(List.of(
                new Trade(-1, nine),
                new Trade(-2, nine),
                new Trade(-9, nine.plusNanos(1)),
                new Trade(50, nine.plusSeconds(30)),
                new Trade(4, nine.plusSeconds(59)),
                new Trade(3, nine.plusSeconds(59))));
        for (int seed = 0; seed < 50; seed++) {
            Collections.shuffle(trades, new Random(seed));
            assertThat(resultOf(Measure.first("open", Trade::price, Trade::time), trades.stream()))
                    .isEqualTo(OptionalDouble.of(-2));
            assertThat(resultOf(Measure.last("close", Trade::price, Trade::time), trades.stream()))
                    .isEqualTo(OptionalDouble.of(4));
        }
    }

    @Test
    void conditionsRunInOrderAndBeforeTheOtherFunctions() {
        Measure<String, Long> numbers = Measure.sumLong("numbers", (String text) -> Long.parseLong(text))
                .where(text -> !text.isEmpty())
                .where(text -> Character.isDigit(text.charAt(0)));

        assertThat(resultOf(numbers, Stream.of("4", "", "four", "5"))).isEqualTo(9);
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void anEventThatOneMeasureRefusesIsInNone(Way way) {
        List<Measure<Call, ?>> measures = new ArrayList<>(MeasureSet.ORDERED.measures());
        measures.add(Measure.summary("inverse", Aggregator.builder(), (Call call) -> 1.0 / call.millis()));
        measures.add(Measure.sumLong("share", (Call call) -> 100 / call.tokens()));
        measures.add(Measure.of("few", Aggregates.distinct(1), Call::path));
        measures.add(Measure.of("last", Aggregates.distinct(1), Call::user));
        CustomAggregator<String, Call, Totals> row =
                way.on(Aggregator.builder()).buildCustom(Aggregates.allOf(measures));
        IntStream.range(0, 50).forEach(i -> row.offer("key", Call.PLAIN));
        Totals before = row.get("key");
        Instant time = Instant.EPOCH;

        for (String key : List.of("key", "new")) {
            assertRefused(row, key, new Call(true, 1, null, 1, "ann", Double.NaN, time, "/"), "open", "NaN");
            assertRefused(row, key, new Call(true, 1, null, 1, "ann", 1, null, "/"), "open", "null");
            assertRefused(row, key, new Call(true, 1, null, 0, "ann", 1, time, "/"), "inverse", "Infinity");
            assertRefused(row, key, new Call(true, 0, null, 1, "ann", 1, time, "/"), "share", "by zero");
        }
        assertThatIllegalStateException()
                .isThrownBy(() -> row.offer("key", new Call(true, 1, null, 1, "ann", 1, time, "/other")))
                .withMessageContaining("\"few\"");
        assertThatIllegalStateException()
                .isThrownBy(() -> row.offer("key", new Call(true, 1, null, 1, "bob", 1, time, "/")))
                .withMessageContaining("\"last\"");

        assertThat(row.drain().asMap()).containsOnlyKeys("key").containsValue(before);
        Inside.validate(row);
    }

    private static void assertRefused(
            CustomAggregator<String, Call, Totals> row, String key, Call call, String name, String why) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> row.offer(key, call))
                .withMessageContainingAll("\"" + name + "\"", why);
    }

    @Test
    void onlyTheLastCustomMeasureThatTakesAnEventRunsOnItsOwnState() {
        List<String> calls = new ArrayList<>();
        TextAggregate text = new TextAggregate();
        CustomAggregator<String, String, Totals> row = keeping(
                Measure.of("z", text, (String value) -> "z"),
                Measure.of("a", text, (String value) -> "a"),
                Measure.of("none", text, (String value) -> null));
        row.offer("key", "");
        text.hook = calls::add;
        row.offer("key", "");

        assertThat(calls).containsExactly("create", "combine +z", "add z", "add a");
    }

    @Test
    void aCombineThatOneMeasureRefusesChangesNone() {
        Aggregate<String, ?, Totals> both = Aggregates.allOf(
                Measure.of("many", Aggregates.list(9), (String value) -> value),
                Measure.of("one", Aggregates.list(1), (String value) -> value));
        assertCombineIsRefused(both);

        CustomAggregator<String, String, Totals> row = Aggregator.builder().buildCustom(both);
        row.offer("key", "a");
        Snapshot<String, Totals> before = row.snapshot();
        assertThatIllegalStateException().isThrownBy(() -> row.merge(before)).withMessageContaining("\"one\"");
        assertThat(row.snapshot()).isEqualTo(before);
    }

    @ParameterizedTest
    @EnumSource(MeasureSet.class)
    void onlyARowWithAnOrderOrALimitMustNotBeStriped(MeasureSet set) {
        assertThat(set.aggregate().commutative()).isEqualTo(set != MeasureSet.ORDERED && set != MeasureSet.EXACT);
    }

    private static <S> void assertCombineIsRefused(Aggregate<String, S, Totals> both) {
        S state = both.add(both.create(), "a");
        Totals before = both.finish(state);

        assertThatIllegalStateException().isThrownBy(() -> both.combine(state, both.add(both.create(), "b")));
        assertThat(both.finish(state)).isEqualTo(before);
    }

    @Test
    void aFunctionHoldsNoLockAndSoMayUseItsOwnAggregator() {
        List<CustomAggregator<String, Long, Totals>> self = new ArrayList<>();
        Measure<Long, Long> twice = Measure.sumLong("twice", value -> {
            if (value > 0) {
                self.get(0).offer("inner", value - 1);
            }
            return 2 * value;
        });
        self.add(keeping(SUM, twice));

        self.get(0).offer("outer", 100L);

        assertThat(self.get(0).get("outer")).hasToString("Totals[count=1, sum=100, twice=200]");
        assertThat(self.get(0).get("inner")).hasToString("Totals[count=100, sum=4950, twice=9900]");
    }

    @Test
    void aSummarySkipsOnlyWhatItsBuilderSays() {
        Measure<Double, Summary> finite =
                Measure.summary("finite", Aggregator.builder().skipNonFinite().last(), value -> value);
        CustomAggregator<String, Double, Totals> row = keeping(finite);
        Stream.of(1.0, Double.NaN, 2.0, Double.POSITIVE_INFINITY).forEach(value -> row.offer("key", value));

        assertThat(row.get("key").count()).isEqualTo(4);
        assertThat(row.get("key").get(finite).toMap()).containsEntry("sum", 3L).containsEntry("lastValue", 2.0);
        assertThat(row.stats().skipped()).isEqualTo(2);
    }

    @Test
    void ofTwoLastValuesTheLaterTimeWinsHoweverBusyTheirRowsWere() {
        SettableClock clock = new SettableClock();
        Measure<Double, Summary> values = Measure.summary(
                "values", Aggregator.builder().last().quantiles().clock(clock), value -> value);
        CustomAggregator<String, Double, Totals> later = keeping(values);
        CustomAggregator<String, Double, Totals> busy = keeping(values);
        later.offer("key", 1.0);
        clock.set(Instant.EPOCH);
        IntStream.range(0, 40).forEach(i -> busy.offer("key", 2.0));
        Snapshot<String, Totals> earlier = busy.drain();

        assertThat(later.snapshot().combine(earlier).total().get(values).lastValue())
                .isEqualTo(1.0);
        later.merge(earlier);
        assertThat(later.get("key").get(values).lastValue()).isEqualTo(1.0);
    }

    @Test
    @Tag("optimized")
    void mergingSmallRowsIntoALargeOneDoesNotCopyItForEach() {
        Measure<Long, Long> ids = Measure.distinctLong("ids", 17, value -> value);
        CustomAggregator<Long, Long, Totals> many = Aggregator.builder().buildCustom(Aggregates.allOf(ids));
        CustomAggregator<Long, Long, Totals> few =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildCustom(Aggregates.allOf(ids));
        LongStream.range(0, 20_000).forEach(id -> many.offer(id, id));
        Snapshot<Long, Totals> all = many.drain();

        // One copy of the registers is 80 KB.
        assertThat(Allocations.of(() -> few.merge(all))).isLessThan(20_000 * 2_000);
        assertThat(few.drain().total()).isEqualTo(all.total());
    }

    @Test
    void exactQuantilesHoldTheirLimitOverAllKeysAndOnlyForTheEventsTheyTake() {
        Measure<Long, Summary> positive = Measure.summary(
                        "positive", Aggregator.builder().exactQuantiles(2), (Long value) -> (double) value)
                .where(value -> value > 0);
        CustomAggregator<String, Long, Totals> rows = keeping(SUM, positive);
        Stream.of(1L, -1L, -2L, 2L).forEach(value -> rows.offer("key" + value, value));

        Aggregate<Long, ?, Totals> alone = Aggregates.allOf(SUM, positive);
        Stream.<ThrowingCallable>of(
                        () -> rows.offer("key1", 3L),
                        () -> rows.merge(rows.snapshot()),
                        () -> addThrice(alone),
                        () -> combineTwoWithTwo(alone))
                .forEach(call -> assertThatIllegalStateException()
                        .isThrownBy(call)
                        .withMessageContainingAll("\"positive\"", "exactQuantiles(2)"));
        assertThat(rows.drain().total().get(SUM)).isZero();
        rows.offer("key", 3L);
        Inside.validate(rows);
    }

    @Test
    void aCheckedExceptionFromACustomAggregateIsARefusalLikeAnyOther() {
        TextAggregate text = new TextAggregate();
        Measure<Long, String> texts = Measure.of("texts", text, String::valueOf);
        CustomAggregator<String, Long, Totals> rows = keeping(SUM, texts);
        rows.offer("key", 1L);
        Snapshot<String, Totals> part = rows.snapshot();
        text.hook = call -> {
            if (call.startsWith("add") || call.startsWith("finish") || call.equals("combine 1+1")) {
                throwUnchecked(new IOException(call));
            }
        };

        for (int i = 0; i < 2_000; i++) {
            String key = "new" + i;
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> rows.offer(key, 2L))
                    .withMessageContaining("\"texts\"");
        }
        assertThatIllegalArgumentException().isThrownBy(() -> rows.merge(part)).withMessageContaining("\"texts\"");
        assertThat(rows.get("key").get(SUM)).isOne();
        assertThat(rows.get("key")).isEqualTo(rows.get("key")).hasSameHashCodeAs(rows.get("key"));
    }

    @Test
    void keysWhoseFirstValueThrewAnythingTakeNoMemory() {
        TextAggregate text = new TextAggregate();
        CustomAggregator<Integer, String, String> rows = Aggregator.builder().buildCustom(text);
        text.hook = call -> throwUnchecked(new AssertionError());

        IntStream.range(0, 5_000)
                .forEach(key -> assertThatThrownBy(() -> rows.offer(key, "x")).isInstanceOf(AssertionError.class));

        assertThat(rows.stats().bytes()).isLessThan(10_000);
    }

    private static <S> S twoValues(Aggregate<Long, S, ?> aggregate) {
        return aggregate.add(aggregate.add(aggregate.create(), 1L), 2L);
    }

    private static <S> void addThrice(Aggregate<Long, S, ?> aggregate) {
        aggregate.add(twoValues(aggregate), 3L);
    }

    private static <S> void combineTwoWithTwo(Aggregate<Long, S, ?> aggregate) {
        aggregate.combine(twoValues(aggregate), twoValues(aggregate));
    }

    @Test
    void aMeasureIsFoundByItsNameAndKind() {
        Totals totals = keeping(SUM, Measure.<Long>sumDecimal("money", 2, BigDecimal::valueOf))
                .get("absent");

        assertThat(totals.get(Measure.sumLong("sum", String::length))).isZero();
        assertThat(totals.get(money(2))).isEqualTo("0.00");
        for (Measure<?, ?> other :
                List.of(Measure.sumLong("Sum", String::length), Measure.countIf("sum", any -> true), money(3))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> totals.get(other))
                    .withMessageContainingAll(other.toString(), "sum: sumLong");
        }
    }

    @Test
    void customMeasuresThatDifferAreToldApart() {
        Measure<Long, ?> most = Measure.of("m", Aggregates.valueAtMax(Long::compare), (Long value) -> value);
        Measure<Long, ?> least = Measure.of("m", Aggregates.valueAtMin(Long::compare), (Long value) -> value);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> keeping(most).get("key").get(least));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> keeping(Measure.of("m", Aggregates.list(9), (Long value) -> value))
                        .get("key")
                        .get(Measure.of("m", Aggregates.distinct(9), (Long value) -> value)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> keeping(Measure.of("m", Aggregates.list(91), (Long value) -> value))
                        .merge(keeping(Measure.of("m", Aggregates.list(92), (Long value) -> value))
                                .snapshot()))
                .withMessageContainingAll("91", "92");
    }

    @Test
    void aCustomResultThatThrowsLeavesTheOthersReadable() {
        TextAggregate text = new TextAggregate();
        Measure<Long, String> broken = Measure.of("broken", text, (Long value) -> null);
        CustomAggregator<String, Long, Totals> row = keeping(SUM, broken);
        row.offer("key", 5L);
        text.hook = call -> {
            if (call.startsWith("finish")) {
                throw new ArithmeticException("/ by zero");
            }
        };

        Totals totals = row.drain().total();

        assertThat(totals.get(SUM)).isEqualTo(5);
        assertThat(totals.toString()).contains("sum=5", "/ by zero");
        assertThatIllegalStateException()
                .isThrownBy(() -> totals.get(broken))
                .withMessageContaining("\"broken\"")
                .withCauseInstanceOf(ArithmeticException.class);
    }

    @Test
    void totalsThatDifferInAnyKindOfResultSpreadOverHashCodes() {
        CustomAggregator<String, Long, Totals> rows = keeping(Measure.<Long>maxLong("max", value -> value));
        IntStream.range(0, 100).forEach(i -> rows.offer("key" + i, (long) i));

        assertThat(rows.drain().asMap().values()).extracting(Totals::hashCode).doesNotHaveDuplicates();
    }

    @Test
    void badDefinitionsAreRefused() {
        List<Measure<Long, Long>> many = IntStream.range(0, 257)
                .mapToObj(i -> Measure.<Long>sumLong("m" + i, value -> value + i))
                .toList();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregates.allOf(many))
                .withMessageContainingAll("256", "257");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregates.allOf(SUM, SUM.where(value -> value > 0)))
                .withMessageContaining("\"sum\"");
        assertThatIllegalArgumentException().isThrownBy(() -> Aggregates.allOf(SUM, Measure.dropped("sum")));
        assertThatIllegalArgumentException().isThrownBy(() -> Measure.countIf(" ", any -> true));
        assertThatIllegalArgumentException().isThrownBy(() -> money(39));
        assertThatIllegalArgumentException().isThrownBy(() -> money(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> Measure.distinctText("users", 18, Call::user));
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> Measure.summary("users", Aggregator.builder().distinct(Distinct.textIds()), Call::millis))
                .withMessageContaining("distinctText");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 256})
    void theFewestAndTheMostMeasuresGoThroughLanes(int count) {
        List<Measure<Long, Summary>> measures = IntStream.range(0, count)
                .mapToObj(i -> Measure.<Long>summary(
                        "m" + i, Aggregator.builder().last().quantiles(), value -> (double) (value + i)))
                .toList();
        CustomAggregator<String, Long, Totals> row =
                Way.SHARED.on(Aggregator.builder()).buildCustom(Aggregates.allOf(measures));
        for (long value = 1; value <= 100; value++) {
            row.offer("key", value);
        }

        assertThat(Inside.watch(row).look()).isNotEmpty();
        Totals totals = row.get("key");
        assertThat(totals.count()).isEqualTo(100);
        IntStream.range(0, count)
                .forEach(
                        i -> assertThat(totals.get(measures.get(i)).sumAsLong()).isEqualTo(5050 + 100L * i));
    }

    @ParameterizedTest
    @EnumSource(MeasureSet.class)
    void collectorsAndViewsTakeMeasuresAsAnyAggregate(MeasureSet set) {
        Random random = new Random(2);
        List<Call> calls =
                Stream.generate(() -> Call.random(random)).limit(2000).toList();
        CustomAggregator<Boolean, Call, Totals> viewed = Aggregator.builder().buildCustom(set.aggregate());
        calls.forEach(Fanout.<Call>builder()
                .view(View.of(viewed, Call::failed, call -> call))
                .build());

        set.assertHolds(
                calls.parallelStream().collect(UpsumCollectors.aggregating(set.aggregate(), call -> call)), calls);
        set.assertHolds(viewed.get(true), calls.stream().filter(Call::failed).toList());
        assertThat(calls.parallelStream()
                        .collect(UpsumCollectors.grouping(set.aggregate(), Call::failed, call -> call)))
                .isEqualTo(viewed.snapshot());
    }
}
