package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.upsum.Aggregate;
import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.Types;
import org.junit.jupiter.api.Test;

class FlinkAggregateTest {
    private final FlinkAggregate<Number, Summary> numbers = FlinkAggregate.summarizing(Aggregator.builder(), n -> n);

    @Test
    void wholeNumbersAreSummedExactlyAndOthersAsDoubles() {
        assertThat(resultOf(numbers, 9007199254740993L, 2, (short) 1, (byte) 1).sumAsLong())
                .isEqualTo(9007199254740997L);
        assertThat(resultOf(numbers, 0.5, 0.25f, new BigDecimal("1.125")).sum()).isEqualTo(1.875);
    }

    @Test
    void talliesGiveWayToFractionsAndToSumsPastALong() {
        Summary empty = Aggregator.builder().buildAccumulator().summary();
        SummaryRules<Number> rules = new SummaryRules<>(empty, n -> n, n -> null, null);
        assertThat(rules.combine(rules.add(rules.create(), 1), rules.add(rules.create(), 2L)))
                .isInstanceOf(Tally.class);

        List<Number> values = List.of(1, -7L, 0L, 3.0, 0.5, Long.MAX_VALUE, Long.MIN_VALUE, 900_000_000_000_000_001L);
        Random random = new Random(1);
        for (int round = 0; round < 2_000; round++) {
            Object[] states = {rules.create(), rules.create()};
            List<Number> offered = random.ints(1 + random.nextInt(6), 0, round % 2 == 0 ? 5 : values.size())
                    .mapToObj(values::get)
                    .filter(value -> random.nextBoolean() || !(value instanceof Double))
                    .toList();
            offered.forEach(value -> {
                int side = random.nextInt(2);
                states[side] = rules.add(states[side], value);
            });
            Summary both = rules.finish(rules.combine(states[0], rules.fromBytes(rules.toBytes(states[1]))));

            DoubleSummaryStatistics expected =
                    offered.stream().mapToDouble(Number::doubleValue).summaryStatistics();
            BigDecimal sum = offered.stream()
                    .map(value -> new BigDecimal(value.toString()))
                    .reduce(BigDecimal.ZERO, BigDecimal::add);
            assertThat(both.count()).isEqualTo(offered.size());
            assertThat(SummaryParts.exactSum(both)).as("%s", offered).isEqualByComparingTo(sum);
            if (!offered.isEmpty()) {
                assertThat(List.of(both.min(), both.max())).containsExactly(expected.getMin(), expected.getMax());
            }
        }
    }

    @Test
    void onlyALastValueCanGoByTime() {
        assertThatIllegalStateException()
                .isThrownBy(() -> numbers.lastBy(n -> Instant.EPOCH))
                .withMessageContaining("last()");
    }

    @Test
    void wholeNumbersWithIdsOfEitherKindAreSummedExactly() {
        FlinkAggregate<Number, Summary> longIds =
                FlinkAggregate.summarizing(Aggregator.builder().distinct(Distinct.longIds()), n -> n, Number::intValue);
        FlinkAggregate<Number, Summary> textIds =
                FlinkAggregate.summarizing(Aggregator.builder().distinct(Distinct.textIds()), n -> n, Number::toString);

        for (FlinkAggregate<Number, Summary> aggregate : List.of(longIds, textIds)) {
            Summary summary = resultOf(aggregate, 9007199254740993L, 2);
            assertThat(summary.sumAsLong()).isEqualTo(9007199254740995L);
            assertThat(summary.distinctCount()).isEqualTo(2);
            assertThat(resultOf(aggregate, 0.5, 2).sum()).isEqualTo(2.5);
        }
    }

    @Test
    void anEventWithoutAnIdStillCounts() {
        Summary summary = resultOf(visitors(), 7L, 7, null, 8L);

        assertThat(summary.count()).isEqualTo(4);
        assertThat(summary.distinctCount()).isEqualTo(2);
    }

    @Test
    void badValuesAndIdsAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> resultOf(numbers, Double.NaN));
        assertThatNullPointerException()
                .isThrownBy(() -> resultOf(numbers, (Number) null))
                .withMessageContaining("filter");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> resultOf(visitors(), new UUID(1, 2)))
                .withMessageContaining("java.util.UUID");
    }

    @Test
    void anAggregateWithoutACodecIsRefusedWhenTheJobIsBuilt() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> FlinkAggregate.of(Count::new, Event::key, Types.LONG))
                .withMessageContaining("codec");
    }

    private static FlinkAggregate<Object, Summary> visitors() {
        return FlinkAggregate.summarizing(Aggregator.builder().distinct(Distinct.longIds()), id -> 1, id -> id);
    }

    @SafeVarargs
    private static <T, R> R resultOf(FlinkAggregate<T, R> aggregate, T... events) {
        PartialState state = aggregate.createAccumulator();
        for (T event : events) {
            state = aggregate.add(event, state);
        }
        return aggregate.getResult(state);
    }

    private static final class Count implements Aggregate<String, Long, Long> {
        @Override
        public Long create() {
            return 0L;
        }

        @Override
        public Long add(Long state, String value) {
            return state + 1;
        }

        @Override
        public Long combine(Long into, Long from) {
            return into + from;
        }

        @Override
        public Long finish(Long state) {
            return state;
        }
    }
}
