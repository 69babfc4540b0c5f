package dev.upsum;

import dev.upsum.internal.parts.PartMerger;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.state.hll.HllKind;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One named value of a stored result, and how two of them merge. See {@link ResultParts}. Null is the value of no events, and merges
 * with any other to give that. Immutable and thread-safe.
 */
public final class ResultPart {
    /** What a part's values are, and how they merge. */
    public enum Type {
        /** A {@link Long}, which is added. */
        COUNT(Long.class),
        /** A {@link Long} or a {@link BigDecimal}, which is added exactly. A sum of squares may be an infinite {@link Double}. */
        SUM(Number.class),
        /** The least {@link Long}. */
        MIN_LONG(Long.class),
        /** The greatest {@link Long}. */
        MAX_LONG(Long.class),
        /** The least {@link Double}. */
        MIN_DOUBLE(Double.class),
        /** The greatest {@link Double}. */
        MAX_DOUBLE(Double.class),
        /** An entry of an {@link Instant} and a {@link Double}. The earliest wins, and then the least. */
        FIRST(Map.Entry.class),
        /** As {@link #FIRST}, but the latest wins, and then the greatest. */
        LAST(Map.Entry.class),
        /** As {@link #LAST}, but of equal times the one that is merged later wins. */
        LATEST(Map.Entry.class),
        /** The bytes of PostgreSQL's {@code hll}, which are united. */
        HLL(byte[].class),
        /** A {@code long[]} in which each filled bin's number is followed by its events. Those of the same bin are added. */
        BINS(long[].class),
        /** Bytes with a checksum, which only {@link ResultPart#merge} can merge. Their order may matter. */
        STATE(byte[].class);

        private final Class<?> valueClass;

        Type(Class<?> valueClass) {
            this.valueClass = valueClass;
        }
    }

    final PartSpec spec;

    ResultPart(PartSpec spec) {
        this.spec = spec;
    }

    /** The name of the {@link Measure} that this is a part of. Empty for the row's count, and where there are no measures. */
    public Optional<String> measure() {
        return Optional.ofNullable(spec.measure());
    }

    /** The settings of its measure, or else of the whole result. Parts of other kinds do not merge. The text never changes. */
    public String kind() {
        return spec.kind();
    }

    /** A word such as {@code count} or {@code max}, which never changes. It is empty for the part that is its measure's result. */
    public String name() {
        return spec.name();
    }

    /** What its values are. */
    public Type type() {
        return spec.type();
    }

    /**
     * The SQL type of its sketches, such as {@code hll(11,5,-1,1)}.
     *
     * @throws IllegalStateException unless it is of {@link Type#HLL}
     */
    public String hllType() {
        return formOf(Type.HLL, HllKind.class).toString();
    }

    /**
     * A value within the sketch's relative error of every event in a bin.
     *
     * @throws IllegalStateException unless it is of {@link Type#BINS}
     */
    public double binValue(int bin) {
        return formOf(Type.BINS, BinsKind.class).valueOf(bin);
    }

    private <T> T formOf(Type needed, Class<T> form) {
        if (type() != needed) {
            throw new IllegalStateException(this + " is not of the type " + needed + "; check type() first");
        }
        return spec.formAs(form);
    }

    /**
     * The value of the events of both. It changes neither, and throws what a custom aggregate's {@code combine} throws.
     *
     * @throws IllegalArgumentException if one is of the wrong class, or is damaged bytes
     */
    public @Nullable Object merge(@Nullable Object earlier, @Nullable Object later) {
        PartMerger merger = new PartMerger(spec);
        merger.add(checked(earlier));
        merger.add(checked(later));
        return merger.value();
    }

    @Nullable
    Object checked(@Nullable Object value) {
        boolean fits = value == null
                || (type().valueClass.isInstance(value)
                        && !(value instanceof long[] bins && bins.length % 2 != 0)
                        && !(value instanceof Map.Entry<?, ?> timed
                                && !(timed.getKey() instanceof Instant && timed.getValue() instanceof Double)));
        if (!fits) {
            throw new IllegalArgumentException(
                    this + " cannot have the value " + value + "; see ResultPart.Type for what it takes");
        }
        return value;
    }

    /** Equal parts have the same measure, kind and name, and so merge. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ResultPart that
                && measure().equals(that.measure())
                && kind().equals(that.kind())
                && name().equals(that.name());
    }

    @Override
    public int hashCode() {
        return Objects.hash(spec.measure(), kind(), name());
    }

    @Override
    public String toString() {
        return "ResultPart[" + measure().map(owner -> owner + ": ").orElse("") + kind() + "; "
                + (name().isEmpty() ? "" : name() + " ") + type() + "]";
    }
}
