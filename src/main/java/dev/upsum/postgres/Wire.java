package dev.upsum.postgres;

import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The types of array in which a column of many rows travels. The driver sends these in binary. */
enum Wire {
    LONG("int8"),
    INT("int4"),
    DOUBLE("float8"),
    TEXT("text"),
    BYTES("bytea"),
    /** Any number. See {@link #suiting}. */
    DECIMAL("text");

    private final String element;

    Wire(String element) {
        this.element = element;
    }

    /** Whole numbers spare both sides their text. */
    Wire suiting(List<? extends @Nullable Object> values) {
        return this == DECIMAL && values.stream().allMatch(Long.class::isInstance) ? LONG : this;
    }

    /** A select-list item that turns an array parameter back into a column. */
    String unnestAs(String sqlType) {
        return "unnest(?::" + element + "[])::" + sqlType;
    }

    Array array(Connection connection, List<? extends @Nullable Object> values) throws SQLException {
        Object[] elements = switch (this) {
            case LONG -> values.toArray(new Long[0]);
            case INT -> values.toArray(new Integer[0]);
            case DOUBLE -> values.toArray(new Double[0]);
            case BYTES -> values.toArray(new byte[0][]);
            case TEXT, DECIMAL ->
                values.stream()
                        .map(value -> value == null ? null : value.toString())
                        .toArray(String[]::new);
        };
        return connection.createArrayOf(element, elements);
    }
}
