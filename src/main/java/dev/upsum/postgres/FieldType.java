package dev.upsum.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.upsum.KeyColumn;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoField;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How each type of key field is held in PostgreSQL. */
final class FieldType {
    // The years that Java and PostgreSQL write alike.
    private static final Instant FIRST_INSTANT = Instant.parse("0001-01-01T00:00:00Z");
    private static final Instant LAST_INSTANT = Instant.parse("9999-12-31T23:59:59.999999Z");

    private FieldType() {}

    /** As {@code format_type} writes it. */
    static String sql(KeyColumn.Type type) {
        return switch (type) {
            case STRING -> "text";
            case LONG -> "bigint";
            case INT -> "integer";
            case UUID -> "uuid";
            case BOOLEAN -> "boolean";
            case DATE -> "date";
            case INSTANT -> "timestamp with time zone";
        };
    }

    static Wire wire(KeyColumn.Type type) {
        return switch (type) {
            case LONG -> Wire.LONG;
            case INT -> Wire.INT;
            case INSTANT -> Wire.TIME;
            case STRING, UUID, BOOLEAN, DATE -> Wire.TEXT;
        };
    }

    /** Whether a column gives this value back unchanged, and an index entry has room for it. */
    static boolean fits(Object value, int longestTextBytes) {
        if (value instanceof String text) {
            return (text.length() <= longestTextBytes / 3 || text.getBytes(UTF_8).length <= longestTextBytes)
                    && Sql.isStorable(text);
        } else if (value instanceof LocalDate date) {
            return date.getYear() >= 1 && date.getYear() <= 9999;
        } else if (value instanceof Instant time) {
            return !time.isBefore(FIRST_INSTANT)
                    && !time.isAfter(LAST_INSTANT)
                    && time.get(ChronoField.NANO_OF_SECOND) % 1_000 == 0;
        }
        return true;
    }

    /** The inverse of {@code toString}, for the types whose values may not fit. */
    static Object parse(KeyColumn.Type type, String text) {
        return switch (type) {
            case DATE -> LocalDate.parse(text);
            case INSTANT -> Instant.parse(text);
            default -> text;
        };
    }

    static @Nullable Object read(KeyColumn.Type type, ResultSet row, int column) throws SQLException {
        return switch (type) {
            case STRING -> row.getString(column);
            case LONG, INT, BOOLEAN -> row.getObject(column);
            case UUID -> row.getObject(column, UUID.class);
            case DATE -> row.getObject(column, LocalDate.class);
            case INSTANT -> {
                OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
                yield time == null ? null : time.toInstant();
            }
        };
    }

    /** The first timestamp not before {@code time}, so that a half-open range selects the same stored values. */
    static String timestampAtOrAfter(Instant time) {
        if (time.isBefore(FIRST_INSTANT)) {
            return "-infinity";
        } else if (time.isAfter(LAST_INSTANT)) {
            return "infinity";
        }
        return time.plusNanos(Math.floorMod(-time.get(ChronoField.NANO_OF_SECOND), 1_000))
                .toString();
    }
}
