package dev.upsum.postgres;

import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.temporal.Temporal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

    /** A time is slow to write out, and a chunk has the same few again and again. */
    private static @Nullable String[] textsOf(List<? extends @Nullable Object> values) {
        Map<Object, String> times = new HashMap<>();
        @Nullable String[] texts = new String[values.size()];
        for (int i = 0; i < texts.length; i++) {
            Object value = values.get(i);
            texts[i] = value instanceof Temporal
                    ? times.computeIfAbsent(value, Object::toString)
                    : Objects.toString(value, null);
        }
        return texts;
    }

    Array array(Connection connection, List<? extends @Nullable Object> values) throws SQLException {
        Object[] elements = switch (this) {
            case LONG -> values.toArray(new Long[0]);
            case INT -> values.toArray(new Integer[0]);
            case DOUBLE -> values.toArray(new Double[0]);
            case BYTES -> values.toArray(new byte[0][]);
            case TEXT, DECIMAL -> textsOf(values);
        };
        return connection.createArrayOf(element, elements);
    }
}
