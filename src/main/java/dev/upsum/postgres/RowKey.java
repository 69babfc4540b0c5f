package dev.upsum.postgres;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A key as its row holds it. It is comparable, so that a hash map stays quick where hash codes collide. */
final class RowKey implements Comparable<RowKey> {
    @SuppressWarnings("unchecked") // the values of one column are of one comparable class
    static final Comparator<@Nullable Object> BY_VALUE =
            Comparator.nullsLast((left, right) -> ((Comparable<Object>) left).compareTo(right));

    private final @Nullable Object[] values;

    /** @param values the key's fields, null where one does not fit, and then {@code escaped_key} */
    RowKey(@Nullable Object[] values) {
        this.values = values;
    }

    @Nullable
    Object get(int column) {
        return values[column];
    }

    List<Boolean> nulls() {
        return Arrays.stream(values).map(Objects::isNull).toList();
    }

    RowKey with(int column, Object value) {
        @Nullable Object[] changed = values.clone();
        changed[column] = value;
        return new RowKey(changed);
    }

    @Override
    public int compareTo(RowKey other) {
        return Arrays.compare(values, other.values, BY_VALUE);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RowKey that && Arrays.equals(values, that.values);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }
}
