package dev.upsum.internal.measures;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultPart;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.parts.PartMerger;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.table.Row;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * An exact sum of whole numbers, or of decimals as multiples of their last place. Its words are signed, lowest first, and each
 * counts 2^64 times the one before, as does the {@linkplain FlatWords carry} of each.
 */
public final class SumKind extends Kind {
    private static final int NOT_DECIMAL = -1;

    private static final SumKind COUNT = new SumKind("countIf", 1, NOT_DECIMAL, BigInteger.ZERO, BigInteger.ONE);
    private static final SumKind LONG = new SumKind(
            "sumLong", 1, NOT_DECIMAL, BigInteger.valueOf(Long.MIN_VALUE), BigInteger.valueOf(Long.MAX_VALUE));

    private final int places;

    // What one event can add.
    private final BigInteger least;
    private final BigInteger most;

    private SumKind(String label, int words, int places, BigInteger least, BigInteger most) {
        super(label, Shape.SUMS, words);
        this.places = places;
        this.least = least;
        this.most = most;
    }

    public static <T> Definition<T> count(String name, Predicate<? super T> condition) {
        requireNonNull(condition, "condition");
        return new Definition<>(name, COUNT, (event, to, at) -> to.words[at] = condition.test(event) ? 1 : 0);
    }

    public static <T> Definition<T> ofLongs(String name, ToLongFunction<? super T> value) {
        requireNonNull(value, "value");
        return new Definition<>(name, LONG, (event, to, at) -> to.words[at] = value.applyAsLong(event));
    }

    public static <T> Definition<T> ofDecimals(
            String name, int places, Function<? super T, ? extends @Nullable BigDecimal> value) {
        requireNonNull(value, "value");
        Decimals.requirePlaces(places);
        Kind kind = new SumKind("sumDecimal(" + places + ")", 2, places, Decimals.MOST.negate(), Decimals.MOST);
        return new Definition<>(
                name, kind, (event, to, at) -> Decimals.write(value.apply(event), places, to.words, at));
    }

    @Override
    boolean isEvent(long[] event, int at) {
        if (places == NOT_DECIMAL) {
            return least.signum() < 0 || event[at] >>> 1 == 0;
        }
        return event[at + 1] == 0
                || BigInteger.valueOf(event[at + 1])
                                .shiftLeft(Long.SIZE)
                                .add(BigInteger.valueOf(event[at]))
                                .abs()
                                .compareTo(most)
                        <= 0;
    }

    private boolean fitsItsFirstWord(Row row, Slot slot) {
        return row.refs[FlatWords.CARRIES] == null && (words == 1 || row.words[slot.at() + 1] == 0);
    }

    private BigInteger total(Row row, Slot slot) {
        if (fitsItsFirstWord(row, slot)) {
            return BigInteger.valueOf(row.words[slot.at()]);
        }
        BigInteger total = BigInteger.ZERO;
        for (int at = slot.at() + words - 1; at >= slot.at(); at--) {
            total = total.add(BigInteger.valueOf(FlatWords.carry(row, at)))
                    .shiftLeft(Long.SIZE)
                    .add(BigInteger.valueOf(row.words[at]));
        }
        return total;
    }

    /** A {@link BigInteger} where a long will not do. */
    @Override
    Object result(Row row, Slot slot) {
        if (places == NOT_DECIMAL && FlatWords.carry(row, slot.at()) == 0) {
            return row.words[slot.at()];
        }
        return places == NOT_DECIMAL ? total(row, slot) : new BigDecimal(total(row, slot), places);
    }

    @Override
    void write(Row row, Slot slot, ByteOutput out) {
        BigInteger total = total(row, slot);
        if (total.signum() != 0) {
            for (byte part : total.toByteArray()) {
                out.writeByte(part);
            }
        }
    }

    @Override
    void read(Row row, Slot slot, ByteInput in) {
        byte[] bytes = new byte[Math.min(in.remaining(), Long.BYTES * (words + 1))];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) in.readByte();
        }
        set(row, slot, new BigInteger(bytes));
    }

    @Override
    List<PartSpec> parts() {
        return List.of(PartSpec.plain(label, "", least.signum() == 0 ? ResultPart.Type.COUNT : ResultPart.Type.SUM));
    }

    @Override
    void split(Row row, Slot slot, @Nullable Object[] values, int at) {
        Object sum = result(row, slot);
        values[at] = sum instanceof BigInteger wide ? new BigDecimal(wide) : sum;
    }

    @Override
    void join(Row row, Slot slot, @Nullable Object[] values, int at) {
        Object sum = values[at];
        try {
            if (sum instanceof Long whole
                    && places == NOT_DECIMAL
                    && (least.signum() < 0 || (whole >= 0 && whole <= row.count()))) {
                row.words[slot.at()] = whole;
            } else if (sum != null) {
                set(
                        row,
                        slot,
                        PartMerger.decimalOf(sum)
                                .movePointRight(Math.max(0, places))
                                .toBigIntegerExact());
            }
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(sum + " has more decimal places than " + label + " keeps", e);
        }
    }

    private void set(Row row, Slot slot, BigInteger total) {
        BigInteger rest = total;
        BigInteger events = BigInteger.valueOf(row.count());
        if (rest.compareTo(least.multiply(events)) < 0 || rest.compareTo(most.multiply(events)) > 0) {
            throw ByteInput.damaged(events + " events cannot bring " + label + " to " + rest);
        }
        for (int at = slot.at(); at < slot.at() + words; at++) {
            row.words[at] = rest.longValue();
            rest = rest.subtract(BigInteger.valueOf(row.words[at])).shiftRight(Long.SIZE);
        }
        FlatWords.setCarry(row, slot.at() + words - 1, rest.longValue());
    }
}
