package dev.upsum;

import static java.util.Comparator.comparingInt;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One suite of laws over every built-in aggregate, each against the same answer from a plain stream. */
class AggregateLawsTest {
    private static final StateCodec<String> STRINGS = StateCodec.of(KeyCodec.strings());
    private static final Comparator<String> BY_LENGTH = comparingInt(String::length);
    // Ties, repeats, the delimiter itself, empty strings and halves of a surrogate pair.
    private static final List<String> WORDS = List.of("", "", ",", "a", "b", "ab", "ba", "abc", "\uD83D", "\uDE00");
    private static final int ROUNDS = 100;

    record Subject<S>(
            Aggregate<?, S, ?> aggregate, BiFunction<S, String, S> add, BiConsumer<Object, List<String>> check) {
        S stateOf(List<String> values) {
            S state = aggregate.create();
            for (String value : values) {
                state = add.apply(state, value);
            }
            return state;
        }

        @SafeVarargs
        final void assertHolds(S state, List<String>... parts) {
            List<String> all = new ArrayList<>();
            for (List<String> part : parts) {
                all.addAll(part);
            }
            check.accept(aggregate.finish(state), all);
        }

        private static List<Object> listOf(Iterable<?> values) {
            List<Object> list = new ArrayList<>();
            values.forEach(list::add);
            return list;
        }
    }

    private static <S> Named<Subject<S>> subject(
            String name, Aggregate<? super String, S, ?> aggregate, Function<List<String>, ?> model) {
        return Named.of(
                name,
                new Subject<>(
                        aggregate,
                        aggregate::add,
                        (result, all) -> assertThat(
                                        result instanceof Iterable<?> values ? Subject.listOf(values) : result)
                                .isEqualTo(model.apply(all))));
    }

    private static Stream<Named<?>> ofValues() {
        return Stream.of(
                subject("list", Aggregates.list(100, STRINGS), all -> all),
                subject("joining", Aggregates.joining(",", 100), all -> String.join(",", all)),
                subject("joining with nothing", Aggregates.joining("", 100), all -> String.join("", all)),
                subject(
                        "distinct",
                        Aggregates.distinct(100, STRINGS),
                        all -> all.stream().distinct().toList()),
                subject(
                        "valueAtMin",
                        Aggregates.valueAtMin(BY_LENGTH, STRINGS),
                        all -> all.stream().sorted(BY_LENGTH).findFirst()),
                subject(
                        "valueAtMax",
                        Aggregates.valueAtMax(BY_LENGTH, STRINGS),
                        all -> all.stream().sorted(BY_LENGTH.reversed()).findFirst()),
                subject(
                        "largest",
                        Aggregates.largest(3, BY_LENGTH, STRINGS),
                        all -> all.stream()
                                .sorted(BY_LENGTH.reversed())
                                .limit(3)
                                .toList()));
    }

    static Stream<Named<?>> subjects() {
        return Stream.concat(
                ofValues(),
                Stream.of(MeasureSet.values()).map(set -> Named.of(set + " measures", measures(set, set.aggregate()))));
    }

    /** Each word stands for some calls. */
    private static <S> Subject<S> measures(MeasureSet set, Aggregate<Call, S, Totals> aggregate) {
        Function<String, List<Call>> calls = word -> {
            Random random = new Random(word.hashCode());
            return Stream.generate(() -> Call.random(random)).limit(3).toList();
        };
        return new Subject<>(
                aggregate,
                (state, word) -> calls.apply(word).stream().reduce(state, aggregate::add, aggregate::combine),
                (result, words) -> set.assertHolds(
                        (Totals) result,
                        words.stream().map(calls).flatMap(List::stream).toList()));
    }

    private final Random random = new Random(4);

    private List<String> someWords() {
        return random.ints(random.nextInt(6), 0, WORDS.size())
                .mapToObj(WORDS::get)
                .toList();
    }

    @ParameterizedTest
    @MethodSource("subjects")
    <S> void anySplitInEitherGroupingGivesTheOnePassResult(Subject<S> s) {
        for (int round = 0; round < ROUNDS; round++) {
            List<String> a = someWords();
            List<String> b = someWords();
            List<String> c = someWords();
            S leftFirst = s.aggregate.combine(s.aggregate.combine(s.stateOf(a), s.stateOf(b)), s.stateOf(c));
            S rightFirst = s.aggregate.combine(s.stateOf(a), s.aggregate.combine(s.stateOf(b), s.stateOf(c)));
            s.assertHolds(s.stateOf(a), a);
            s.assertHolds(leftFirst, a, b, c);
            s.assertHolds(rightFirst, a, b, c);
        }
    }

    @ParameterizedTest
    @MethodSource("subjects")
    <S> void theEmptyStateIsTheIdentity(Subject<S> s) {
        for (int round = 0; round < ROUNDS; round++) {
            List<String> a = someWords();
            s.assertHolds(s.aggregate.combine(s.aggregate.create(), s.stateOf(a)), a);
            s.assertHolds(s.aggregate.combine(s.stateOf(a), s.aggregate.create()), a);
        }
    }

    @ParameterizedTest
    @MethodSource("subjects")
    <S> void combineNeitherChangesNorKeepsItsRightSide(Subject<S> s) {
        for (int round = 0; round < ROUNDS; round++) {
            List<String> a = someWords();
            List<String> b = someWords();
            S from = s.stateOf(b);
            S both = s.add.apply(s.aggregate.combine(s.stateOf(a), from), "after");
            s.assertHolds(from, b);
            S unused = s.add.apply(from, "the longest of all");
            s.assertHolds(both, a, b, List.of("after"));
        }
    }

    @ParameterizedTest
    @MethodSource("subjects")
    <S> void aResultDoesNotFollowItsState(Subject<S> s) {
        for (int round = 0; round < ROUNDS; round++) {
            List<String> a = someWords();
            S state = s.stateOf(a);
            Object result = s.aggregate.finish(state);
            s.assertHolds(s.add.apply(state, "after"), a, List.of("after"));
            assertThat(result).isEqualTo(s.aggregate.finish(s.stateOf(a)));
        }
    }

    @ParameterizedTest
    @MethodSource("subjects")
    <S> void aStoredStateCarriesOnWhereItLeftOff(Subject<S> s) {
        StateCodec<S> codec = s.aggregate.codec().orElseThrow();
        for (int round = 0; round < ROUNDS; round++) {
            List<String> a = someWords();
            List<String> b = someWords();
            S restored = codec.fromBytes(codec.toBytes(s.stateOf(a)));
            s.assertHolds(s.aggregate.combine(restored, s.stateOf(b)), a, b);
        }
    }
}
