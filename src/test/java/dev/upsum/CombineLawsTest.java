package dev.upsum;

import static dev.upsum.NaiveEvent.assertSummarizes;
import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** One suite of laws, over every statistic and every way to make one summary of two. */
class CombineLawsTest {
    private static final int ROUNDS = 25;

    enum Route {
        SUMMARY,
        SNAPSHOT,
        ROLL_UP,
        AGGREGATOR,
        ACCUMULATOR;

        BinaryOperator<Summary> combiner(StatisticSet statistics) {
            return (left, right) -> switch (this) {
                case SUMMARY -> left.combine(right);
                case SNAPSHOT -> under("a", left).combine(under("a", right)).total();
                case ROLL_UP ->
                    under("a", left).combine(under("b", right)).rollUp(key -> 0).total();
                case AGGREGATOR -> {
                    Aggregator<String> aggregator = statistics.builder().build();
                    aggregator.merge(under("a", left));
                    aggregator.merge(under("a", right));
                    yield aggregator.get("a");
                }
                case ACCUMULATOR -> {
                    SummaryAccumulator accumulator = SummaryAccumulator.from(left);
                    accumulator.merge(right);
                    yield accumulator.summary();
                }
            };
        }

        private static Snapshot<String, Summary> under(String key, Summary summary) {
            return Snapshot.of(Map.of(key, summary), summary.statistics().empty());
        }
    }

    private record Part(List<NaiveEvent> events, Summary summary) {}

    static Stream<Arguments> subjects() {
        return Arrays.stream(StatisticSet.values())
                .flatMap(set -> Arrays.stream(Route.values()).map(route -> Arguments.of(set, route)));
    }

    private final Random random = new Random(10);
    private long calls;

    @ParameterizedTest
    @MethodSource("subjects")
    void anyGroupingAndOrderGivesTheSummaryOfAllEvents(StatisticSet statistics, Route route) {
        BinaryOperator<Summary> plus = route.combiner(statistics);
        for (int round = 0; round < ROUNDS; round++) {
            Part a = somePart(statistics);
            Part b = somePart(statistics);
            Part c = somePart(statistics);
            List<NaiveEvent> all = eventsOf(a, b, c);
            assertSummarizes(plus.apply(plus.apply(a.summary, b.summary), c.summary), all);
            assertSummarizes(plus.apply(a.summary, plus.apply(b.summary, c.summary)), all);
            assertSummarizes(plus.apply(plus.apply(c.summary, a.summary), b.summary), all);
        }
    }

    @ParameterizedTest
    @MethodSource("subjects")
    void theEmptySummaryIsTheIdentity(StatisticSet statistics, Route route) {
        BinaryOperator<Summary> plus = route.combiner(statistics);
        Summary empty = summaryOf(statistics, List.of());
        for (int round = 0; round < ROUNDS; round++) {
            Summary a = somePart(statistics).summary;
            assertThat(plus.apply(empty, a)).isEqualTo(a).hasSameHashCodeAs(a);
            assertThat(plus.apply(a, empty)).isEqualTo(a).hasSameHashCodeAs(a);
        }
    }

    @ParameterizedTest
    @MethodSource("subjects")
    void neitherSideChangesEvenWhenCombinedWithItself(StatisticSet statistics, Route route) {
        BinaryOperator<Summary> plus = route.combiner(statistics);
        for (int round = 0; round < ROUNDS; round++) {
            Part a = somePart(statistics);
            Part b = somePart(statistics);
            Summary both = plus.apply(a.summary, b.summary);
            assertSummarizes(plus.apply(both, both), eventsOf(a, b, a, b));
            assertSummarizes(both, eventsOf(a, b));
            assertSummarizes(a.summary, a.events);
            assertSummarizes(b.summary, b.events);
        }
    }

    @ParameterizedTest
    @MethodSource("subjects")
    void wholeSumsAndSketchesDoNotDependOnOrderOrSplit(StatisticSet statistics, Route route) {
        BinaryOperator<Summary> plus = route.combiner(statistics);
        for (int round = 0; round < ROUNDS; round++) {
            Part a = somePart(statistics, true);
            Part b = somePart(statistics, true);
            Summary onePass = summaryOf(
                    statistics,
                    eventsOf(a, b).stream().sorted(comparing(NaiveEvent::time)).toList());
            Summary swapped = plus.apply(b.summary, a.summary);
            if (!onePass.statistics().hasVariance()) {
                assertThat(swapped).isEqualTo(onePass).hasSameHashCodeAs(onePass);
            } else if (statistics.countsIds()) {
                assertThat(swapped.hllBytes()).isEqualTo(onePass.hllBytes());
                assertThat(swapped.quantiles(0.1, 0.5, 0.9)).isEqualTo(onePass.quantiles(0.1, 0.5, 0.9));
            }
            assertThat(swapped.sum()).isEqualTo(onePass.sum());
        }
    }

    private Part somePart(StatisticSet statistics) {
        return somePart(statistics, random.nextBoolean());
    }

    /** Parts overlap in time, so that the last value is often a tie, and often not the last offered. */
    private Part somePart(StatisticSet statistics, boolean wholeOnly) {
        List<NaiveEvent> events = new ArrayList<>();
        int size = random.nextInt(1 << random.nextInt(9));
        for (int millis : random.ints(size, 0, random.nextInt(1, 4)).sorted().toArray()) {
            Instant time = SettableClock.START.plusMillis(millis);
            events.add(NaiveEvent.random(random, wholeOnly, statistics.countsIds(), time, calls++));
        }
        return new Part(events, summaryOf(statistics, events));
    }

    private static Summary summaryOf(StatisticSet statistics, List<NaiveEvent> events) {
        SettableClock clock = new SettableClock();
        Aggregator<String> aggregator = statistics.builder().clock(clock).build();
        for (NaiveEvent event : events) {
            clock.set(event.time());
            event.offerTo(aggregator, "a");
        }
        return aggregator.get("a");
    }

    private static List<NaiveEvent> eventsOf(Part... parts) {
        return Arrays.stream(parts).flatMap(part -> part.events.stream()).toList();
    }
}
