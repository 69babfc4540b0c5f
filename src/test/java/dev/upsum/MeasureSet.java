package dev.upsum;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Rows of measures that between them have every kind, and take every way into a table, with the naive answer for each. */
public enum MeasureSet {
    FLAT,
    SKETCHES,
    EXACT,
    /** With custom measures that may be striped. */
    COMMUTATIVE,
    /** With custom measures that keep their order. */
    ORDERED;

    public static final StateCodec<String> STRINGS = StateCodec.of(KeyCodec.strings());

    private static final Comparator<Call> BY_TIME = comparing(Call::time).thenComparingDouble(Call::price);

    /** What {@link Totals#toMap} should have for a measure. */
    private record Known(Measure<Call, ?> measure, Function<List<Call>, Object> naive) {}

    static MeasureSet of(int seed) {
        return values()[seed % values().length];
    }

    public List<Measure<Call, ?>> measures() {
        return known().stream().<Measure<Call, ?>>map(Known::measure).toList();
    }

    public Aggregate<Call, ?, Totals> aggregate() {
        return Aggregates.allOf(measures());
    }

    /** The calls are in the order in which their row got them. */
    public void assertHolds(Totals totals, List<Call> calls) {
        assertThat(totals.count()).isEqualTo(calls.size());
        Map<String, Object> found = totals.toMap();
        for (Known known : known()) {
            String name = known.measure.name();
            if (known.naive != null) {
                assertThat(found.get(name)).as(name).isEqualTo(known.naive.apply(calls));
            } else {
                assertSummary(
                        (Summary) totals.get(known.measure),
                        name.equals("slow")
                                ? calls.stream().filter(Call::failed).toList()
                                : calls);
            }
        }
    }

    private static void assertSummary(Summary summary, List<Call> calls) {
        int[] sorted = calls.stream().mapToInt(Call::millis).sorted().toArray();
        IntSummaryStatistics plain = calls.stream().mapToInt(Call::millis).summaryStatistics();
        assertThat(List.of(summary.count(), summary.sumAsLong())).containsExactly(plain.getCount(), plain.getSum());
        // Reading stored bytes checks that a sketch holds as many events as the count says.
        assertThat(Summary.fromBytes(summary.toBytes())).isEqualTo(summary);
        if (sorted.length > 0) {
            double median = sorted[(sorted.length - 1) / 2];
            double error = median * summary.statistics().quantileError().orElse(0);
            assertThat(List.of(summary.min(), summary.max()))
                    .containsExactly((double) plain.getMin(), (double) plain.getMax());
            assertThat(summary.quantile(0.5)).isBetween(median - error, median + error);
        }
    }

    private List<Known> known() {
        List<Known> all = new ArrayList<>(flat());
        if (this != FLAT) {
            all.addAll(sketches());
        }
        if (this == EXACT) {
            all.add(new Known(
                    Measure.summary("slow", Aggregator.builder().exactQuantiles(10_000_000), Call::millis)
                            .where(Call::failed),
                    null));
        } else if (this == COMMUTATIVE) {
            all.add(new Known(
                    Measure.of("pathChars", new SumAggregate<>(String::length), Call::path),
                    calls ->
                            present(calls, Call::path).mapToLong(String::length).sum()));
            all.add(new Known(
                    Measure.of("userChars", new SumAggregate<>(String::length), Call::user),
                    calls ->
                            present(calls, Call::user).mapToLong(String::length).sum()));
        } else if (this == ORDERED) {
            all.add(new Known(
                    Measure.of("paths", Aggregates.distinct(100, STRINGS), Call::path),
                    calls -> present(calls, Call::path).collect(Collectors.toSet())));
            all.add(new Known(
                    Measure.of("trail", Aggregates.list(10_000_000, STRINGS), Call::user),
                    calls -> present(calls, Call::user).toList()));
        }
        return all;
    }

    private static List<Known> flat() {
        return List.of(
                new Known(
                        Measure.countIf("errors", Call::failed),
                        calls -> failed(calls).count()),
                new Known(Measure.sumLong("tokens", Call::tokens), calls -> tokens(calls.stream())),
                new Known(Measure.sumLong("wasted", Call::tokens).where(Call::failed), calls -> tokens(failed(calls))),
                new Known(
                        Measure.sumDecimal("cost", 9, Call::cost),
                        calls -> present(calls, Call::cost)
                                .reduce(BigDecimal.ZERO, BigDecimal::add)
                                .setScale(9)),
                new Known(
                        Measure.maxLong("peak", Call::tokens).where(Call::failed),
                        calls -> failed(calls)
                                .map(Call::tokens)
                                .max(Long::compare)
                                .orElse(null)),
                new Known(
                        Measure.minLong("least", Call::tokens),
                        calls -> calls.stream()
                                .map(Call::tokens)
                                .min(Long::compare)
                                .orElse(null)),
                new Known(
                        Measure.first("open", Call::price, Call::time),
                        calls -> calls.stream().min(BY_TIME).map(Call::price).orElse(null)),
                new Known(
                        Measure.last("close", Call::price, Call::time).where(Call::failed),
                        calls -> failed(calls).max(BY_TIME).map(Call::price).orElse(null)));
    }

    private static List<Known> sketches() {
        return List.of(
                new Known(Measure.summary("millis", Aggregator.builder().quantiles(), Call::millis), null),
                new Known(
                        Measure.distinctText("users", Call::user),
                        calls -> present(calls, Call::user).distinct().count()),
                // Few registers, so that a few calls fill them.
                new Known(Measure.distinctLong("sizes", 5, Call::tokens).where(Call::failed), calls -> {
                    SummaryAccumulator onePass = Aggregator.builder()
                            .distinct(Distinct.longIds().withLog2m(5))
                            .buildAccumulator();
                    failed(calls).forEach(call -> onePass.offerWithId(1, call.tokens()));
                    return onePass.summary().distinctEstimate();
                }));
    }

    private static Stream<Call> failed(List<Call> calls) {
        return calls.stream().filter(Call::failed);
    }

    private static <V> Stream<V> present(List<Call> calls, Function<Call, V> part) {
        return calls.stream().map(part).filter(Objects::nonNull);
    }

    private static Object tokens(Stream<Call> calls) {
        BigInteger sum = calls.map(call -> BigInteger.valueOf(call.tokens())).reduce(BigInteger.ZERO, BigInteger::add);
        return sum.bitLength() < Long.SIZE ? (Object) sum.longValue() : sum;
    }
}
