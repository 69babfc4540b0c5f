package dev.upsum.postgres;

import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The types of array in which a column of many rows travels. The driver sends these in binary. */
enum Wire {
    LONG("int8"),
    INT("int4"),
    DOUBLE("float8"),
    TEXT("text"),
    BYTES("bytea"),
    /** Any number. See {@link #suiting}. */
    DECIMAL("text"),
    /** Any instant that a column can hold. See {@link #suiting}. */
    TIME("text"),
    /** Instants, which are whole seconds. In the years up to 9999 the server's arithmetic on them is exact. */
    SECONDS("int8");

    private final String element;

    Wire(String element) {
        this.element = element;
    }

    /** Whole numbers and whole seconds spare both sides their text. */
    Wire suiting(List<? extends @Nullable Object> values) {
        if (this == DECIMAL && values.stream().allMatch(Long.class::isInstance)) {
            return LONG;
        }
        return this == TIME
                        && values.stream()
                                .allMatch(value ->
                                        value instanceof Instant time && time.get(ChronoField.NANO_OF_SECOND) == 0)
                ? SECONDS
                : this;
    }

    /** A select-list item that turns an array parameter back into a column. */
    String unnestAs(String sqlType) {
        String elements = "unnest(?::" + element + "[])";
        return this == SECONDS ? "to_timestamp(" + elements + ")" : elements + "::" + sqlType;
    }

    Array array(Connection connection, List<? extends @Nullable Object> values) throws SQLException {
        Object[] elements = switch (this) {
            case LONG -> values.toArray(new Long[0]);
            case INT -> values.toArray(new Integer[0]);
            case DOUBLE -> values.toArray(new Double[0]);
            case BYTES -> values.toArray(new byte[0][]);
            case SECONDS ->
                values.stream()
                        .map(time -> ((Instant) Objects.requireNonNull(time)).getEpochSecond())
                        .toArray(Long[]::new);
            case TEXT, DECIMAL, TIME ->
                values.stream().map(value -> Objects.toString(value, null)).toArray(String[]::new);
        };
        return connection.createArrayOf(element, elements);
    }
}
