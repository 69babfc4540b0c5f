package dev.upsum.internal.parts;

import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.table.Row;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Merges the values of one part, in the order given. Bytes stay decoded from the second value on. For one thread. */
public final class PartMerger {
    private static final Comparator<Object> BY_TIME = Comparator.comparing(PartMerger::timeOf);
    private static final Comparator<Object> BY_TIME_AND_VALUE = BY_TIME.thenComparing(PartMerger::numberOf);

    private final PartSpec part;
    private @Nullable Object held;
    private boolean isDecoded;

    public PartMerger(PartSpec part) {
        this.part = part;
    }

    public static Instant timeOf(Object timed) {
        return (Instant) ((Map.Entry<?, ?>) timed).getKey();
    }

    public static Double numberOf(Object timed) {
        return (Double) ((Map.Entry<?, ?>) timed).getValue();
    }

    /** Of a finite sum. */
    public static BigDecimal decimalOf(Object sum) {
        if (sum instanceof Long whole) {
            return BigDecimal.valueOf(whole);
        } else if (sum instanceof BigDecimal decimal) {
            return decimal;
        }
        throw new IllegalArgumentException("this sum must be a Long or a BigDecimal, but was " + sum);
    }

    public void add(@Nullable Object later) {
        if (later != null) {
            held = held == null ? later : merged(held, later);
        }
    }

    private @Nullable Object merged(Object earlier, Object later) {
        return switch (part.type()) {
            case COUNT -> Math.addExact((Long) earlier, (Long) later);
            case SUM -> sumOf(earlier, later);
            case MIN_LONG -> Math.min((Long) earlier, (Long) later);
            case MAX_LONG -> Math.max((Long) earlier, (Long) later);
            case MIN_DOUBLE -> Math.min((Double) earlier, (Double) later);
            case MAX_DOUBLE -> Math.max((Double) earlier, (Double) later);
            case FIRST -> BY_TIME_AND_VALUE.compare(later, earlier) < 0 ? later : earlier;
            case LAST -> BY_TIME_AND_VALUE.compare(later, earlier) > 0 ? later : earlier;
            case LATEST -> BY_TIME.compare(later, earlier) >= 0 ? later : earlier;
            case BINS -> binsOf((long[]) earlier, (long[]) later);
            case HLL -> unionOf(earlier, (byte[]) later);
            case STATE -> stateOf(earlier, (byte[]) later);
        };
    }

    private static Object sumOf(Object earlier, Object later) {
        if (earlier instanceof Double || later instanceof Double) {
            return ((Number) earlier).doubleValue() + ((Number) later).doubleValue();
        }
        return decimalOf(earlier).add(decimalOf(later));
    }

    private static long[] binsOf(long[] earlier, long[] later) {
        Map<Long, Long> counts = new TreeMap<>();
        for (long[] bins : new long[][] {earlier, later}) {
            for (int i = 0; i < bins.length; i += 2) {
                counts.merge(bins[i], bins[i + 1], Math::addExact);
            }
        }
        return counts.entrySet().stream()
                .flatMapToLong(bin -> LongStream.of(bin.getKey(), bin.getValue()))
                .toArray();
    }

    private @Nullable Object unionOf(Object earlier, byte[] later) {
        HllKind hll = part.formAs(HllKind.class);
        Object into = isDecoded ? earlier : hll.fromHllBytes((byte[]) earlier);
        Object from = hll.fromHllBytes(later);
        Object union = into == null ? from : from == null ? into : hll.merge(into, from);
        isDecoded = union != null;
        return union;
    }

    private Row stateOf(Object earlier, byte[] later) {
        StateBytes form = part.formAs(StateBytes.class);
        Row into = isDecoded ? (Row) earlier : form.fromBytes((byte[]) earlier);
        form.format().merge(into, form.fromBytes(later));
        isDecoded = true;
        return into;
    }

    public @Nullable Object value() {
        if (held == null || !isDecoded) {
            return held;
        }
        return part.form() instanceof HllKind hll
                ? hll.toHllBytes(held)
                : part.formAs(StateBytes.class).toBytes((Row) held);
    }
}
