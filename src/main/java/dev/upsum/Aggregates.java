package dev.upsum;

import static java.util.Objects.requireNonNull;

import dev.upsum.internal.aggregates.DistinctAggregate;
import dev.upsum.internal.aggregates.ExtremeAggregate;
import dev.upsum.internal.aggregates.FrequentAggregate;
import dev.upsum.internal.aggregates.FrequentAggregate.Weighing;
import dev.upsum.internal.aggregates.JoiningAggregate;
import dev.upsum.internal.aggregates.LargestAggregate;
import dev.upsum.internal.aggregates.ListAggregate;
import dev.upsum.internal.aggregates.ValueLimit;
import dev.upsum.internal.measures.AllOf;
import dev.upsum.internal.measures.Definition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Ready-made aggregates for {@link AggregatorBuilder#buildCustom}. All are immutable and thread-safe. {@link #allOf} goes by
 * its measures. The rest go by these rules, of which the first two are not for {@link #mostFrequent} and {@link #heaviest}:
 *
 * <ul>
 *   <li><b>Order.</b> Each keeps a key's offers in order, and puts the left side of a combine first. None is
 *       commutative, so none is striped, and a limit holds for the key as a whole.
 *   <li><b>Limits.</b> An offer or a combine that would take a state past {@code maxValues} throws
 *       {@link IllegalStateException} and changes nothing. A total, a roll-up and the overflow are states too. A limit
 *       below 1 throws {@link IllegalArgumentException}.
 *   <li><b>Values.</b> A null value throws {@link NullPointerException}. {@link #joining} copies its text at once. The
 *       others keep the offered objects, which, like keys, must not change afterwards.
 *   <li><b>Merging.</b> Aggregates made with equal arguments are equal, and only then do their snapshots merge. Most
 *       comparators are equal only to themselves, so share one.
 *   <li><b>Storing.</b> {@link #joining} always has a codec. The others have one when given a codec for their values,
 *       such as {@code StateCodec.of(KeyCodec.strings())}.
 * </ul>
 */
public final class Aggregates {
    private Aggregates() {}

    /** As {@link #allOf(List)}. */
    @SafeVarargs
    @SuppressWarnings("varargs") // The array is only read.
    public static <T> Aggregate<T, ?, Totals> allOf(Measure<? super T, ?>... measures) {
        return inOneRow(Arrays.asList(measures));
    }

    /**
     * Several measures of one event in one row. An event is in all of them or, if one refuses it, in none.
     *
     * <p>Two of these merge if their measures have the same names and kinds, in any order. It has a codec if each {@link Measure#of}
     * has one. That reads a measure which the bytes lack as empty, and refuses one that it lacks itself, or has as another kind.
     *
     * @throws IllegalArgumentException if two measures have one name, or there are more than 256
     */
    public static <T> Aggregate<T, ?, Totals> allOf(List<? extends Measure<? super T, ?>> measures) {
        return inOneRow(measures);
    }

    private static <T> Aggregate<T, ?, Totals> inOneRow(List<? extends Measure<?, ?>> measures) {
        List<Definition<?>> kept = new ArrayList<>();
        List<String> dropped = new ArrayList<>();
        for (Measure<?, ?> measure : measures) {
            if (measure.definition == null) {
                dropped.add(measure.name());
            } else {
                kept.add(measure.definition);
            }
        }
        return new AllOf<>(kept, dropped, Totals::new);
    }

    /** Every value, in order: SQL's {@code array_agg}. */
    public static <T> Aggregate<T, ?, List<T>> list(int maxValues) {
        return new ListAggregate<>(new ValueLimit(maxValues), null);
    }

    /** {@link #list(int)} that can be stored. */
    public static <T> Aggregate<T, ?, List<T>> list(int maxValues, StateCodec<T> values) {
        return new ListAggregate<>(new ValueLimit(maxValues), requireNonNull(values, "values"));
    }

    /** Every value, in order, with the delimiter between them: SQL's {@code string_agg}. No values give {@code ""}. */
    public static Aggregate<CharSequence, ?, String> joining(CharSequence delimiter, int maxValues) {
        return new JoiningAggregate(delimiter.toString(), new ValueLimit(maxValues));
    }

    /** The different values, by {@code equals}, in the order first seen. A repeat does not count towards the limit. */
    public static <T> Aggregate<T, ?, Set<T>> distinct(int maxValues) {
        return new DistinctAggregate<>(new ValueLimit(maxValues), null);
    }

    /** {@link #distinct(int)} that can be stored. */
    public static <T> Aggregate<T, ?, Set<T>> distinct(int maxValues, StateCodec<T> values) {
        return new DistinctAggregate<>(new ValueLimit(maxValues), requireNonNull(values, "values"));
    }

    /** The value that is least in this order, such as the cheapest sale. Of equal ones the first wins. */
    public static <T> Aggregate<T, ?, Optional<T>> valueAtMin(Comparator<? super T> order) {
        return new ExtremeAggregate<>(order, false, null);
    }

    /** {@link #valueAtMin(Comparator)} that can be stored. The order is not stored: read with the same one. */
    public static <T> Aggregate<T, ?, Optional<T>> valueAtMin(Comparator<? super T> order, StateCodec<T> values) {
        return new ExtremeAggregate<>(order, false, requireNonNull(values, "values"));
    }

    /** The value that is greatest in this order, such as the slowest request. Of equal ones the first wins. */
    public static <T> Aggregate<T, ?, Optional<T>> valueAtMax(Comparator<? super T> order) {
        return new ExtremeAggregate<>(order, true, null);
    }

    /** {@link #valueAtMax(Comparator)} that can be stored. The order is not stored: read with the same one. */
    public static <T> Aggregate<T, ?, Optional<T>> valueAtMax(Comparator<? super T> order, StateCodec<T> values) {
        return new ExtremeAggregate<>(order, true, requireNonNull(values, "values"));
    }

    /**
     * The {@code n} greatest values in this order, greatest first. Equal ones each take a place, earliest first. For the
     * smallest, pass {@link Collections#reverseOrder(Comparator) the reverse order}.
     *
     * @throws IllegalArgumentException if {@code n} is below 1
     */
    public static <T> Aggregate<T, ?, List<T>> largest(int n, Comparator<? super T> order) {
        return new LargestAggregate<>(n, order, null);
    }

    /** {@link #largest(int, Comparator)} that can be stored. The order is not stored: read with the same one. */
    public static <T> Aggregate<T, ?, List<T>> largest(int n, Comparator<? super T> order, StateCodec<T> values) {
        return new LargestAggregate<>(n, order, requireNonNull(values, "values"));
    }

    /**
     * The most frequent values, most frequent first, in memory for {@code capacity} of them.
     *
     * <p>The true count of each lies within its bounds, which are at most {@code 2 * total / capacity} apart, and every value with a
     * greater count than that is listed. With no more than {@code capacity} different values the counts are exact. This holds after any
     * merges, but the bounds themselves depend on the order of offers, and a hot key may be striped. Ties are in the order of {@link
     * Snapshot#top}.
     *
     * @throws IllegalArgumentException if the capacity is below 1
     */
    public static <T> Aggregate<T, ?, List<Frequent<T>>> mostFrequent(int capacity) {
        return new FrequentAggregate<T, T, Frequent<T>>(capacity, null, null, Frequent::new);
    }

    /** {@link #mostFrequent(int)} that can be stored. */
    public static <T> Aggregate<T, ?, List<Frequent<T>>> mostFrequent(int capacity, StateCodec<T> items) {
        return new FrequentAggregate<T, T, Frequent<T>>(capacity, null, requireNonNull(items, "items"), Frequent::new);
    }

    /**
     * As {@link #mostFrequent(int)}, for the sum of each item's weights. An offer throws {@link IllegalArgumentException} for a negative
     * weight, and {@link NullPointerException} for a null item. A weight of zero lists nothing. Reading a result whose weights sum to
     * more than a long holds throws {@link ArithmeticException}. Two of these merge whatever their functions are.
     */
    public static <T, I> Aggregate<T, ?, List<Frequent<I>>> heaviest(
            int capacity, Function<? super T, ? extends I> item, ToLongFunction<? super T> weight) {
        return new FrequentAggregate<T, I, Frequent<I>>(capacity, new Weighing<>(item, weight), null, Frequent::new);
    }

    /** {@link #heaviest(int, Function, ToLongFunction)} that can be stored. */
    public static <T, I> Aggregate<T, ?, List<Frequent<I>>> heaviest(
            int capacity,
            Function<? super T, ? extends I> item,
            ToLongFunction<? super T> weight,
            StateCodec<I> items) {
        return new FrequentAggregate<T, I, Frequent<I>>(
                capacity, new Weighing<>(item, weight), requireNonNull(items, "items"), Frequent::new);
    }
}
