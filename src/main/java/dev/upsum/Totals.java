package dev.upsum;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.upsum.internal.measures.Results;
import dev.upsum.internal.measures.SumKind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The results of a row's {@link Measure}s, which all saw the same events. Immutable and thread-safe, if custom results are. */
public final class Totals {
    private final Results results;

    Totals(Results results) {
        this.results = results;
    }

    /** The number of events, whichever measures took them. */
    public long count() {
        return results.count;
    }

    /**
     * The result of the measure that has this one's name and kind. Sums and counts of no events are zero.
     *
     * @throws IllegalArgumentException if there is none
     * @throws ArithmeticException if a sum of longs does not fit in a long
     * @throws IllegalStateException if its custom aggregate threw, in place of giving a result
     */
    @SuppressWarnings({"unchecked", "NullAway"}) // The kind decides the type, and only a user's aggregate gives null.
    public <R> R get(Measure<?, R> measure) {
        int i = results.indexOf(measure.name());
        if (i < 0 || !results.signature(i).equals(measure.signature())) {
            StringJoiner kept = new StringJoiner(", ");
            IntStream.range(0, results.size()).forEach(j -> kept.add(results.name(j) + ": " + results.signature(j)));
            throw new IllegalArgumentException(
                    "these totals have [" + kept + "] and not " + measure + "; list it in Aggregates.allOf");
        }
        Object value = valueAt(i);
        if (value instanceof BigInteger
                && Objects.requireNonNull(measure.definition).kind() instanceof SumKind) {
            throw new ArithmeticException("the measure \"" + measure.name() + "\" sums to " + value
                    + ", which does not fit in a long; read it from toMap(), or use Measure.sumDecimal");
        }
        return (R) value;
    }

    private @Nullable Object valueAt(int i) {
        Object value = results.value(i);
        if (value instanceof Results.Failure failure) {
            throw new IllegalStateException(
                    "the measure \"" + results.name(i) + "\" has no result: " + failure.cause(), failure.cause());
        }
        return value;
    }

    /**
     * The {@code count}, and then each measure by name, in the order listed. An optional result is its value or null, a summary or
     * nested totals is its own map, and a sum that no long holds is a {@link BigInteger}. If a measure is itself named {@code
     * count}, the row's count has underscores in front. The map is unmodifiable, and is what Jackson writes.
     *
     * @throws IllegalStateException as {@link #get} does
     */
    public Map<String, @Nullable Object> toMap() {
        return toMap(value -> value instanceof Summary summary
                ? summary.toMap()
                : value instanceof Totals totals ? totals.toMap() : value);
    }

    /** A zero with nine places would be written as 0E-9. */
    @JsonValue
    Map<String, @Nullable Object> toJson() {
        return toMap(value -> value instanceof BigDecimal sum && sum.signum() == 0 ? BigDecimal.ZERO : value);
    }

    private Map<String, @Nullable Object> toMap(Function<Object, Object> form) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        map.put(countKey(), count());
        for (int i = 0; i < results.size(); i++) {
            Object value = unwrapped(valueAt(i));
            map.put(results.name(i), value == null ? null : form.apply(value));
        }
        return Collections.unmodifiableMap(map);
    }

    private String countKey() {
        String key = "count";
        while (results.indexOf(key) >= 0) {
            key = "_" + key;
        }
        return key;
    }

    /** Jackson 2 needs a module for the optionals. */
    static @Nullable Object unwrapped(@Nullable Object result) {
        if (result instanceof Optional<?> any) {
            return any.orElse(null);
        } else if (result instanceof OptionalLong whole) {
            return whole.isPresent() ? whole.getAsLong() : null;
        } else if (result instanceof OptionalInt whole) {
            return whole.isPresent() ? whole.getAsInt() : null;
        } else if (result instanceof OptionalDouble number) {
            return number.isPresent() ? number.getAsDouble() : null;
        }
        return result;
    }

    /** Equal totals have the same count, and measures of the same names and kinds with equal results, in any order. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Totals that
                && count() == that.count()
                && results.size() == that.results.size()
                && IntStream.range(0, results.size()).allMatch(i -> hasSame(i, that.results));
    }

    private boolean hasSame(int i, Results others) {
        int j = others.indexOf(results.name(i));
        return j >= 0
                && results.signature(i).equals(others.signature(j))
                && Objects.deepEquals(results.value(i), others.value(j));
    }

    @Override
    public int hashCode() {
        int hash = Long.hashCode(count());
        for (int i = 0; i < results.size(); i++) {
            hash += 31 * Arrays.deepHashCode(new Object[] {results.value(i)});
        }
        return hash;
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "Totals[", "]").add(countKey() + "=" + count());
        for (int i = 0; i < results.size(); i++) {
            Object value = unwrapped(results.value(i));
            text.add(results.name(i) + "=" + (value instanceof BigDecimal sum ? sum.toPlainString() : value));
        }
        return text.toString();
    }
}
