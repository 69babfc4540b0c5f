package dev.upsum.internal.measures;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultPart;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.parts.PartMerger;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.table.Row;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The last or first value by time and then by size, as three words: the second, the nanosecond, and the value's bits in the order
 * of doubles. For the first their bits are flipped, which reverses the order.
 */
public final class TimedKind extends Kind {
    public static final TimedKind LAST = new TimedKind("last", 0);
    public static final TimedKind FIRST = new TimedKind("first", -1);

    /** Added to the first word, so that any instant is greater than none. */
    private static final long PRESENT = 1L << 62;

    private final long flip;

    private TimedKind(String label, long flip) {
        super(label, Shape.GREATEST, 3);
        this.flip = flip;
    }

    public <T> Definition<T> of(String name, ToDoubleFunction<? super T> value, Function<? super T, Instant> time) {
        requireNonNull(value, "value");
        requireNonNull(time, "time");
        return new Definition<>(name, this, (event, to, at) -> {
            double number = finite(value.applyAsDouble(event));
            Instant instant = time.apply(event);
            if (instant == null) {
                throw new Refusal("its time is null; leave such events out with .where(...)");
            }
            set(to.words, at, instant.getEpochSecond(), instant.getNano(), number);
        });
    }

    static double finite(double value) {
        if (!Double.isFinite(value)) {
            throw new Refusal("a value must be finite, but was " + value + "; leave such events out with .where(...)");
        }
        return value;
    }

    private void set(long[] words, int at, long second, int nanos, double value) {
        words[at] = (second ^ flip) + PRESENT;
        words[at + 1] = nanos ^ flip;
        words[at + 2] = inOrder(Double.doubleToRawLongBits(Values.normalized(value))) ^ flip;
    }

    /** Its own inverse. */
    private static long inOrder(long bits) {
        return bits ^ (bits >> 63 >>> 1);
    }

    private double valueAt(long[] words, int at) {
        return Double.longBitsToDouble(inOrder(words[at + 2] ^ flip));
    }

    private static boolean isPossible(long second, long nanos, double value) {
        return second >= Instant.MIN.getEpochSecond()
                && second <= Instant.MAX.getEpochSecond()
                && Long.compareUnsigned(nanos, 999_999_999) <= 0
                && Double.isFinite(value);
    }

    @Override
    boolean isEvent(long[] event, int at) {
        double value = valueAt(event, at);
        return (event[at] | event[at + 1] | event[at + 2]) == 0
                || (isPossible((event[at] - PRESENT) ^ flip, event[at + 1] ^ flip, value)
                        && Double.compare(value, -0.0) != 0);
    }

    @Override
    OptionalDouble result(Row row, Slot slot) {
        return row.words[slot.at()] == 0 ? OptionalDouble.empty() : OptionalDouble.of(valueAt(row.words, slot.at()));
    }

    @Override
    void write(Row row, Slot slot, ByteOutput out) {
        result(row, slot).ifPresent(value -> {
            out.writeSigned((row.words[slot.at()] - PRESENT) ^ flip);
            out.writeUnsigned(row.words[slot.at() + 1] ^ flip);
            out.writeDouble(value);
        });
    }

    @Override
    void read(Row row, Slot slot, ByteInput in) {
        long second = in.readSigned();
        int nanos = in.readAtMost(999_999_999, "the nanoseconds of a second");
        setIfPossible(row, slot, second, nanos, in.readDouble());
    }

    @Override
    List<PartSpec> parts() {
        return List.of(PartSpec.plain(label, "", flip == 0 ? ResultPart.Type.LAST : ResultPart.Type.FIRST));
    }

    @Override
    void split(Row row, Slot slot, @Nullable Object[] values, int at) {
        result(row, slot).ifPresent(value -> {
            long second = (row.words[slot.at()] - PRESENT) ^ flip;
            values[at] = Map.entry(Instant.ofEpochSecond(second, row.words[slot.at() + 1] ^ flip), value);
        });
    }

    @Override
    void join(Row row, Slot slot, @Nullable Object[] values, int at) {
        Object timed = values[at];
        if (timed != null) {
            Instant time = PartMerger.timeOf(timed);
            setIfPossible(row, slot, time.getEpochSecond(), time.getNano(), PartMerger.numberOf(timed));
        }
    }

    private void setIfPossible(Row row, Slot slot, long second, int nanos, double value) {
        if (!isPossible(second, nanos, value)) {
            throw ByteInput.damaged("no event has the value " + value + " at the second " + second);
        }
        set(row.words, slot.at(), second, nanos, value);
    }
}
