package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The guards of the parts. That they merge as events do is checked by the conformance suite's store in memory. */
class ResultPartsTest {
    private final CustomAggregator<String, Call, Totals> calls =
            Aggregator.builder().buildCustom(MeasureSet.ORDERED.aggregate());
    private final ResultParts<Totals> parts = ResultParts.of(calls.emptySnapshot());

    private ResultState<Totals> stateOf(Call call) {
        calls.offer("a", call);
        return calls.drain().states().get("a");
    }

    private int indexOf(String measure, String name) {
        return parts.list().stream()
                .map(part -> part.measure().orElse("") + "/" + part.name())
                .toList()
                .indexOf(measure + "/" + name);
    }

    @Test
    void combiningAndMergingChangeNeitherSide() {
        Random random = new Random(4);
        List<Call> both = List.of(Call.random(random), Call.random(random));
        ResultState<Totals> first = stateOf(both.get(0));
        ResultState<Totals> second = stateOf(both.get(1));
        ResultParts<Totals>.Merger merger = parts.merger();
        merger.add(parts.split(first));
        merger.add(parts.split(parts.empty()));
        merger.add(parts.split(second));

        MeasureSet.ORDERED.assertHolds(merger.join().result(), both);
        MeasureSet.ORDERED.assertHolds(first.combine(second).result(), both);
        MeasureSet.ORDERED.assertHolds(first.result(), both.subList(0, 1));
        MeasureSet.ORDERED.assertHolds(second.result(), both.subList(1, 2));
    }

    @ParameterizedTest
    @EnumSource(MeasureSet.class)
    void theResultOfTwoStatesIsThatOfAllTheirEvents(MeasureSet measures) {
        CustomAggregator<String, Call, Totals> usage = Aggregator.builder().buildCustom(measures.aggregate());
        Random random = new Random(5);
        for (int size : new int[] {1, 2, 7, 300}) {
            List<Call> all =
                    Stream.generate(() -> Call.random(random)).limit(2L * size).toList();
            List<ResultState<Totals>> halves = new ArrayList<>();
            for (List<Call> half : List.of(all.subList(0, size), all.subList(size, 2 * size))) {
                half.forEach(call -> usage.offer("a", call));
                halves.add(usage.drain().states().get("a"));
            }

            measures.assertHolds(halves.get(0).resultWith(halves.get(1)), all);
            measures.assertHolds(halves.get(0).result(), all.subList(0, size));
            measures.assertHolds(halves.get(1).result(), all.subList(size, 2 * size));
        }
    }

    @Test
    void aCountIsNeverNegative() {
        List<Object> values = parts.split(stateOf(Call.PLAIN));
        values.set(indexOf("errors", ""), -1L);

        assertThatIllegalArgumentException().isThrownBy(() -> parts.join(values));
    }

    @Test
    void aSummaryThatTookNoEventHasACountAndASumOfZero() {
        CustomAggregator<String, Call, Totals> failures = Aggregator.builder()
                .buildCustom(Aggregates.allOf(Measure.summary("slow", Aggregator.builder(), Call::millis)
                        .where(Call::failed)));
        failures.offer("a", Call.PLAIN);

        assertThat(ResultParts.of(failures.snapshot())
                        .split(failures.snapshot().states().get("a")))
                .containsExactly(1L, 0L, 0L, null, null);
    }

    @Test
    void valuesThatNoEventsCouldGiveAreRefused() {
        Map<Integer, Object> wrong = Map.of(
                indexOf("", "count"),
                -1L,
                indexOf("errors", ""),
                2L,
                indexOf("tokens", ""),
                new BigDecimal("0.5"),
                indexOf("cost", ""),
                0.25,
                indexOf("peak", ""),
                7,
                indexOf("open", ""),
                Map.entry(Instant.EPOCH, Double.NaN),
                indexOf("millis", "bins"),
                new long[] {1, 2},
                indexOf("users", ""),
                new byte[] {1, 2, 3},
                indexOf("users", "events"),
                0L,
                indexOf("trail", ""),
                new byte[0]);

        wrong.forEach((index, value) -> {
            List<Object> values = parts.split(stateOf(Call.PLAIN));
            values.set(index, value);
            assertThatIllegalArgumentException()
                    .as("%s", parts.list().get(index))
                    .isThrownBy(() -> parts.join(values));
        });
        assertThatIllegalArgumentException().isThrownBy(() -> parts.join(List.of(1L)));
        assertThatIllegalStateException().isThrownBy(parts.list().get(0)::hllType);
    }
}
