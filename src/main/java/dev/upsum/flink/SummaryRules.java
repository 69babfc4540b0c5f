package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import dev.upsum.SummaryAccumulator;
import java.time.Instant;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A state is a {@link Summary} while it is only read, as a partial state that has crossed the shuffle is, and a {@link
 * SummaryAccumulator} from its first change. With plain statistics, whole numbers go to a {@link Tally} instead.
 */
final class SummaryRules<T> implements StateRules<T, Summary> {
    private final Summary empty;
    private final Function<? super T, ? extends Number> valueOf;
    private final Function<? super T, ? extends @Nullable Object> idOf;
    private final @Nullable Function<? super T, Instant> timeOf;
    private final boolean isPlain;

    SummaryRules(
            Summary empty,
            Function<? super T, ? extends Number> valueOf,
            Function<? super T, ? extends @Nullable Object> idOf,
            @Nullable Function<? super T, Instant> timeOf) {
        this.empty = empty;
        this.valueOf = valueOf;
        this.idOf = idOf;
        this.timeOf = timeOf;
        this.isPlain = empty.statistics()
                .equals(Aggregator.builder().buildAccumulator().summary().statistics());
    }

    boolean hasLast() {
        return empty.statistics().hasLast();
    }

    SummaryRules<T> timedBy(Function<? super T, Instant> time) {
        return new SummaryRules<>(empty, valueOf, idOf, time);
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
        if (isPlain && id == null && isWhole(value)) {
            Tally tally = tallyOf(state);
            if (tally != null && tally.tryAdd(value.longValue())) {
                return tally;
            }
        }
        SummaryAccumulator accumulator = writable(state);
        if (timeOf != null) {
            accumulator.setTime(
                    requireNonNull(timeOf.apply(event), "an event's time was null; filter such events out first"));
        }
        offer(accumulator, value, id);
        return accumulator;
    }

    private static void offer(SummaryAccumulator accumulator, Number value, @Nullable Object id) {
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
    }

    @Override
    public Object combine(Object into, Object from) {
        Summary later = finish(from);
        Tally tally = isPlain ? tallyOf(into) : null;
        if (tally != null && tally.tryMerge(later)) {
            return tally;
        }
        SummaryAccumulator accumulator = writable(into);
        accumulator.merge(later);
        return accumulator;
    }

    @Override
    public Summary finish(Object state) {
        if (state instanceof Tally tally) {
            return tally.toSummary(empty.statistics());
        }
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

    private static @Nullable Tally tallyOf(Object state) {
        if (state instanceof Summary start) {
            Tally tally = new Tally();
            return tally.tryMerge(start) ? tally : null;
        }
        return state instanceof Tally tally ? tally : null;
    }

    private SummaryAccumulator writable(Object state) {
        return state instanceof SummaryAccumulator accumulator ? accumulator : SummaryAccumulator.from(finish(state));
    }

    private static boolean isWhole(Number number) {
        return number instanceof Long || number instanceof Integer || number instanceof Short || number instanceof Byte;
    }
}
