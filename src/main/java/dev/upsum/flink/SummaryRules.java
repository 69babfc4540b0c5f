package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import dev.upsum.Summary;
import dev.upsum.SummaryAccumulator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A state is a {@link Summary} while it is only read, as a partial state that has crossed the shuffle is, and a {@link
 * SummaryAccumulator} from its first change.
 */
final class SummaryRules<T> implements StateRules<T, Summary> {
    private final Summary empty;
    private final Function<? super T, ? extends Number> valueOf;
    private final Function<? super T, ? extends @Nullable Object> idOf;

    SummaryRules(
            Summary empty,
            Function<? super T, ? extends Number> valueOf,
            Function<? super T, ? extends @Nullable Object> idOf) {
        this.empty = empty;
        this.valueOf = valueOf;
        this.idOf = idOf;
    }

    @Override
    public StateSignature signature() {
        return StateSignature.ofSummaries(empty);
    }

    @Override
    public Object create() {
        return empty;
    }

    @Override
    public Object add(Object state, T event) {
        Number value = requireNonNull(valueOf.apply(event), "an event's value was null; filter such events out first");
        if (!Double.isFinite(value.doubleValue())) {
            throw new IllegalArgumentException("an event's value must be finite, but was " + value
                    + "; filter such events out first, as skipNonFinite does not apply in Flink");
        }
        Object id = idOf.apply(event);
        SummaryAccumulator accumulator = writable(state);
        boolean whole = isWhole(value);
        if (id == null) {
            if (whole) {
                accumulator.offer(value.longValue());
            } else {
                accumulator.offer(value.doubleValue());
            }
        } else if (id instanceof CharSequence text) {
            if (whole) {
                accumulator.offerWithId(value.longValue(), text);
            } else {
                accumulator.offerWithId(value.doubleValue(), text);
            }
        } else if (id instanceof Number number && isWhole(number)) {
            if (whole) {
                accumulator.offerWithId(value.longValue(), number.longValue());
            } else {
                accumulator.offerWithId(value.doubleValue(), number.longValue());
            }
        } else {
            throw new IllegalArgumentException("an id must be a Long, an Integer or a CharSequence, but was a "
                    + id.getClass().getName() + "; pass its text, and count with Distinct.textIds()");
        }
        return accumulator;
    }

    @Override
    public Object combine(Object into, Object from) {
        SummaryAccumulator accumulator = writable(into);
        accumulator.merge(finish(from));
        return accumulator;
    }

    @Override
    public Summary finish(Object state) {
        return state instanceof Summary summary ? summary : ((SummaryAccumulator) state).summary();
    }

    @Override
    public byte[] toBytes(Object state) {
        return finish(state).toBytes();
    }

    @Override
    public Object fromBytes(byte[] bytes) {
        return Summary.fromBytes(bytes);
    }

    private static SummaryAccumulator writable(Object state) {
        return state instanceof SummaryAccumulator accumulator ? accumulator : SummaryAccumulator.from((Summary) state);
    }

    private static boolean isWhole(Number number) {
        return number instanceof Long || number instanceof Integer || number instanceof Short || number instanceof Byte;
    }
}
