package dev.upsum;

import static java.util.Objects.requireNonNull;

import dev.upsum.internal.engine.Options;
import dev.upsum.internal.measures.CustomKind;
import dev.upsum.internal.measures.Definition;
import dev.upsum.internal.measures.DistinctKind;
import dev.upsum.internal.measures.PeakKind;
import dev.upsum.internal.measures.SumKind;
import dev.upsum.internal.measures.SummaryKind;
import dev.upsum.internal.measures.TimedKind;
import dev.upsum.internal.state.hll.IdKind;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One named thing to keep about events. {@link Aggregates#allOf} puts several in one row, and {@link Totals#get} reads each.
 * Immutable and thread-safe.
 *
 * <p>Its functions run once for each offer, on the caller's thread. If one throws, or gives a value that the measure does not
 * take, the offer throws {@link IllegalArgumentException} with the measure's name, and no measure has the event.
 *
 * <p>A measure is stored under its name, with its <i>kind</i>: the method that made it, and that method's settings. A blank name
 * throws {@link IllegalArgumentException}.
 *
 * @param <T> the event
 * @param <R> the result
 */
public final class Measure<T, R> {
    /** Null if it is {@link #dropped}. */
    final @Nullable Definition<T> definition;

    private final String name;

    private Measure(String name, @Nullable Definition<T> definition) {
        if (name.isBlank()) {
            throw new IllegalArgumentException(
                    "a measure's name must not be blank, but was \"" + name + "\"; pass one such as \"tokens\"");
        }
        this.name = name;
        this.definition = definition;
    }

    private Measure(Definition<T> definition) {
        this(definition.name(), definition);
    }

    /** The number of events that pass a condition. */
    public static <T> Measure<T, Long> countIf(String name, Predicate<? super T> condition) {
        return new Measure<>(SumKind.count(name, condition));
    }

    /** An exact sum. It may leave the range of long and come back; reading it meanwhile throws {@link ArithmeticException}. */
    public static <T> Measure<T, Long> sumLong(String name, ToLongFunction<? super T> value) {
        return new Measure<>(SumKind.ofLongs(name, value));
    }

    /**
     * An exact sum of SQL's {@code DECIMAL(38, places)}, with that scale. A value with more places or digits is refused, never
     * rounded; trailing zeros do not count. The sum itself may pass 38 digits. A null value adds nothing.
     *
     * @throws IllegalArgumentException unless {@code places} is from 0 to 38
     */
    public static <T> Measure<T, BigDecimal> sumDecimal(
            String name, int places, Function<? super T, ? extends @Nullable BigDecimal> value) {
        return new Measure<>(SumKind.ofDecimals(name, places, value));
    }

    /** The greatest value, exact past 2^53. */
    public static <T> Measure<T, OptionalLong> maxLong(String name, ToLongFunction<? super T> value) {
        return new Measure<>(PeakKind.MAX.of(name, value));
    }

    /** The least value, exact past 2^53. */
    public static <T> Measure<T, OptionalLong> minLong(String name, ToLongFunction<? super T> value) {
        return new Measure<>(PeakKind.MIN.of(name, value));
    }

    /** The value with the earliest time, and of several the least, in whatever order they come. It must be finite, and have a time. */
    public static <T> Measure<T, OptionalDouble> first(
            String name, ToDoubleFunction<? super T> value, Function<? super T, Instant> time) {
        return new Measure<>(TimedKind.FIRST.of(name, value, time));
    }

    /** The value with the latest time, and of several the greatest, in whatever order they come. It must be finite, and have a time. */
    public static <T> Measure<T, OptionalDouble> last(
            String name, ToDoubleFunction<? super T> value, Function<? super T, Instant> time) {
        return new Measure<>(TimedKind.LAST.of(name, value, time));
    }

    /**
     * A summary with the statistics that a builder has now. Its options for keys and drains do not apply. With {@link
     * AggregatorBuilder#skipNonFinite} such a value is left out of this measure alone, and {@link AggregatorBuilder#last} goes by
     * the builder's clock. A row's summaries with exact quantiles share the sum of their limits, over all keys.
     *
     * @throws IllegalArgumentException if the builder counts distinct ids, of which this is given none
     */
    public static <T> Measure<T, Summary> summary(
            String name, AggregatorBuilder statistics, ToDoubleFunction<? super T> value) {
        Statistics kept = statistics.statistics();
        if (kept.distinct != null && kept.distinct.source != IdKind.VALUES) {
            throw new IllegalArgumentException("the measure \"" + name + "\" has no ids to count as " + kept.distinct
                    + "; add Measure.distinctText or Measure.distinctLong beside it");
        }
        Options options = statistics.options(null);
        return new Measure<>(
                SummaryKind.of(name, kept.type, new SummarySplitter(kept), kept.rules(options), options, value));
    }

    /** The number of distinct ids, as {@link Summary#distinctEstimate} gives it for {@link Distinct#textIds}. Null is no id. */
    public static <T> Measure<T, Long> distinctText(
            String name, Function<? super T, ? extends @Nullable CharSequence> id) {
        return distinctText(name, Distinct.textIds().log2m(), id);
    }

    /**
     * As {@link #distinctText(String, Function)}, in 2^{@code log2m} registers.
     *
     * @throws IllegalArgumentException unless it is from 4 to 17
     */
    public static <T> Measure<T, Long> distinctText(
            String name, int log2m, Function<? super T, ? extends @Nullable CharSequence> id) {
        return new Measure<>(DistinctKind.ofText(name, Distinct.textIds().withLog2m(log2m).hll, id));
    }

    /** The number of distinct ids, as {@link Summary#distinctEstimate} gives it for {@link Distinct#longIds}. */
    public static <T> Measure<T, Long> distinctLong(String name, ToLongFunction<? super T> id) {
        return distinctLong(name, Distinct.longIds().log2m(), id);
    }

    /**
     * As {@link #distinctLong(String, ToLongFunction)}, in 2^{@code log2m} registers.
     *
     * @throws IllegalArgumentException unless it is from 4 to 17
     */
    public static <T> Measure<T, Long> distinctLong(String name, int log2m, ToLongFunction<? super T> id) {
        return new Measure<>(DistinctKind.ofLongs(name, Distinct.longIds().withLog2m(log2m).hll, id));
    }

    /**
     * The result of any aggregate. A null value is left out of it. If the aggregate refuses a value, no measure has the event, and
     * an {@link IllegalStateException} stays one. To that end, of the aggregates that take an event all but the last listed run on a
     * copy of their state: list the largest last. The kind includes the name of the aggregate's codec.
     */
    public static <T, V, R> Measure<T, R> of(
            String name, Aggregate<V, ?, R> aggregate, Function<? super T, ? extends @Nullable V> value) {
        return new Measure<>(CustomKind.of(name, aggregate, value));
    }

    /** Stands in for a measure that is no longer wanted. Stored data that has this name then loads, without that measure. */
    public static <T> Measure<T, Void> dropped(String name) {
        return new Measure<>(name, null);
    }

    /**
     * This measure of only the events that pass a condition: SQL's {@code FILTER}. Its other functions never see the rest, and
     * several conditions run in the order given. The name and the kind stay the same.
     */
    public Measure<T, R> where(Predicate<? super T> condition) {
        requireNonNull(condition, "condition");
        return definition == null ? this : new Measure<>(definition.where(condition));
    }

    /** The name that it is read and stored under. */
    public String name() {
        return name;
    }

    String signature() {
        return definition == null ? "dropped" : definition.kind().signature();
    }

    @Override
    public String toString() {
        return "Measure[" + name + ": " + signature() + "]";
    }
}
