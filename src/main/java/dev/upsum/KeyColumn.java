package dev.upsum;

import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One column of a key, as a table would hold it. Immutable. See {@link KeyCodec#columns()}. */
public final class KeyColumn {
    /** What a column holds. */
    public enum Type {
        /** A {@link String}: any chars, NUL and lone surrogates included. An enum is the name of its constant. */
        STRING(String.class),
        /** A {@link Long}. */
        LONG(Long.class),
        /** An {@link Integer}. */
        INT(Integer.class),
        /** A {@link java.util.UUID}. */
        UUID(java.util.UUID.class),
        /** A {@link Boolean}. */
        BOOLEAN(Boolean.class),
        /** A {@link LocalDate}, over its whole range. */
        DATE(LocalDate.class),
        /** An {@link Instant}, over its whole range and to the nanosecond. */
        INSTANT(Instant.class);

        private final Class<?> valueClass;

        Type(Class<?> valueClass) {
            this.valueClass = valueClass;
        }

        /** The class of the values in a column of this type. */
        public Class<?> valueClass() {
            return valueClass;
        }
    }

    private final String name;
    private final Type type;
    private final boolean nullable;
    private final boolean bucket;
    private final @Nullable Class<?> enumType;

    KeyColumn(String name, Type type, boolean nullable, boolean bucket, @Nullable Class<?> enumType) {
        this.name = name;
        this.type = type;
        this.nullable = nullable;
        this.bucket = bucket;
        this.enumType = enumType;
    }

    /**
     * {@code key} for a plain key, {@code bucket} for the start of a time bucket, and otherwise the name of the record's
     * field. The fields of a nested record have dotted names, such as {@code route.origin}.
     */
    public String name() {
        return name;
    }

    /** What the column holds. */
    public Type type() {
        return type;
    }

    /** Whether some keys have null here: true of every field of a record but its own primitive ones. */
    public boolean nullable() {
        return nullable;
    }

    /** Whether this is {@link Bucket#start()}. Only the last column can be. */
    public boolean isBucket() {
        return bucket;
    }

    /**
     * What this column holds for a value of its field. A constant of the field's enum gives its name, and an int in place of a long is
     * widened. A value of the column's own class stays as it is.
     *
     * @throws IllegalArgumentException for any other value, for a name that no constant of its enum has, and for null unless the column is {@link #nullable}
     */
    public @Nullable Object valueOf(@Nullable Object field) {
        if (field instanceof String constant && enumType != null) {
            List<String> names = Arrays.stream(enumType.getEnumConstants())
                    .map(each -> ((Enum<?>) each).name())
                    .toList();
            if (!names.contains(constant)) {
                throw new IllegalArgumentException(
                        "the column " + name + " takes one of " + names + ", but got " + constant);
            }
        }
        if (field == null ? nullable : type.valueClass.isInstance(field)) {
            return field;
        } else if (field instanceof Enum<?> constant && constant.getDeclaringClass() == enumType) {
            return constant.name();
        } else if (field instanceof Integer narrow && type == Type.LONG) {
            return narrow.longValue();
        }
        throw new IllegalArgumentException("the column " + name + " takes a "
                + (enumType == null ? type.valueClass : enumType).getName() + ", but got "
                + (field == null ? "null" : "the " + field.getClass().getName() + " " + field));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyColumn that
                && name.equals(that.name)
                && type == that.type
                && nullable == that.nullable
                && bucket == that.bucket;
    }

    @Override
    public int hashCode() {
        return Objects.hash(name, type, nullable, bucket);
    }

    @Override
    public String toString() {
        return name + " " + type.name().toLowerCase(Locale.ROOT) + (nullable ? "?" : "");
    }
}
