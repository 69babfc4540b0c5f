package dev.upsum.internal.parts;

import dev.upsum.internal.table.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes one kind of state apart, and puts it together. The first part is the number of events. Immutable. */
public interface Splitter {
    List<PartSpec> parts();

    /** Sets a value for each part, from {@code at} on. The state has events. */
    void split(Row state, @Nullable Object[] values, int at);

    /** From values of the right classes, whose count is not zero. Those that no events could give are refused. */
    Row join(@Nullable Object[] values, int at);

    static Object present(@Nullable Object value, String part) {
        if (value == null) {
            throw new IllegalArgumentException("a state with events lacks its " + part);
        }
        return value;
    }

    static long countOf(@Nullable Object value) {
        return value == null ? 0 : (Long) value;
    }
}
